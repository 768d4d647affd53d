"""Gives shared and local variables their places, and spells out addresses and thread indexes."""

from enum import Enum, auto
from typing import NamedTuple

from runtime.kernel_record import MAX_LOCAL_BYTES, Fault
from translator.ir import (
    I32,
    I64,
    Access,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Special,
    Value,
)
from translator.ir.editing import rewrite
from translator.passes.inline_calls import recursive_functions
from translator.targets.cpu.layouts import Layout
from translator.targets.layout import (
    MIN_ALIGNMENT,
    THREAD_AXES,
    align,
    check_memory,
    pack,
    special,
    symbols_in,
    thread_index,
    variable_table,
)

_WORD = 4
_WINDOW_BYTES = {Space.SHARED: 256 << 10, Space.PARAM: 32 << 10}


class Origin(Enum):
    """Further attributes of `Op.SPECIAL`, for this target alone. All are i64."""

    SHARED = auto()
    LOCAL = auto()
    """The warp's local memory, all lanes together."""
    PARAM = auto()
    STACK_ROOM = auto()


class MemoryPlan(NamedTuple):
    shared_bytes: int
    frame_bytes: int
    """Local memory that a thread needs without recursion."""
    local_bytes: int
    """Local memory that a thread is given."""
    variables: tuple[str, ...]


def lower_memory(entry: Function, layout: Layout) -> MemoryPlan:
    """Afterwards a local address is an offset into the warp's local memory, not the thread's."""
    check_memory(entry)
    return _Lowering(entry, layout).plan


