"""Builds SSA form: variables become values and phis."""

from translator.ir import Block, Constant, Function, Instruction, Op, Value, Variable
from translator.ir.editing import substitute
from translator.ir.flow import Dominators


def promote_variables(function: Function) -> None:
    dominators = Dominators.of(function)
    function.blocks = dominators.order
    phis = _place_phis(dominators)
    current: dict[Variable, Value] = {}
    replacements: dict[Value, Value] = {}
    # The path down the dominator tree, with what each block on it has overwritten.
    path: list[tuple[Block, dict[Variable, Value]]] = []

    def read(variable: Variable) -> Value:
        return current.get(variable) or Constant(variable.type, 0)

    for block in dominators.preorder:
        while path and path[-1][0] is not dominators.parent[block]:
            current.update(path.pop()[1])
        own = phis.get(block, {})
        overwritten = {variable: read(variable) for variable in own}
        path.append((block, overwritten))
        current.update(own)
        kept = list(own.values())
        for instruction in block.instructions:
            if instruction.op is Op.GET:
                replacements[instruction] = read(instruction.attr)
            elif instruction.op is Op.SET:
                if instruction.attr not in overwritten:
                    overwritten[instruction.attr] = read(instruction.attr)
                value = instruction.args[0]
                current[instruction.attr] = replacements.get(value, value)
            else:
                kept.append(instruction)
        block.instructions = kept
        for target in dict.fromkeys(block.successors):
            for variable, phi in phis.get(target, {}).items():
                phi.args.append(read(variable))
                phi.blocks = [*phi.blocks, block]
    substitute(function, replacements)


def _place_phis(dominators: Dominators) -> dict[Block, dict[Variable, Instruction]]:
    writers: dict[Variable, dict[Block, None]] = {}
    readers: dict[Variable, list[Block]] = {}  # Blocks that read what another has written.
    for block in dominators.order:
        for instruction in block.instructions:
            if instruction.op is Op.SET:
                writers.setdefault(instruction.attr, {})[block] = None
            elif instruction.op is Op.GET and block not in writers.get(instruction.attr, ()):
                readers.setdefault(instruction.attr, []).append(block)
    frontiers = dominators.frontiers()
    phis: dict[Block, dict[Variable, Instruction]] = {}
    for variable, reading in readers.items():
        pending = list(writers.get(variable, ()))
        if len(pending) == 1 and all(
            block is not pending[0] and dominators.dominates(pending[0], block) for block in reading
        ):
            continue
        while pending:
            for join in frontiers[pending.pop()]:
                if variable not in phis.setdefault(join, {}):
                    phis[join][variable] = Instruction(Op.PHI, variable.type, [])
                    pending.append(join)
    return phis
