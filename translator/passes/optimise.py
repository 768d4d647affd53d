"""The passes that every target runs, in their order."""

from collections.abc import Callable

from translator.ir import Function, Instruction
from translator.passes import run_pass
from translator.passes.canonicalize_nans import canonicalize_nans
from translator.passes.expand import expand
from translator.passes.fold_values import fold_values
from translator.passes.infer_address_spaces import infer_address_spaces
from translator.passes.inline_calls import inline_calls
from translator.passes.make_reducible import make_reducible
from translator.passes.promote_variables import promote_variables
from translator.passes.remove_dead_code import remove_dead_code
from translator.passes.simplify_flow import simplify_flow


def optimise(entry: Function, is_native: Callable[[Instruction], bool]) -> None:
    """From the front end's output to reducible SSA form that holds only native operations."""
    expand(entry, is_native)
    run_pass(inline_calls, entry)
    for function in entry.reachable():
        run_pass(make_reducible, function)
        run_pass(promote_variables, function)
        tidy(function)
        run_pass(infer_address_spaces, function)
        run_pass(canonicalize_nans, function)
        tidy(function)


def tidy(function: Function) -> None:
    for transform in (fold_values, remove_dead_code, simplify_flow):
        run_pass(transform, function)
