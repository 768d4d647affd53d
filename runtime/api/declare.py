"""The decorators that make a Python function the implementation of C functions."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

IMPLEMENTATIONS: dict[str, Callable[..., Any]] = {}
"""By `Export.meaning`. It is complete once `runtime.api.calls` has been imported."""


def api(function: F) -> F:
    """Implement the function of this name. `runtime.api.parameters` has the annotations."""
    return also(function.__name__)(function)


def also(*names: str) -> Callable[[F], F]:
    """Implement other functions with the same signature, most often the other API's twin."""

    def declare(function: F) -> F:
        IMPLEMENTATIONS.update(dict.fromkeys(names, function))
        return function

    return declare
