"""The back ends. One is imported only when it is named, so the CPU's users pay for no other."""

import sys
from collections.abc import Iterator, Sequence

from runtime.backends.contract import Backend, Description, Unavailable

MODULES = {
    "rocm": "runtime.backends.rocm",
    "level-zero": "runtime.backends.level_zero.device",
    "cpu": "runtime.backends.cpu.device",
    "cuda": "runtime.backends.cuda",
}
"""Each has a `BACKEND`."""


def find(name: str) -> Backend:
    if name not in MODULES:
        raise Unavailable(f"unknown back end {name!r}\n  help: use auto, {', '.join(MODULES)}")
    __import__(MODULES[name])
    backend: Backend = sys.modules[MODULES[name]].BACKEND
    return backend


def choose(name: str) -> tuple[Backend, Sequence[Description]]:
    """A back end and its devices. It never falls back.

    The commands turn `auto` into the name of a GPU that has passed the self-test, if there is one.
    """
    backend = find("cpu" if name == "auto" else name)
    return backend, backend.describe()


def native_roots() -> Iterator[object]:
    for name in MODULES:
        yield from find(name).native
