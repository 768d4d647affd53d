"""Writes PTX's coverage page: `python -m translator.coverage > docs/ptx-coverage.md`."""

import textwrap
from collections.abc import Callable, Iterable
from functools import partial

from runtime.backends.gpu.abi import AMD_TARGETS, NVIDIA_TARGETS
from translator.ir import Instruction
from translator.lower import lower_kernel
from translator.lower.control import SERVICES
from translator.lower.device_runtime import RUNTIME_FUNCTIONS
from translator.lower.forms import Form
from translator.lower.refusals import REFUSED
from translator.lower.rules import patterns
from translator.lower.special_registers import SPECIAL_REGISTERS
from translator.ptx import PtxModule
from translator.targets.amdgpu import AmdGpu
from translator.targets.cpu import x86
from translator.targets.cpu.processor import Processor
from translator.targets.nvptx import Nvptx
from translator.targets.spirv import IntelGpu

_PAGE = """\
# PTX coverage

`python -m translator.coverage` writes this page from the translator's tables. All back ends share
one front end, so each takes every form that is listed here, and refuses the same ones. They differ
in which operations their hardware has, and in [what a thread may wait for][waiting].

[waiting]: gpu-lowering.md#what-a-kernel-may-count-on

## Back ends

{targets}

An operation is either the device's own, or is expanded into a [built-in](arithmetic.md) that gives
the same bits, or for `.approx` keeps the same bound. `.ftz` costs nothing in a kernel that can
[leave flushing to the processor](arithmetic.md#flushing). [Tensor cores](tensor-cores.md) says
which products run on matrix units.

{operations}

## Refused

{refusals}

Any other form that is not listed below is refused by its name. [PTX](ptx.md#refused) has what is
refused for other reasons than an instruction's form.

## Instructions

Spaces stand for dots, `|` separates choices, and brackets hold what is optional. Modifiers may come
in any order.

```
{patterns}
```

## Special registers

{registers}

## Functions that a kernel can call without defining them

{functions}
"""
_BACK_ENDS = {
    "`cpu`": ["cpu"],
    "`rocm`": list(AMD_TARGETS),
    "`level-zero`": ["spirv"],
    "`cuda`": [f"sm_{number}" for number in NVIDIA_TARGETS],
}
_DEVICES: dict[str, Callable[[Instruction], bool]] = {
    "AVX-512": partial(x86.is_native, Processor(avx512=True, features="")),
    "AVX2": partial(x86.is_native, Processor(avx512=False, features="")),
    "AMD": AmdGpu(*next(iter(AMD_TARGETS.items()))).is_native,
    "Intel": IntelGpu().is_native,
    "NVIDIA": Nvptx(min(NVIDIA_TARGETS)).is_native,
}
_OPERAND_COUNTS = {
    "fma.rn.f32": 3,
    "div.rn.f64": 2,
    "mul.rn.ftz.f32": 2,
    "add.rz.f32": 2,
    "fma.rm.f64": 3,
    "cvt.rn.f16.f32": 1,
    "cvt.rz.f32.f64": 1,
    **{f"{name}.approx.f32": 1 for name in ("rcp", "rsqrt", "ex2", "lg2", "sin", "cos", "tanh")},
}


def page() -> str:
    refusals = ([each.subject, each.reason.capitalize()] for each in REFUSED)
    operations = ([f"`{opcode}`", *_treatments(opcode)] for opcode in _OPERAND_COUNTS)
    targets = ([name, _names(targets)] for name, targets in _BACK_ENDS.items())
    wrapped = (textwrap.fill(each, 100, subsequent_indent="    ") for each in sorted(patterns()))
    registers = dict.fromkeys(name.partition(".")[0] for name in SPECIAL_REGISTERS)
    return _PAGE.format(
        targets=_table(["Back end", "Targets"], targets),
        operations=_table(["For example", *_DEVICES], operations),
        refusals=_table(["What", "Why"], refusals),
        patterns="\n".join(wrapped),
        registers=textwrap.fill(_names(registers), 100),
        functions=textwrap.fill(_names([*SERVICES, *RUNTIME_FUNCTIONS]), 100),
    )


def _treatments(opcode: str) -> list[str]:
    types = Form(opcode).types
    operands = ", a" * _OPERAND_COUNTS[opcode]
    body = f".reg .b{types[0].bits} d; .reg .b{types[-1].bits} a; {opcode} d{operands};"
    text = f".version 8.0 .target sm_80 .address_size 64 .entry sample {{ {body} }}"
    instructions = list(lower_kernel(PtxModule(text.encode()), "sample").entry.instructions())
    return ["Own" if all(map(has, instructions)) else "Built-in" for has in _DEVICES.values()]


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    first, *others = (f"| {' | '.join(row)} |" for row in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *others])


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    print(page(), end="")
