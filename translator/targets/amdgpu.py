"""AMD's GPUs. Where a wave has 64 lanes, each half of it is one CUDA warp."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import tau
from typing import TYPE_CHECKING, ClassVar

from runtime.backends.gpu.abi import AMD_TARGETS, ENTRY, IN_PARTS
from runtime.kernel_record import LANES, KernelRecord
from translator.ir import (
    F32,
    I1,
    I32,
    I64,
    VOID,
    Constant,
    FloatMode,
    Instruction,
    Op,
    Scope,
    Space,
    Special,
)
from translator.link import link_library
from translator.lower.fragments import Product
from translator.targets.amdgpu_lanes import read_lane, wave_ballot, wave_lane
from translator.targets.amdgpu_products import native_product
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.gpu import GpuKernel
from translator.targets.gpu.dialect import Dialect, most_threads
from translator.targets.products import Body
from translator.targets.target import Target
from translator.targets.writer import POINTERS, Module, Operand, Writer, constant

if TYPE_CHECKING:
    from translator.targets.machine import Machine

_CODE_OBJECT_VERSION = 500
_NANOSECONDS_PER_TICK = 10
# The hardware's own forms flush subnormals. LLVM's scale around them.
_FLUSHING = {Op.EXP2: "exp2", Op.LOG2: "log", Op.RECIPROCAL: "rcp", Op.RECIPROCAL_SQRT: "rsq"}
_KEEPING = {Op.EXP2: "exp2", Op.LOG2: "log2"}
_IN_TURNS = {Op.SIN: "sin", Op.COS: "cos"}


class AmdGpu(Dialect):
    spaces: ClassVar[Mapping[Space, int]] = {
        Space.GENERIC: 0,
        Space.GLOBAL: 1,
        Space.SHARED: 3,
        Space.CONSTANT: 4,
        Space.PARAM: 4,
        Space.LOCAL: 5,
    }
    scopes: ClassVar[Mapping[Scope, str]] = {Scope.BLOCK: "workgroup", Scope.DEVICE: "agent"}
    stack = 5

    def __init__(self, processor: str, wave: int) -> None:
        self.processor, self.wave = processor, wave

    def machine(self) -> "Machine":
        from translator.targets.amdgpu_machine import amd_machine

        return amd_machine("amdgcn-amd-amdhsa", self.processor)

    def binary(self, llvm: str) -> bytes:
        return link_library(self.machine().compile(llvm))

    def declare(self, module: Module) -> None:
        module.declarations["flags"] = (
            "!llvm.module.flags = !{!0}\n"
            f'!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {_CODE_OBJECT_VERSION}}}'
        )

    def kernel_header(self, record: KernelRecord, argument_bytes: int) -> str:
        parameter = f"ptr addrspace(4) byref([{argument_bytes} x i8]) align 16 %arguments"
        return (
            f'protected amdgpu_kernel void @{ENTRY}({parameter}) "uniform-work-group-size"="true" '
            f'"amdgpu-flat-work-group-size"="1,{most_threads(record)}"'
        )

    def shared_pointer(self, out: Writer, offset: Operand) -> Operand:
        return out.cast("inttoptr", offset, POINTERS[3])  # The launch's memory starts at 0.

    def in_space(self, out: Writer, generic: Operand, space: Space) -> Operand:
        name = "shared" if space is Space.SHARED else "private"
        return out.call(f"llvm.amdgcn.is.{name}", I1, 1, generic)

    def special(self, out: Writer, which: Special) -> Operand:
        if which is Special.LANE:
            return out.binary("and", wave_lane(out, self.wave), LANES - 1)
        kind, axis = which.split("_")
        level = "workitem" if kind == "thread" else "workgroup"
        return out.call(f"llvm.amdgcn.{level}.id.{axis}", I32, 1)

    def is_native(self, instruction: Instruction) -> bool:
        op, mode = instruction.op, instruction.attr
        if op in _FLUSHING or op in _IN_TURNS:
            return True
        return op is not Op.TANH and (not isinstance(mode, FloatMode) or mode == FloatMode())

    def native_product(self, product: Product) -> Body | None:
        return native_product(self.processor, product)

    def instruction(
        self, out: Writer, source: Instruction, operands: Sequence[Operand]
    ) -> Operand | None:
        match source.op:
            case Op.BARRIER:
                return _fenced(out, "workgroup", "s.barrier")
            case Op.WARP_SYNC:
                return _fenced(out, "wavefront", "wave.barrier")
            case Op.SLEEP:
                return out.call("llvm.amdgcn.s.sleep", VOID, 1, constant(I32, 1))
            case Op.CLOCK:
                ticks = out.call("llvm.readsteadycounter", I64, 1)
                return out.binary("mul", ticks, _NANOSECONDS_PER_TICK)
            case Op.WAVE_ANY:
                return out.compare("ne", wave_ballot(out, self.wave, operands[0]), 0)
            case Op.ACTIVE_MASK:
                return self._ballot(out, constant(I1, 1))
            case Op.BALLOT:
                return out.binary("and", self._ballot(out, operands[0]), operands[1])
            case Op.SHUFFLE:
                lane = out.binary("or", out.binary("and", operands[1], LANES - 1), self._half(out))
                return read_lane(out, operands[0], lane)
            case op if op in _FLUSHING or op in _IN_TURNS:
                return _approximate(out, source, operands[0])
            case Op.FLOAT_TO_HALF if getattr(source.args[0], "op", None) not in (Op.FADD, Op.FSUB):
                # LLVM 22 rounds a product with `v_fma_mixlo_f16 a, b, +0`, which makes -0 positive.
                high = out.binary("lshr", out.as_integer(operands[0]), 16)
                sign = out.binary("and", out.resize(high, source.type), 0x8000)
                return out.binary("or", ARITHMETIC[source.op](out, source, operands), sign)
        return None

    def _half(self, out: Writer) -> Operand:
        """The wave's lane at which this thread's warp starts."""
        if self.wave == LANES:
            return constant(I32, 0)
        return out.binary("and", wave_lane(out, self.wave), LANES)

    def _ballot(self, out: Writer, vote: Operand) -> Operand:
        votes = wave_ballot(out, self.wave, vote)
        return out.resize(out.binary("lshr", votes, out.resize(self._half(out), votes.type)), I32)


def _fenced(out: Writer, scope: str, barrier: str) -> Operand:
    out.line(f'fence syncscope("{scope}") release')
    out.call(f"llvm.amdgcn.{barrier}", VOID, 1)
    return out.value(VOID, 1, f'fence syncscope("{scope}") acquire')


def _approximate(out: Writer, source: Instruction, x: Operand) -> Operand:
    def real(number: float) -> Operand:
        return constant(F32, Constant.of(F32, number).bits)

    op, flushes = source.op, source.attr and source.attr.flush
    if op is Op.SIN and flushes:  # The hardware's keeps subnormals, and its error is absolute.
        tiny = out.compare("olt", out.intrinsic("fabs", x), real(2**-125))
        x = out.select(tiny, out.binary("fmul", x, real(0)), x)
    if op in _IN_TURNS:  # Some of these GPUs take no more than 256 turns; all treat the sign alike.
        turns = out.binary("fmul", x, real(1 / tau))
        within = out.binary(
            "fsub", turns, out.binary("fadd", out.intrinsic("roundeven", turns), real(0))
        )
        return out.intrinsic(f"amdgcn.{_IN_TURNS[op]}", within)
    if flushes:
        return out.intrinsic(f"amdgcn.{_FLUSHING[op]}", x)
    if op in _KEEPING:
        return out.intrinsic(_KEEPING[op], x)
    if op is Op.RECIPROCAL:
        return out.value(F32, 1, f"fdiv {real(1)}, {x.name}, !fpmath !{{float 1.0}}")
    tiny = out.compare("olt", x, real(2**-126))
    root = out.intrinsic(
        "amdgcn.rsq", out.binary("fmul", x, out.select(tiny, real(2**24), real(1)))
    )
    return out.binary("fmul", root, out.select(tiny, real(2**12), real(1)))


TARGETS = {
    name: Target(partial(GpuKernel, AmdGpu(name, wave)), f".{name}.hsaco", (0, IN_PARTS))
    for name, wave in AMD_TARGETS.items()
}
