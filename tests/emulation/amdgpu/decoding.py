"""Turns machine code into `Instruction`s, by way of LLVM's disassembler."""

import ctypes
import re
from dataclasses import dataclass
from functools import cache

from tests.emulation import conda
from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.names import common_name
from tests.emulation.amdgpu.processors import CDNA3, Processor

LONGEST_INSTRUCTION = 12

_ENCODING = re.compile(r"(.*?)((?:_e32|_e64)?(?:_dpp|_sdwa)?)")
_TOKEN = re.compile(r"(?:\([^)]*\)|\[[^]]*\]|[^\s,])+")
_MODIFIER = re.compile(r"\w+:.*|clamp|[gsd]lc|sc[01]|nt|gds|lds|row_(half_)?mirror")


@dataclass
class Instruction:
    processor: Processor
    lanes: int
    size: int
    immediate: int
    """The low 16 bits of the encoding."""
    name: str
    suffix: str
    """Such as `_e32` or `_sdwa`. Empty if the instruction has only one encoding."""
    operands: list[str]
    modifiers: dict[str, str]
    """Those that no builder has taken yet."""
    partner: "Instruction | None" = None
    """The second half of a dual-issue instruction."""

    def flag(self, name):
        return self.modifiers.pop(name, None) is not None

    def number(self, name, default=0):
        return int(self.modifiers.pop(name), 0) if name in self.modifiers else default

    def numbers(self, name, default=()):
        if name not in self.modifiers:
            return list(default)
        return [int(number) for number in re.findall(r"\d+", self.modifiers.pop(name))]

    def ignore(self, *names):
        for name in names:
            self.flag(name)


def llvm_prefix():
    return conda.install("llvm", ["llvm-tools-22"])


def disassemble(processor, lanes, code):
    """The text and the bytes of the instruction that `code` starts with."""
    text = ctypes.create_string_buffer(256)
    context = _disassembler(processor, lanes)
    size = _llvm().LLVMDisasmInstruction(context, code, len(code), 0, text, len(text))
    if not size:
        raise IllegalInstruction(f"{processor.name} has no instruction {code[:8].hex(' ', 4)}")
    return text.value.decode().strip(), code[:size]


def parse(processor, lanes, text, code):
    own, _, partner = text.partition(" :: ")
    mnemonic, *tokens = _TOKEN.findall(own)
    name, suffix = _ENCODING.fullmatch(mnemonic).groups()
    modifiers = [token for token in tokens if _MODIFIER.fullmatch(token)]
    return Instruction(
        processor,
        lanes,
        size=len(code),
        immediate=int.from_bytes(code[:2], "little"),
        name=common_name(name),
        suffix=suffix,
        operands=[token for token in tokens if token not in modifiers],
        modifiers=dict(modifier.partition(":")[::2] for modifier in modifiers),
        partner=parse(processor, lanes, partner, code) if partner else None,
    )


@cache
def _disassembler(processor, lanes):
    features = "" if processor.generation == CDNA3 else f"+real-true16,+wavefrontsize{lanes}"
    return _llvm().LLVMCreateDisasmCPUFeatures(
        b"amdgcn-amd-amdhsa", processor.name.encode(), features.encode(), None, 0, None, None
    )


@cache
def _llvm():
    llvm = ctypes.CDLL(llvm_prefix() / "lib/libLLVM.so.22.1")
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        llvm[f"LLVMInitializeAMDGPU{part}"]()
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    llvm.LLVMCreateDisasmCPUFeatures.restype = pointer
    llvm.LLVMDisasmInstruction.argtypes = [pointer, pointer, size, size, pointer, size]
    return llvm
