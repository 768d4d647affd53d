"""The back ends, and the choice among them."""

from collections.abc import Sequence

from runtime.backends.contract import Backend, Description, Unavailable
from runtime.backends.cpu.device import CPU

BACKENDS = (CPU,)
"""In the order in which `auto` tries them."""


def choose(name: str) -> tuple[Backend, Sequence[Description]]:
    """A back end and its devices. One that is asked for by name never falls back."""
    reasons = []
    for backend in BACKENDS:
        if name in ("auto", backend.name):
            try:
                return backend, backend.describe()
            except Unavailable as reason:
                reasons.append(str(reason))
    names = ", ".join(backend.name for backend in BACKENDS)
    raise Unavailable("\n".join(reasons) or f"unknown back end {name!r}\n  help: use auto, {names}")
