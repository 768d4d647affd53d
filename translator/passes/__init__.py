"""Transformations of the IR, one a file."""

import os
from collections.abc import Callable

from translator.ir import Function
from translator.ir.validate import validate

_VALIDATING = bool(os.environ.get("ZLUDA_VALIDATE_IR"))


def run_pass(transform: Callable[[Function], None], function: Function) -> None:
    """With `ZLUDA_VALIDATE_IR` set, as it is in the tests, each pass's result is checked."""
    transform(function)
    if _VALIDATING:
        validate(function)
