"""Tensor-core products on NVIDIA's own `mma`, in tiles of 16 x 8.

The layout of `wmma`'s fragments is ours, so they go the same way.
"""

from functools import partial
from itertools import product as combinations

from translator.lower.fragments import Product
from translator.lower.terms import Term
from translator.targets.gpu.dialect import native
from translator.targets.products import Body
from translator.targets.writer import Operand, Writer, returned

_ROWS, _COLUMNS = 16, 8
_FACTORS = {"f16", "bf16", "tf32", "s8", "u8"}
"""What every architecture from sm_80 on has."""


def native_product(architecture: int, product: Product) -> Body | None:
    fits = product.a.type.name in _FACTORS and product.a.rows >= _ROWS
    plain = product.selector is None and product.c.type is product.d.type
    return partial(_multiply, product) if architecture >= 80 and fits and plain else None


def _multiply(product: Product, words: list[Term]) -> list[Term]:
    code, (a, b, c, _) = words[0].code, product.operands(words)
    d, depth = dict.fromkeys(c, c[0]), range(product.a.columns)
    corners = combinations(range(0, product.c.rows, _ROWS), range(0, product.c.columns, _COLUMNS))
    for row, column in corners:
        rows, columns = range(row, row + _ROWS), range(column, column + _COLUMNS)
        x, y = product.a.within(a, rows, depth), product.b.within(b, columns, depth)
        addends = product.c.within(c, rows, columns)
        emit = partial(_emit, product, len(x), len(y))
        sums = native(code, emit, [*x, *y, *addends], [each.type for each in addends])
        d.update(zip(addends, sums, strict=True))
    return list(d.values())


def _emit(product: Product, of_a: int, of_b: int, out: Writer, *words: Operand) -> list[Operand]:
    addends = words[of_a + of_b :]
    numbers = iter(range(len(addends) + len(words)))
    operands = ", ".join(
        "{" + ", ".join(f"${next(numbers)}" for _ in range(count)) + "}"
        for count in (len(addends), of_a, of_b, len(addends))
    )
    modifiers = [f"m{_ROWS}n{_COLUMNS}k{product.a.columns}", "row", "col"]
    modifiers += ["satfinite"] * ("satfinite" in product.form)
    modifiers += [each.type.name for each in (product.d, product.a, product.b, product.c)]
    letters = ["f" if each.type.is_float else "r" for each in words]
    constraints = ",".join([*(f"={each}" for each in letters[-len(addends) :]), *letters])
    text = f"mma.sync.aligned.{'.'.join(modifiers)} {operands};"
    sums = out.assembly(returned([each[:2] for each in addends])[0], text, constraints, *words)
    return [out.value(each.type, 1, f"extractvalue {sums}, {i}") for i, each in enumerate(addends)]
