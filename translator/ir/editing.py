"""The few ways in which passes change a function."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import cast

from translator.ir.builder import Builder
from translator.ir.nodes import Block, Function, Instruction, Value, Variable
from translator.ir.opcodes import Op
from translator.ir.types import VOID

Rule = Callable[[Builder, Instruction], Value | None]


def substitute(function: Function, replacements: Mapping[Value, Value]) -> None:
    """Use other values in place of some. A replacement may itself have been replaced."""
    if not replacements:
        return
    for instruction in function.instructions():
        for index, value in enumerate(instruction.args):
            while type(value) is Instruction and value in replacements:
                value = instruction.args[index] = replacements[value]


def rewrite(function: Function, rule: Rule) -> None:
    """Offer each instruction to `rule`, with a builder that inserts in front of it.

    The rule returns None to keep the instruction, the value that replaces it, or the instruction
    itself to drop it.
    """
    replacements: dict[Value, Value] = {}
    for block in list(function.blocks):
        builder = Builder(function, block)
        originals, block.instructions = block.instructions, []
        for instruction in originals:
            builder.line = instruction.line
            replacement = rule(builder, instruction)
            if replacement is None:
                builder.block.instructions.append(instruction)
            elif replacement is not instruction:
                replacements[instruction] = replacement
        if builder.block is not block:
            rename_source(builder.block, block)
    substitute(function, replacements)


@contextmanager
def before_terminator(function: Function, block: Block) -> Iterator[Builder]:
    terminator = block.instructions.pop()
    yield Builder(function, block)
    block.instructions.append(terminator)


def rename_source(block: Block, old: Block) -> None:
    """Tell the phis after `block` that it now ends as `old` did."""
    for target in block.successors:
        for phi in target.phis():
            phi.blocks = [block if source is old else source for source in phi.blocks]


def redirect(block: Block, old: Block, new: Block) -> None:
    """Change an edge. Phis are the caller's business: see `demote_phis`."""
    block.terminator.blocks = [new if target is old else target for target in block.successors]


def demote_phis(function: Function, block: Block) -> None:
    """Turn a block's phis back into variables, so that edges into it can be changed freely."""
    for phi in list(block.phis()):
        variable = Variable(phi.type)
        for value, source in zip(phi.args, phi.blocks, strict=True):
            with before_terminator(function, source) as builder:
                builder.set(variable, value)
        phi.op, phi.args, phi.blocks, phi.attr = Op.GET, [], (), variable


def funnel(function: Function, sources: list[Block], target: Block) -> Block:
    """Lead the edges from `sources` to `target` through one new block."""
    demote_phis(function, target)
    builder = Builder(function)
    builder.jump(target)
    for source in sources:
        redirect(source, target, builder.block)
    return builder.block


def dispatch(builder: Builder, number: Value, targets: Mapping[int, Block]) -> None:
    """End the block with a binary search. The targets' numbers are in rising order."""
    numbers = list(targets)
    if len(numbers) == 1:
        builder.jump(targets[numbers[0]])
        return
    middle = len(numbers) // 2
    halves = {builder.new_block(): numbers[:middle], builder.new_block(): numbers[middle:]}
    builder.branch(builder.emit(Op.ULT, number, numbers[middle]), *halves)
    for builder.block, half in halves.items():
        dispatch(builder, number, {each: targets[each] for each in half})


def carry_in_variables(
    function: Function, reach: Mapping[Block, Container[Block]]
) -> dict[Variable, Block]:
    """Pass a block's values through variables to any user outside that block's `reach`.

    Gives the new variables, each with the block that sets it.
    """
    homes: dict[Value, Block] = {each: block for block in reach for each in block.instructions}
    carriers: dict[Value, Variable] = {}

    def fetched(value: Value, builder: Builder) -> Value:
        if value not in homes or builder.block in reach[homes[value]]:
            return value
        return builder.get(carriers.setdefault(value, Variable(value.type)))

    def rule(builder: Builder, instruction: Instruction) -> None:
        if instruction.op is not Op.PHI:
            instruction.args = [fetched(value, builder) for value in instruction.args]

    rewrite(function, rule)
    for phi in [phi for block in function.blocks for phi in block.phis()]:
        for index, source in enumerate(phi.blocks):
            with before_terminator(function, source) as builder:
                phi.args[index] = fetched(phi.args[index], builder)
    for value, carrier in carriers.items():
        instructions = homes[value].instructions
        position = max(
            instructions.index(cast(Instruction, value)) + 1, len(list(homes[value].phis()))
        )
        instructions.insert(position, Instruction(Op.SET, VOID, [value], carrier))
    return {carrier: homes[value] for value, carrier in carriers.items()}


def users(function: Function) -> dict[Value, list[Instruction]]:
    found: dict[Value, list[Instruction]] = {}
    for instruction in function.instructions():
        for value in instruction.args:
            if type(value) is Instruction:
                found.setdefault(value, []).append(instruction)
    return found


def spread(
    sources: Iterable[Instruction],
    used_by: Mapping[Value, list[Instruction]],
    passes: Callable[[Instruction], bool] = lambda _: True,
) -> set[Instruction]:
    """The sources, and what they reach through users that pass."""
    pending = list(sources)
    reached = set(pending)
    while pending:
        for user in used_by.get(pending.pop(), ()):
            if user not in reached and passes(user):
                reached.add(user)
                pending.append(user)
    return reached
