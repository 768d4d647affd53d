"""What the gate calls, once, in the application's private interpreter."""

from runtime import native

NATIVE: tuple[object, ...] = ()
"""The roots of the runtime's native library."""


def start(library: int, slots: int, stubs: int, stub_bytes: int, prefix: str = "QX") -> None:
    native.bind(library)
