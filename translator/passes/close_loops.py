"""Brings loops into the form that running them under a mask needs.

Each loop gets a block of its own before it, one at its back edge, and one at each exit. A value
leaves a loop only through a phi in such an exit, which keeps it for the lanes that leave early.
"""

from translator.ir import VOID, Block, Function, Instruction, Op, Variable
from translator.ir.editing import before_terminator, carry_in_variables, funnel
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
    exits: dict[Block, list[Loop]] = {}
    for loop in loops:
        for target in loop.exits():
            exits.setdefault(target, []).append(loop)
    reach = {block: loop.blocks for block, loop in loops.innermost.items()}
    for carrier, home in carry_in_variables(function, reach).items():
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
