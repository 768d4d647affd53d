"""Names the space of generic accesses whose address provably points into shared or local memory."""

from translator.ir import I32, Access, Builder, Constant, Function, Instruction, Op, Space, Value
from translator.ir.editing import rewrite, users

_CARRIERS = (Op.ADD, Op.SUB, Op.OR, Op.AND, Op.SELECT, Op.PHI)


def infer_address_spaces(function: Function) -> None:
    spaces = _spaces(function)
    if not spaces:
        return

    def offset(builder: Builder, address: Value, space: Space, depth: int = 8) -> Value:
        """Computed from the address's own parts where it can be, so that the generic one dies."""
        if type(address) is Instruction and address.op is Op.TO_GENERIC:
            return address.args[0]
        if type(address) is Instruction and address.op is Op.ADD and depth:
            base, step = sorted(address.args, key=lambda value: value not in spaces)
            narrow = offset(builder, base, space, depth - 1)
            return builder.emit(Op.ADD, narrow, builder.resize(step, I32))
        return builder.emit(Op.FROM_GENERIC, address, attr=space)

    def rule(builder: Builder, instruction: Instruction) -> Value | None:
        space = spaces.get(instruction.args[0]) if instruction.args else None
        detail = instruction.attr
        if space and instruction.op is Op.FROM_GENERIC and detail is space:
            return offset(builder, instruction.args[0], space)
        if space and isinstance(detail, Access) and detail.space is Space.GENERIC:
            instruction.args[0] = offset(builder, instruction.args[0], space)
            instruction.attr = detail._replace(space=space)
        return None

    rewrite(function, rule)


def _spaces(function: Function) -> dict[Value, Space]:
    """Spreads each space from its conversions, then withdraws it wherever it does not hold."""
    roots = [each for each in function.instructions() if each.op is Op.TO_GENERIC]
    if not roots:
        return {}
    used_by = users(function)
    spaces: dict[Value, Space] = {root: root.attr for root in roots}
    reached = list(roots)
    for value in reached:
        for user in used_by.get(value, ()):
            if user.op in _CARRIERS and user not in spaces:
                spaces[user] = spaces[value]
                reached.append(user)
    touched = set(reached)

    def holds(each: Instruction) -> bool:
        if each.op in (Op.SELECT, Op.PHI):
            choices = each.args[each.op is Op.SELECT :]
            return all(spaces.get(value) is spaces[each] for value in choices)
        pointers = [value for value in each.args if value in touched]
        if len(pointers) != 1 or spaces.get(pointers[0]) is not spaces[each]:
            return False
        other = each.args[1]
        if each.op is Op.ADD or (each.op is Op.SUB and other not in touched):
            return True
        # Setting or clearing a few low bits aligns an address.
        limit = range(256) if each.op is Op.OR else range(-4096, 0)
        return isinstance(other, Constant) and other.signed in limit

    doubtful = reached[len(roots) :]
    while doubtful:
        each = doubtful.pop()
        if each in spaces and each.op is not Op.TO_GENERIC and not holds(each):
            del spaces[each]
            doubtful += used_by.get(each, ())
    return spaces
