"""NVIDIA's GPUs, as a reference: the shared lowering on silicon that we can test."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from runtime.backends.gpu.abi import ENTRY, NVIDIA_TARGETS
from runtime.kernel_record import LANES, KernelRecord
from translator.ir import (
    F32,
    F64,
    I1,
    I16,
    I32,
    I64,
    VOID,
    Access,
    AtomicKind,
    FloatMode,
    Instruction,
    Op,
    Order,
    Scope,
    Space,
    Special,
    Type,
    Value,
)
from translator.lower.fragments import Product
from translator.targets import atomics
from translator.targets.gpu import GpuKernel
from translator.targets.gpu.dialect import Dialect, most_threads
from translator.targets.nvptx_products import native_product
from translator.targets.products import Body
from translator.targets.target import Target
from translator.targets.writer import POINTERS, Module, Operand, Writer, constant

if TYPE_CHECKING:
    from translator.targets.machine import Machine

_APPROXIMATE = {
    Op.EXP2: "ex2.approx{}.f32",
    Op.LOG2: "lg2.approx{}.f",
    Op.SIN: "sin.approx{}.f",
    Op.COS: "cos.approx{}.f",
    Op.RECIPROCAL_SQRT: "rsqrt.approx{}.f",
}
_ATOMICS: dict[AtomicKind | None, str] = {
    AtomicKind.XCHG: "exch.b",
    AtomicKind.ADD: "add.u",
    AtomicKind.AND: "and.b",
    AtomicKind.OR: "or.b",
    AtomicKind.XOR: "xor.b",
    AtomicKind.MIN: "min.s",
    AtomicKind.MAX: "max.s",
    AtomicKind.UMIN: "min.u",
    AtomicKind.UMAX: "max.u",
    AtomicKind.FADD: "add.f",
    AtomicKind.UINC_WRAP: "inc.u",
    AtomicKind.UDEC_WRAP: "dec.u",
}
_SCOPES = {Scope.BLOCK: "cta", Scope.DEVICE: "gpu", Scope.SYSTEM: "sys"}
_REGISTERS = {I16: "h", I32: "r", I64: "l", F32: "f", F64: "d"}
_SHARED = Operand(POINTERS[3], 1, "@shared")
_ALL = constant(I32, -1)


class Nvptx(Dialect):
    spaces: ClassVar[Mapping[Space, int]] = {
        Space.GENERIC: 0,
        Space.GLOBAL: 1,
        Space.SHARED: 3,
        Space.CONSTANT: 1,
        Space.PARAM: 0,
        Space.LOCAL: 5,
    }
    scopes: ClassVar[Mapping[Scope, str]] = {Scope.BLOCK: "block", Scope.DEVICE: "device"}
    stack = 0

    def __init__(self, architecture: int) -> None:
        self.architecture = architecture

    def machine(self) -> "Machine":
        from translator.targets.machine import machine_for

        version = f"+ptx{NVIDIA_TARGETS[self.architecture]}"
        return machine_for("nvptx64-nvidia-cuda", f"sm_{self.architecture}", version)

    def binary(self, llvm: str) -> bytes:
        return self.machine().assemble(llvm).encode()

    def declare(self, module: Module) -> None:
        module.declarations["shared"] = "@shared = external addrspace(3) global [0 x i8], align 16"

    def kernel_header(self, record: KernelRecord, argument_bytes: int) -> str:
        parameter = f'ptr byval([{argument_bytes} x i8]) align 16 "nvvm.grid_constant" %arguments'
        bounded = record.max_threads or record.required_block
        bound = f'"nvvm.maxntid"="{most_threads(record)}"' if bounded else ""
        return f"ptx_kernel void @{ENTRY}({parameter}) {bound}"

    def shared_pointer(self, out: Writer, offset: Operand) -> Operand:
        return out.offset(_SHARED, offset)

    def in_space(self, out: Writer, generic: Operand, space: Space) -> Operand:
        return out.call(f"llvm.nvvm.isspacep.{space}", I1, 1, generic)

    def special(self, out: Writer, which: Special) -> Operand:
        kind, _, axis = which.partition("_")
        name = {"thread": f"tid.{axis}", "block": f"ctaid.{axis}", "lane": "laneid"}[kind]
        return out.call(f"llvm.nvvm.read.ptx.sreg.{name}", I32, 1)

    def is_native(self, instruction: Instruction) -> bool:
        op, mode = instruction.op, instruction.attr
        if op is Op.RECIPROCAL:
            return mode is not None
        return op in _APPROXIMATE or (
            op is not Op.TANH and (not isinstance(mode, FloatMode) or mode == FloatMode())
        )

    def native_product(self, product: Product) -> Body | None:
        return native_product(self.architecture, product)

    def instruction(
        self, out: Writer, source: Instruction, operands: Sequence[Operand]
    ) -> Operand | None:
        match source.op:
            case Op.BARRIER:
                return out.call("llvm.nvvm.barrier.cta.sync.all", VOID, 1, constant(I32, 0))
            case Op.WARP_SYNC:
                return out.call("llvm.nvvm.bar.warp.sync", VOID, 1, *operands)
            case Op.SLEEP:
                return out.call("llvm.nvvm.nanosleep", VOID, 1, constant(I32, 32))
            case Op.WAVE_ANY:
                return out.call("llvm.nvvm.vote.any.sync", I1, 1, _ALL, *operands)
            case Op.ACTIVE_MASK:
                return out.call("llvm.nvvm.activemask", I32, 1)
            case Op.BALLOT:
                votes = out.call("llvm.nvvm.vote.ballot.sync", I32, 1, operands[1], operands[0])
                return out.binary("and", votes, operands[1])
            case Op.SHUFFLE:
                value, lane, members = operands
                last = constant(I32, LANES - 1)
                return out.call("llvm.nvvm.shfl.sync.idx.i32", I32, 1, members, value, lane, last)
            case Op.HALF_TO_FLOAT:  # In a flushing kernel, LLVM would flush the f16 as well.
                return _ptx(out, F32, "cvt.f32.f16", *operands)
            case Op.TRUNC if source.type.bits > 1 and not _is_computed_integer(source.args[0]):
                # LLVM would store from the wide register, and ptxas convert it if it held a float.
                wide, narrow = operands[0].type, max(source.type, I16, key=lambda type: type.bits)
                if wide is not narrow:
                    part = _ptx(out, narrow, f"cvt.u{narrow.bits}.u{wide.bits}", *operands)
                    return out.resize(part, source.type)
            case Op.RECIPROCAL:
                return out.call("llvm.nvvm.rcp.approx.ftz.f", F32, 1, *operands)
            case op if op in _APPROXIMATE:
                name = _APPROXIMATE[op].format(".ftz" if source.attr else "")
                return out.call(f"llvm.nvvm.{name}", F32, 1, *operands)
        return None

    def modify(self, out: Writer, pointer: Operand, value: Operand, access: Access) -> Operand:
        """LLVM drops the order and the scope of `atomicrmw`."""
        order = access.order
        if order is Order.SEQ_CST:
            atomics.fence(out, access)
            order = Order.ACQ_REL
        space = "" if access.space is Space.GENERIC else f".{access.space}"
        operation = f"{_ATOMICS[access.kind]}{value.type.bits}"
        text = f"atom.{order}.{_SCOPES[access.scope]}{space}.{operation} $0, [$1], $2;"
        register = _REGISTERS[value.type]
        return out.assembly(
            value.type, text, f"={register},l,{register},~{{memory}}", pointer, value
        )


def _is_computed_integer(value: Value) -> bool:
    return isinstance(value, Instruction) and value.op in (Op.ADD, Op.SUB, Op.MUL, Op.ZEXT, Op.SEXT)


def _ptx(out: Writer, result: Type, opcode: str, operand: Operand) -> Operand:
    constraints = f"={_REGISTERS[result]},{_REGISTERS[operand.type]}"
    return out.assembly(result, f"{opcode} $0, $1;", constraints, operand)


TARGETS = {
    f"sm_{number}": Target(partial(GpuKernel, Nvptx(number)), f".sm_{number}.ptx")
    for number in NVIDIA_TARGETS
}
