"""A lowered kernel as SPIR-V assembly, for OpenCL's execution environment."""

from typing import NamedTuple

from runtime.backends.gpu.abi import ENTRY, SPIRV_GRAIN
from runtime.kernel_record import LANES
from translator.ir import (
    I1,
    I8,
    I32,
    I64,
    Access,
    Function,
    Instruction,
    Op,
    Order,
    Space,
    Special,
    Type,
    Value,
)
from translator.ir.types import INTEGERS
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.scalar import ScalarEmitter
from translator.targets.spirv import memory
from translator.targets.spirv.addresses import element_of
from translator.targets.spirv.memory import STORAGE, SUB_GROUP, WORK_GROUP
from translator.targets.spirv.module import Module
from translator.targets.spirv.writer import Writer
from translator.targets.writer import Operand, constant

_IN_OPENCL = {Op.SMUL_HIGH: "s_mul_hi", Op.UMUL_HIGH: "u_mul_hi"}
_BARRIERS = {Op.BARRIER: WORK_GROUP, Op.WARP_SYNC: SUB_GROUP}
_OFFSET_SPACES = (Space.PARAM, Space.SHARED, Space.LOCAL)


class Interface(NamedTuple):
    argument_bytes: int
    frame_bytes: int
    frame_alignment: int
    whole_warps: bool


def emit_module(entry: Function, interface: Interface) -> list[str]:
    module = Module()
    names = {function: f"function{index}" for index, function in enumerate(entry.reachable())}
    names[entry] = ENTRY
    for function, name in names.items():
        out = Writer(module)
        if function is entry:
            received, bases = _enter_kernel(out, interface)
        else:
            pointers = (module.pointer(STORAGE[space], I8) for space in _OFFSET_SPACES)
            received = bases = [Operand(type, 1, "%" + out.fresh("base")) for type in pointers]
        emitter = _SpirvFunction(function, out, names, bases)
        emitter.emit_body()
        out.define(name, function.results, [*received, *emitter.parameters])
    modes = ["ContractionOff"]
    if interface.whole_warps:
        module.require("SubgroupDispatch")
        modes.append(f"SubgroupSize {LANES}")
    return module.lines(ENTRY, modes)


