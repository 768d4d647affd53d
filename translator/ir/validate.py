"""Checks a function against the opcode table and the rules of SSA form."""

from translator.ir.attributes import Access
from translator.ir.builder import NAMED_TYPES
from translator.ir.flow import Dominators
from translator.ir.nodes import Block, Function, Instruction, Value
from translator.ir.opcodes import Effect, Op
from translator.ir.types import VOID, Type


class InvalidIR(Exception):
    """A fault of the translator, never of its input."""


def validate(function: Function) -> None:
    for block in function.blocks:
        ends = [i for i in block.instructions if i.op.effect is Effect.ENDS_BLOCK]
        if not ends or ends != block.instructions[-1:]:
            raise InvalidIR(f"{function.name}: a block does not end in its one terminator")
    dominators = Dominators.of(function)
    if dominators.sources[function.blocks[0]] or not set(dominators.order) <= set(function.blocks):
        raise InvalidIR(f"{function.name}: a jump leads to the entry, or out of the function")
    places: dict[Value, tuple[Block, int]] = dict.fromkeys(
        function.parameters, (function.blocks[0], -1)
    )
    for block in dominators.order:
        places.update((each, (block, index)) for index, each in enumerate(block.instructions))

    def reaches(value: Value, block: Block, index: float) -> bool:
        if not isinstance(value, Instruction):
            return True
        home, position = places.get(value, (None, 0))
        if home is block:
            return position < index
        return home is not None and dominators.dominates(home, block)

    for block in dominators.order:
        phis = list(block.phis())
        for index, instruction in enumerate(block.instructions):
            if instruction.op is Op.PHI:
                incoming = dict(zip(instruction.blocks, instruction.args, strict=True))
                defined = index < len(phis) and all(
                    source in incoming and reaches(incoming[source], source, float("inf"))
                    for source in dominators.sources[block]
                )
            else:
                defined = all(reaches(value, block, index) for value in instruction.args)
            if not (defined and _well_typed(function, instruction)):
                problem = (
                    "has the wrong types" if defined else "uses a value that does not reach it"
                )
                types = [value.type for value in instruction.args]
                raise InvalidIR(
                    f"{function.name}, line {instruction.line}: "
                    f"{instruction.op.name} {types} -> {instruction.type} {problem}"
                )


def _well_typed(function: Function, instruction: Instruction) -> bool:
    op, result, detail = instruction.op, instruction.type, instruction.attr
    types = [value.type for value in instruction.args]
    slots = [slot for slot in op.operands if slot != "..."]
    if len(types) < len(slots) or (len(types) > len(slots) and "..." not in op.operands):
        return False
    bound: dict[str, Type] = {}
    pairs = [*zip(slots, types, strict=False), (op.result, result)]
    if not all(_fits(slot, type, bound) for slot, type in pairs):
        return False
    if isinstance(detail, Access) and types and types[0] is not detail.space.address_type:
        return False
    match op:
        case Op.ZEXT | Op.SEXT:
            return types[0].bits < result.bits
        case Op.TRUNC:
            return types[0].bits > result.bits
        case Op.BITCAST:
            return types[0].bits == result.bits
        case Op.STORE:
            return len(set(types[1:])) == 1
        case Op.PHI:
            return set(types) == {result}
        case Op.GET | Op.SET:
            return detail.type is (types[0] if types else result)
        case Op.CALL:
            return types == [parameter.type for parameter in detail.parameters]
        case Op.RETURN:
            return tuple(types) == function.results
    return True


def _fits(slot: str, type: Type, bound: dict[str, Type]) -> bool:
    if slot in NAMED_TYPES:
        return type is NAMED_TYPES[slot]
    if len(slot) == 1 and bound.setdefault(slot, type) is not type:
        return False
    return slot in ("T", "any") or (type is not VOID and type.is_float == (slot in ("F", "float")))
