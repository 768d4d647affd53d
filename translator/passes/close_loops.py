"""Brings loops into the form that running them under a mask needs.

Each loop gets a block of its own before it, one at its back edge, and one at each exit. A value
leaves a loop only through a phi in such an exit, which keeps it for the lanes that leave early.
"""

from translator.ir import VOID, Block, Function, Instruction, Op, Value, Variable
from translator.ir.editing import before_terminator, funnel
from translator.ir.flow import Dominators
from translator.ir.loops import Loop, Loops
from translator.passes.promote_variables import promote_variables
from translator.passes.remove_dead_code import remove_dead_code


def close_loops(function: Function) -> None:
    """Folding afterwards would remove the exits' phis again."""
    dominators = Dominators.of(function)
    loops = Loops(dominators)
    if not loops.innermost:
        return
    for loop in loops:
        outside = [s for s in dominators.sources[loop.header] if s not in loop.blocks]
        funnel(function, outside, loop.header)
        funnel(function, loop.latches, loop.header)
    for loop in reversed(Loops(Dominators.of(function))):
        for target in loop.exits():
            leaving = [block for block in loop.blocks if target in block.successors]
            own = funnel(function, leaving, target)
            outer = loop.parent
            while outer:  # The new block leaves the outer loops, if `target` is beyond them.
                if target in outer.blocks:
                    outer.blocks[own] = None
                outer = outer.parent
    promote_variables(function)
    remove_dead_code(function)
    _keep_escaping_values(function)
    promote_variables(function)
    remove_dead_code(function)


def _keep_escaping_values(function: Function) -> None:
    dominators = Dominators.of(function)
    loops = Loops(dominators)
    homes: dict[Value, Block] = {i: block for block in loops.innermost for i in block.instructions}
    carriers: dict[Instruction, Variable] = {}
    exits: dict[Block, list[Loop]] = {}
    for loop in loops:
        for target in loop.exits():
            exits.setdefault(target, []).append(loop)

    def fetched(value: Value, block: Block, into: list[Instruction]) -> Value:
        if value not in homes or block in loops.innermost[homes[value]].blocks:
            return value
        assert isinstance(value, Instruction)
        carrier = carriers.setdefault(value, Variable(value.type))
        into.append(Instruction(Op.GET, value.type, [], carrier))
        return into[-1]

    for block in dominators.order:
        originals, block.instructions = block.instructions, []
        for instruction in originals:
            if instruction.op is not Op.PHI:
                instruction.args = [fetched(v, block, block.instructions) for v in instruction.args]
            block.instructions.append(instruction)
    for block in dominators.order:
        for phi in block.phis():
            for index, source in enumerate(phi.blocks):
                with before_terminator(function, source):
                    phi.args[index] = fetched(phi.args[index], source, source.instructions)
    for value, carrier in carriers.items():
        home = homes[value]
        with before_terminator(function, home) as builder:
            builder.set(carrier, value)
        for target, left in exits.items():
            if dominators.dominates(home, target) and any(home in loop.blocks for loop in left):
                _pass_through_phi(function, carrier, target, dominators.sources[target])


def _pass_through_phi(
    function: Function, carrier: Variable, block: Block, sources: list[Block]
) -> None:
    phi = Instruction(Op.PHI, carrier.type, [], blocks=sources)
    for source in sources:
        with before_terminator(function, source) as builder:
            phi.args.append(builder.get(carrier))
    position = len(list(block.phis()))
    block.instructions[position:position] = [phi, Instruction(Op.SET, VOID, [phi], carrier)]
