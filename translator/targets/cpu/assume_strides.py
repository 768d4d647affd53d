"""Gives a short kernel a second body, for when its arrays' strides are their elements' sizes.

Array libraries pass strides as parameters, and nearly always the least possible.
"""

from translator.ir import (
    Access,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Special,
    Value,
)
from translator.ir.editing import spread, substitute, users
from translator.targets.cpu.neighbours import Touch

_SHORT = 300
"""Instructions."""
_ADDS = {Op.ADD, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.PHI}
_HALF = 32


def assume_strides(entry: Function) -> None:
    if not (strides := _find_strides(entry)):
        return
    general, dense = entry.blocks[0], _copy_body(entry, strides)
    builder = Builder(entry)
    wrong = [
        builder.emit(Op.NE, builder.load(stride.args[0], stride.type, Access(Space.PARAM))[0], size)
        for stride, size in strides.items()
    ]
    while len(wrong) > 1:
        wrong.append(builder.emit(Op.OR, wrong.pop(), wrong.pop()))
    builder.branch(wrong[0], general, dense)
    entry.blocks.insert(0, entry.blocks.pop())


def _find_strides(entry: Function) -> dict[Instruction, int]:
    """The parameters that turn a thread's index into bytes, each with the size of its access."""
    everything, used_by = list(entry.instructions()), users(entry)
    if len(everything) > _SHORT or any(each.op is Op.BARRIER for each in everything):
        return {}
    indexes = spread((e for e in everything if e.attr is Special.THREAD_X), used_by, _only_adds)
    strides = {}
    for product in (each for each in everything if each.op is Op.MUL):
        for index, factor in (product.args, product.args[::-1]):
            if index in indexes and isinstance(factor, Instruction) and _is_parameter(factor):
                addresses = spread([product], used_by, _only_adds)
                accesses = (e for e in everything if isinstance(e.attr, Access) and e.args)
                if access := next((e for e in accesses if e.args[0] in addresses), None):
                    strides[factor] = Touch.of(access).size
    return strides


def _only_adds(user: Instruction) -> bool:
    """Shifting up and down by half is how compilers widen."""
    widens = user.op in (Op.SHL, Op.ASHR) and user.args[1] == Constant(user.type, _HALF)
    return widens or user.op in _ADDS


def _is_parameter(value: Instruction) -> bool:
    is_load = value.op is Op.LOAD and value.attr.space is Space.PARAM
    return is_load and isinstance(value.args[0], Constant)


def _copy_body(function: Function, constants: dict[Instruction, int]) -> Block:
    """Gives the first block of the copy, in which some values are constants."""
    blocks = {block: Block() for block in function.blocks}
    values: dict[Value, Value] = {}
    for block, copy in blocks.items():
        for each in block.instructions:
            targets = [blocks[target] for target in each.blocks]
            twin = Instruction(each.op, each.type, list(each.args), each.attr, targets, each.line)
            copy.instructions.append(twin)
            values[each] = Constant(each.type, constants[each]) if each in constants else twin
    copies = Function(function.name)
    copies.blocks = list(blocks.values())
    substitute(copies, values)
    function.blocks += copies.blocks
    return copies.blocks[0]