class _Lowering:
    def __init__(self, entry: Function, layout: Layout) -> None:
        functions = entry.reachable()
        recursive = recursive_functions(entry)
        self.layout = layout
        self.shared, shared_bytes = pack(symbols_in(functions, Space.SHARED))
        frames = {function: pack(symbols_in([function], Space.LOCAL)) for function in functions}
        alignment = max([MIN_ALIGNMENT, *(s.align for s in symbols_in(functions, Space.LOCAL))])
        sizes = {function: align(size, alignment) for function, (_, size) in frames.items()}
        frame_bytes = sum(sizes.values())
        self.local_bytes = self.frame_bytes = frame_bytes
        if any(sizes[function] for function in recursive):
            self.local_bytes = MAX_LOCAL_BYTES - alignment  # Odd, so that lanes spread over caches.
        # A generic pointer needs its thread's bytes side by side. Otherwise the lanes' words are
        # interleaved, and the same element in every lane is one vector.
        self.interleaved = not any(
            _needs_linear_locals(each) for function in functions for each in function.instructions()
        )
        self.variables = variable_table(functions)
        for function in functions:
            self.offsets, self.frame_size = frames[function][0], sizes[function]
            self.frame = self._enter(function, function is entry, function in recursive)
            self.words: dict[Value, list[Value]] = {}
            rewrite(function, self._lower)
        self.plan = MemoryPlan(shared_bytes, frame_bytes, self.local_bytes, tuple(self.variables))

    def _enter(self, function: Function, is_entry: bool, recursive: bool) -> Value:
        """The function's frame, which callers pass last."""
        if is_entry:
            return Constant(I32, 0)
        passed = Instruction(Op.PARAMETER, I32, [], len(function.parameters))
        function.parameters.append(passed)
        body = function.blocks[0]
        builder = Builder(function)
        function.blocks.insert(0, function.blocks.pop())
        frame = builder.emit(Op.FIRST_ACTIVE, passed)
        if recursive:
            room = builder.emit(Op.SPECIAL, type=I64, attr=Origin.STACK_ROOM)
            overflows: Value = builder.emit(Op.SLT, room, 0)
            if self.frame_size:
                end = builder.emit(Op.ADD, frame, self.frame_size)
                limit = self.local_bytes - self.frame_bytes  # Leaves room for any other callees.
                overflows = builder.emit(Op.OR, overflows, builder.emit(Op.ULT, limit, end))
            with builder.when(overflows):
                builder.emit(Op.TRAP, attr=Fault.STACK_OVERFLOW)
        builder.jump(body)
        return frame

    def _lower(self, builder: Builder, instruction: Instruction) -> Value | None:
        detail, args = instruction.attr, instruction.args
        match instruction.op:
            case Op.ADDRESS if detail.space is Space.SHARED:
                return Constant(I32, self.shared[detail])
            case Op.ADDRESS if detail.space is Space.LOCAL:
                return builder.emit(Op.ADD, self.frame, self.offsets[detail])
            case Op.ADDRESS:
                instruction.attr = self.variables[detail.name]
            case Op.CALL:
                args.append(builder.emit(Op.ADD, self.frame, self.frame_size))
            case Op.TO_GENERIC:
                offset = builder.resize(args[0], I64, signed=True)
                return builder.emit(Op.ADD, self._origin(builder, detail), offset)
            case Op.FROM_GENERIC:
                return builder.resize(
                    builder.emit(Op.SUB, args[0], self._origin(builder, detail)), I32
                )
            case Op.IN_SPACE:
                offset = builder.emit(Op.SUB, args[0], self._origin(builder, detail))
                return builder.emit(Op.ULT, offset, _WINDOW_BYTES.get(detail, self.local_bytes))
            case Op.SPECIAL if detail in THREAD_AXES and self.layout.computes(detail):
                first = builder.emit(Op.MUL, special(builder, Special.WARP), self.layout.width)
                position = builder.emit(Op.ADD, first, special(builder, Special.LANE))
                return thread_index(builder, position, detail)
            case Op.EXTRACT if args[0] in self.words:
                return self.words[args[0]][int(detail)]
            case _ if isinstance(detail, Access) and detail.space is Space.LOCAL and args:
                return self._local_access(builder, instruction)
        return None

    def _origin(self, builder: Builder, space: Space) -> Value:
        origin: Value = builder.emit(Op.SPECIAL, type=I64, attr=Origin[space.name])
        if space is Space.LOCAL:
            own = builder.resize(_per_lane(builder, self.local_bytes), I64)
            origin = builder.emit(Op.ADD, origin, own)
        return origin

    def _local_access(self, builder: Builder, instruction: Instruction) -> Value | None:
        op, access, (offset, *values) = instruction.op, instruction.attr, instruction.args
        if not self.interleaved:
            instruction.args[0] = builder.emit(Op.ADD, offset, _per_lane(builder, self.local_bytes))
            return None
        type = values[0].type if values else access.element or instruction.type
        plain, width = Access(Space.LOCAL), self.layout.width

        def place(displacement: int) -> Value:
            byte = builder.emit(Op.ADD, offset, displacement)
            spread: Value = builder.emit(Op.MUL, byte, width)
            if type.size < _WORD:
                within = builder.emit(Op.MUL, builder.emit(Op.AND, byte, _WORD - 1), width - 1)
                spread = builder.emit(Op.SUB, spread, within)
            return builder.emit(Op.ADD, spread, _per_lane(builder, _WORD))

        def load(displacement: int) -> Value:
            if type.size <= _WORD:
                return builder.load(place(displacement), type, plain)[0]
            low, high = (
                builder.resize(builder.load(place(displacement + half), I32, plain)[0], I64)
                for half in (0, _WORD)
            )
            return builder.bitcast(builder.emit(Op.OR, builder.emit(Op.SHL, high, 32), low), type)

        if op is Op.LOAD:
            return load(0)
        if op is Op.LOAD_VECTOR:
            self.words[instruction] = [load(index * type.size) for index in range(access.length)]
            return instruction
        if type.size > _WORD:
            bits = [builder.bitcast(value, I64) for value in values]
            values = [
                builder.resize(builder.emit(Op.LSHR, b, n), I32) for b in bits for n in (0, 32)
            ]
        for index, value in enumerate(values):
            builder.emit(Op.STORE, place(index * value.type.size), value, attr=plain)
        return instruction


def _needs_linear_locals(instruction: Instruction) -> bool:
    if instruction.op in (Op.ATOMIC, Op.COMPARE_EXCHANGE):
        return instruction.attr.space is Space.LOCAL
    return instruction.attr is Space.LOCAL


def _per_lane(builder: Builder, stride: int) -> Value:
    return builder.emit(Op.MUL, special(builder, Special.LANE), stride)
