"""Gives every cycle one entry, by leading all of its entries through a dispatching header."""

from translator.ir import I32, Block, Builder, Constant, Function, Op, Variable
from translator.ir.editing import demote_phis, redirect
from translator.ir.flow import Dominators, depth_first


def make_reducible(function: Function) -> None:
    """Leaves variables behind, for `promote_variables`."""
    while True:
        dominators = Dominators.of(function)
        entries = _entries_of_a_tangle(dominators)
        if not entries:
            return
        wanted = Variable(I32)
        builder = Builder(function)
        header = builder.block
        for number, entry in enumerate(entries[:-1]):
            other = builder.new_block()
            builder.branch(builder.emit(Op.EQ, builder.get(wanted), number), entry, other)
            builder.block = other
        builder.jump(entries[-1])
        for number, entry in enumerate(entries):
            demote_phis(function, entry)
            for source in dominators.sources[entry]:  # A shared block would be an entry again.
                builder.block = builder.new_block()
                builder.set(wanted, Constant(I32, number))
                builder.jump(header)
                redirect(source, entry, builder.block)


def _entries_of_a_tangle(dominators: Dominators) -> list[Block]:
    position = {block: index for index, block in enumerate(dominators.order)}
    for target in dominators.order:
        for source in dominators.sources[target]:
            if position[source] > position[target] and not dominators.dominates(target, source):
                return _entries(dominators, target, above=dominators.common([source, target]))
    return []


def _entries(dominators: Dominators, member: Block, above: Block) -> list[Block]:
    """The ways into the cycles through `member` that stay below its dominator `above`."""

    def below(block: Block) -> bool:
        return block is not above and dominators.dominates(above, block)

    after = depth_first(member, lambda block: filter(below, block.successors))
    before = set(depth_first(member, lambda block: filter(below, dominators.sources[block])))
    cycle = before.intersection(after)
    return [b for b in after if b in cycle and not cycle.issuperset(dominators.sources[b])]