def _enter_kernel(out: Writer, interface: Interface) -> tuple[list[Operand], list[Operand]]:
    """The kernel's parameters, and where each of `_OFFSET_SPACES` starts."""
    module = out.module
    words = module.structure(module.array(I64, interface.argument_bytes // I64.size))
    arguments = Operand(module.pointer("Function", words), 1, "%arguments")
    # A driver aligns a local buffer for its elements.
    shared = Operand(module.pointer("Workgroup", I32, SPIRV_GRAIN // I32.size), 1, "%shared")
    frame = out.slot(module.array(I8, max(interface.frame_bytes, 1)))
    module.decorations += [
        f"OpDecorate {arguments.name} FuncParamAttr ByVal",
        f"OpDecorate {frame.name} Alignment {interface.frame_alignment}",
    ]
    if interface.whole_warps:  # Or a compiler that sees no use of sub-groups need not form them.
        out.act("ControlBarrier", SUB_GROUP, SUB_GROUP, memory.semantics(Order.RELAXED))
    starts = zip(_OFFSET_SPACES, (arguments, shared, frame), strict=True)
    bases = [out.value("Bitcast", module.pointer(STORAGE[space], I8), at) for space, at in starts]
    return [arguments, shared], bases


class _SpirvFunction(ScalarEmitter[Writer]):
    def __init__(
        self, function: Function, out: Writer, names: dict[Function, str], bases: list[Operand]
    ) -> None:
        super().__init__(function, out)
        self.names = names
        self.bases = dict(zip(_OFFSET_SPACES, bases, strict=True))

    def instruction(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        out, detail = self.out, source.attr
        match source.op:
            case Op.SPECIAL:
                return self._special(detail)
            case Op.CALL:
                passed = *self.bases.values(), *operands
                self.results[source] = out.call(self.names[detail], detail.results, *passed)
            case Op.BARRIER | Op.WARP_SYNC:
                scope = _BARRIERS[source.op]
                out.act("ControlBarrier", scope, scope, memory.semantics(Order.ACQ_REL))
            case Op.FENCE:
                memory.fence(out, detail)
            case Op.SLEEP:
                pass
            case Op.CLOCK:
                out.module.require("ShaderClockKHR", "SPV_KHR_shader_clock")
                return out.value("ReadClockKHR", I64, memory.DEVICE)
            case Op.WAVE_ANY:
                return out.compare("ne", self._ballot(operands[0]), 0)
            case Op.ACTIVE_MASK:
                return self._ballot(constant(I1, 1))
            case Op.BALLOT:
                return out.binary("and", self._ballot(operands[0]), operands[1])
            case Op.SHUFFLE:
                out.module.require("GroupNonUniformShuffle")
                lane = out.binary("and", operands[1], LANES - 1)
                return out.value("GroupNonUniformShuffle", I32, SUB_GROUP, operands[0], lane)
            case _ if isinstance(detail, Access):
                return self._access(source, operands[1:])
            case op if op in _IN_OPENCL:
                return out.intrinsic(_IN_OPENCL[op], *operands)
            case op:
                return ARITHMETIC[op](out, source, operands)
        return None

    def _special(self, which: Special) -> Operand:
        out = self.out
        if which is Special.LANE:
            return out.load(out.module.input("SubgroupLocalInvocationId", I32, 1), I32)
        return out.resize(self._position(which), I32)

    def _position(self, which: Special) -> Operand:
        out, (kind, axis) = self.out, which.split("_")
        name = "LocalInvocationId" if kind == "thread" else "WorkgroupId"
        indexes = out.value("Load", I64, out.module.input(name, I64, 3), lanes=3)
        return out.value("CompositeExtract", I64, indexes, "xyz".index(axis))

    def _ballot(self, vote: Operand) -> Operand:
        self.out.module.require("GroupNonUniformBallot")
        votes = self.out.value("GroupNonUniformBallot", I32, SUB_GROUP, vote, lanes=4)
        return self.out.value("CompositeExtract", I32, votes, 0)

    def _access(self, source: Instruction, values: list[Operand]) -> Operand | None:
        out, access = self.out, source.attr
        type = values[0].type if values else access.element or source.type
        length = len(values) if source.op is Op.STORE else access.length
        pointer = self._pointer(source.args[0], access.space, type, length)
        match source.op:
            case Op.ATOMIC:
                return memory.modify(out, pointer, values[0], access)
            case Op.COMPARE_EXCHANGE:
                return memory.compare_exchange(out, pointer, values[0], values[1], access)
            case Op.STORE:
                memory.store(out, pointer, values, access)
            case Op.LOAD:
                return memory.load(out, pointer, type, access)
            case _:
                vector = memory.load(out, pointer, type, access)
                self.results[source] = out.unpack(vector, [type] * access.length)
        return None

    def _pointer(self, address: Value, space: Space, type: Type, length: int = 1) -> Operand:
        out, storage = self.out, STORAGE[space]
        wanted, element = out.module.pointer(storage, type, length), element_of(address)
        if space not in self.bases and not element:
            return out.value("ConvertUToPtr", wanted, self.operand(address))
        if not element:
            place = self._step(self.bases[space], out.resize(self.operand(address), I64))
            return out.point_as(wanted, place)
        word = min(element.size, I64.size)
        kind = INTEGERS[8 * word], element.size // word
        if space in self.bases:  # The array's start may lie before the buffer's.
            first = self._step(self.bases[space], self.operand(element.start))
            start = out.point_as(out.module.pointer(storage, *kind), first)
        else:
            start = self._pointer(element.start, space, *kind)
        return out.point_as(wanted, self._step(start, self._index(element.number)))

    def _step(self, pointer: Operand, elements: Operand) -> Operand:
        return self.out.value("PtrAccessChain", pointer.type, pointer, elements)

    def _index(self, index: Value) -> Operand:
        """A thread's own number is best left as wide as the hardware gives it."""
        match index:
            case Instruction(op=Op.SEXT | Op.ZEXT, args=[Instruction(attr=Special.THREAD_X)]):
                return self._position(Special.THREAD_X)
            case Instruction(attr=Special.THREAD_X):
                return self._position(Special.THREAD_X)
        return self.operand(index)
