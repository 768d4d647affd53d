"""Copies callees into their callers, so that later passes see whole kernels."""

from collections import Counter

from translator.ir import Block, Builder, Function, Instruction, Op, Value, Variable
from translator.ir.editing import rewrite, substitute

_GROWTH = 2000
"""How many instructions the copies of one function may add. Beyond that it stays a function."""
_ALWAYS = 40
"""A call of a function this short costs more than its copy."""


def recursive_functions(entry: Function) -> set[Function]:
    return {
        function
        for function in entry.reachable()
        if any(function in callee.reachable() for callee in set(function.callees()))
    }


def inline_calls(entry: Function) -> None:
    """Works before SSA form: callees have variables, and no phis."""
    recursive = recursive_functions(entry)
    calls = Counter(callee for function in entry.reachable() for callee in function.callees())
    worthwhile: dict[Function, bool] = {}

    def visit(function: Function) -> None:
        worthwhile[function] = False
        callees = function.callees()
        for callee in callees:
            if callee not in worthwhile:
                visit(callee)
        if any(worthwhile[callee] for callee in callees):
            _inline_into(function, worthwhile)
        size = sum(each.op not in (Op.GET, Op.SET) for each in function.instructions())
        cheap = function.always_inline or size <= _ALWAYS or size * (calls[function] - 1) <= _GROWTH
        worthwhile[function] = cheap and function not in recursive and not function.is_kept_apart

    visit(entry)


def _inline_into(caller: Function, worthwhile: dict[Function, bool]) -> None:
    results: dict[Value, list[Variable]] = {}

    def rule(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is not Op.CALL or not worthwhile[instruction.attr]:
            return None
        results[instruction] = _copy_body(builder, instruction)
        return instruction

    def extract(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is Op.EXTRACT and instruction.args[0] in results:
            return builder.get(results[instruction.args[0]][instruction.attr])
        return None

    rewrite(caller, rule)
    rewrite(caller, extract)


def _copy_body(builder: Builder, call: Instruction) -> list[Variable]:
    callee: Function = call.attr
    results = [Variable(type) for type in callee.results]
    blocks: dict[Block, Block] = {block: builder.new_block() for block in callee.blocks}
    after = builder.new_block()
    builder.jump(blocks[callee.blocks[0]])
    values: dict[Value, Value] = dict(zip(callee.parameters, call.args, strict=True))
    variables: dict[Variable, Variable] = {}
    for original, builder.block in blocks.items():
        for source in original.instructions:
            if source.op is Op.RETURN:
                for variable, value in zip(results, source.args, strict=True):
                    builder.set(variable, value)
                builder.jump(after)
                continue
            detail = source.attr
            if type(detail) is Variable:
                detail = variables.setdefault(detail, Variable(detail.type, detail.name))
            targets = [blocks[target] for target in source.blocks]
            line = source.line or call.line
            copy = Instruction(source.op, source.type, list(source.args), detail, targets, line)
            values[source] = copy
            builder.block.instructions.append(copy)
    copies = Function(callee.name)
    copies.blocks = list(blocks.values())
    substitute(copies, values)
    builder.block = after
    return results
