"""`mul`, `add` and `sub` without a rounding modifier, which NVIDIA's compiler may fuse.

It fuses a product if every use is such an `add` or `sub` in the same basic block, directly or
through `mov` or a `neg` without `.ftz`. Of two products it takes one that has no other use, or else
the first. Uses are known only at a function's end, so until then these instructions are
placeholders, whose attribute is their form.
"""

from collections.abc import Iterator
from typing import NamedTuple

from translator.ir import Block, Builder, Instruction, Op, Value
from translator.ir.editing import rewrite, users
from translator.lower import floats, narrow_floats
from translator.lower.forms import Form
from translator.lower.rules import computes
from translator.lower.terms import Code, Term


class _Use(NamedTuple):
    user: Instruction
    position: int
    negated: bool


@computes("add|sub|mul [ftz] [sat] f32|f16|f16x2")
@computes("add|sub|mul f64|bf16|bf16x2")
def unrounded(form: Form, a: Term, b: Term) -> Term:
    return a.apply(Op.FMUL if form.name == "mul" else Op.FADD, b, attr=form)


def settle_unrounded(code: Code, may_fuse: bool) -> None:
    """Replace the placeholders of a finished function."""
    homes = {
        each: block
        for block in code.function.blocks
        for each in block.instructions
        if type(each.attr) is Form
    }
    if not homes:
        return
    fusions = _fusions(homes, users(code.function)) if may_fuse else {}

    def rule(builder: Builder, placeholder: Instruction) -> Value | None:
        if placeholder not in homes:
            return None
        code.block, code.line, form = builder.block, builder.line, placeholder.attr
        wide = form.type.ir.is_float
        operands = [Term(code, value) for value in placeholder.args]
        if placeholder not in fusions:
            return (floats.arithmetic if wide else narrow_floats.arithmetic)(form, *operands).value
        product, (_, position, negated) = fusions[placeholder]
        a, b = (Term(code, value) for value in product.args)
        c, subtracts = operands[1 - position], form.name == "sub"
        a = _negated(a) if negated != (subtracts and position == 1) else a
        c = _negated(c) if subtracts and position == 0 else c
        return (floats.multiply_add if wide else narrow_floats.multiply_add)(form, a, b, c).value

    rewrite(code.function, rule)


def _fusions(
    homes: dict[Instruction, Block], direct: dict[Value, list[Instruction]]
) -> dict[Instruction, tuple[Instruction, _Use]]:
    """For each sum that is fused, its product."""

    def uses(product: Value) -> Iterator[_Use]:
        copies = [(product, False)]
        for value, negated in copies:
            for user in direct.get(value, ()):
                if user.op in (Op.BITCAST, Op.FNEG) and user.attr is None:
                    copies.append((user, negated != (user.op is Op.FNEG)))
                else:
                    yield _Use(user, user.args.index(value), negated)

    def fits(product: Instruction, user: Instruction) -> bool:
        is_sum = homes.get(user) is homes[product] and user.op is Op.FADD
        return is_sum and (user.attr.type, user.attr.mode) == (product.attr.type, product.attr.mode)

    products = [each for each in homes if each.op is Op.FMUL and "sat" not in each.attr]
    candidates = [(product, found) for product in products if (found := list(uses(product)))]
    candidates.sort(key=lambda candidate: (len(candidate[1]) > 1, candidate[1][0].position))
    fusions: dict[Instruction, tuple[Instruction, _Use]] = {}
    for product, found in candidates:
        sums = {use.user for use in found if fits(product, use.user) and use.user not in fusions}
        if len(sums) == len(found):
            fusions.update((use.user, (product, use)) for use in found)
    return fusions


def _negated(number: Term) -> Term:
    return number.apply(Op.FNEG) if number.type.is_float else number ^ 0x80008000
