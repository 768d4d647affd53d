"""LLVM itself: text in, optimised machine code out. Only worker processes import this."""

from functools import cache

import llvmlite.binding as llvm


class Machine:
    def __init__(
        self,
        triple: str,
        processor: str = "",
        features: str = "",
        loops: bool = False,
        level: int = 2,
    ) -> None:
        """`loops` has it vectorise them, which only scalar host code needs."""
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        llvm.initialize_native_asmparser()
        self._machine = llvm.Target.from_triple(triple).create_target_machine(
            cpu=processor, features=features, opt=2, reloc="pic", codemodel="small"
        )
        self._triple = triple
        self._loops, self._level = loops, level

    def optimise(self, text: str) -> llvm.ModuleRef:
        header = f'target triple = "{self._triple}"\n'
        header += f'target datalayout = "{self._machine.target_data}"\n'
        module = llvm.parse_assembly(header + text, llvm.create_context())
        module.verify()
        tuning = llvm.create_pipeline_tuning_options(speed_level=self._level)
        tuning.loop_vectorization, tuning.slp_vectorization = self._loops, False
        tuning.loop_interleaving = tuning.loop_unrolling = False
        passes = llvm.create_pass_builder(self._machine, tuning)
        passes.getModulePassManager().run(module, passes)
        return module

    def assemble(self, text: str) -> str:
        return str(self._machine.emit_assembly(self.optimise(text)))

    def compile(self, text: str) -> bytes:
        """A relocatable ELF object."""
        return bytes(self._machine.emit_object(self.optimise(text)))


machine_for = cache(Machine)


def x86_machine(
    processor: str = "x86-64-v2", features: str = "", loops: bool = False, level: int = 2
) -> Machine:
    return machine_for("x86_64-unknown-linux-gnu", processor, features, loops, level)
