"""Resolves constant branches, joins straight runs of blocks, and turns short arms into selects."""

from translator.ir import Block, Constant, Function, Instruction, Op, Value
from translator.ir.editing import before_terminator, rename_source, substitute
from translator.ir.flow import predecessors, reverse_postorder
from translator.ir.opcodes import Effect

_SHORT_ARM = 16
"""Instructions that cost less to run for nothing than a branch costs to mispredict."""
_SLOW = {Op.SDIV, Op.UDIV, Op.SREM, Op.UREM, Op.FDIV, Op.SQRT}


def simplify_flow(function: Function) -> None:
    for block in function.blocks:
        _resolve_branch(block.terminator)
    function.blocks = reverse_postorder(function)
    sources = predecessors(function.blocks)
    for block in function.blocks:
        for phi in block.phis():
            incoming = dict(zip(phi.blocks, phi.args, strict=True))
            phi.args, phi.blocks = [incoming[s] for s in sources[block]], list(sources[block])
    replacements: dict[Value, Value] = {}
    for block in reversed(function.blocks):  # Inner conditionals collapse before outer ones.
        while block in sources and (
            _flatten(function, block, sources) or _absorb(block, sources, replacements)
        ):
            pass
    function.blocks = [block for block in function.blocks if block in sources]
    substitute(function, replacements)


def _resolve_branch(end: Instruction) -> None:
    if end.op is Op.BRANCH:
        (condition,), (taken, otherwise) = end.args, end.blocks
        if type(condition) is Constant and not condition.bits:
            taken = otherwise
        if type(condition) is Constant or taken is otherwise:
            end.op, end.args, end.blocks = Op.JUMP, [], [taken]


def _absorb(
    block: Block, sources: dict[Block, list[Block]], replacements: dict[Value, Value]
) -> bool:
    """Append the one successor, if nothing else leads there."""
    if block.terminator.op is not Op.JUMP or sources[block.successors[0]] != [block]:
        return False
    (follower,) = block.instructions.pop().blocks
    phis = list(follower.phis())
    replacements.update((phi, phi.args[0]) for phi in phis)
    block.instructions += follower.instructions[len(phis) :]
    del sources[follower]
    rename_source(block, follower)
    for target in block.successors:
        sources[target] = [block if s is follower else s for s in sources[target]]
    return True


def _flatten(function: Function, block: Block, sources: dict[Block, list[Block]]) -> bool:
    """Run both arms of a short conditional, and select between their results."""
    end = block.terminator
    if end.op is not Op.BRANCH:
        return False
    # For each side: the block that it reaches the join from, and that join.
    (taken, join), (otherwise, other_join) = (
        (arm, arm.successors[0]) if sources[arm] == [block] and _is_short(arm) else (block, arm)
        for arm in end.blocks
    )
    if join is not other_join:
        return False
    arms = [arm for arm in (taken, otherwise) if arm is not block]
    sources[join] = [s for s in sources[join] if s is not taken and s is not otherwise] + [block]
    with before_terminator(function, block) as builder:
        for arm in arms:
            block.instructions += arm.instructions[:-1]
            del sources[arm]
        for phi in join.phis():
            incoming = dict(zip(phi.blocks, phi.args, strict=True))
            if incoming[taken] == incoming[otherwise]:
                incoming[block] = incoming[taken]
            else:
                sides = incoming[taken], incoming[otherwise]
                incoming[block] = builder.emit(Op.SELECT, end.args[0], *sides)
            phi.args, phi.blocks = [incoming[s] for s in sources[join]], list(sources[join])
    end.op, end.args, end.blocks = Op.JUMP, [], [join]
    return True


def _is_short(arm: Block) -> bool:
    if arm.terminator.op is not Op.JUMP or len(arm.instructions) > 3 * _SHORT_ARM:
        return False
    work = [each.op for each in arm.instructions[:-1] if each.op is not Op.BITCAST]
    return len(work) <= _SHORT_ARM and all(
        op.effect is Effect.PURE and op is not Op.PHI and op not in _SLOW for op in work
    )
