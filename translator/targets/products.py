"""Lets a target compute the tensor cores' products in its own way."""

from collections.abc import Callable

from translator.ir import Function, Op
from translator.lower.fragments import Product
from translator.lower.terms import Code, Term

Body = Callable[[list[Term]], list[Term]]
"""Builds a product's results from its parameters."""


def use_native_products(entry: Function, native_form: Callable[[Product], Body | None]) -> None:
    """Works before inlining. A product for which the target has no form stays as it is."""
    for function in entry.reachable():
        if isinstance(function.meaning, Product) and (body := native_form(function.meaning)):
            function.blocks = []
            code = Code(function, {})
            code.op(Op.RETURN, *body([Term(code, each) for each in function.parameters]))
