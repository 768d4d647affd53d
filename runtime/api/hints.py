"""The launch attributes that streams and kernel nodes keep, and that mostly change nothing here."""

import ctypes

from runtime.status import require

PRIORITY = 8
LARGEST = 32
_BYTES = {1: 32, 2: 4, 3: 4, 4: 12, 5: 4, PRIORITY: 4, 9: 2, 10: 4, 14: 4}
"""Of each value, by `CUlaunchAttributeID`."""

_DEFAULTS = {3: b"\xff" * 4, 9: b"\0\1"}

OF_STREAMS = 1, 3, PRIORITY, 9, 10
OF_NODES = tuple(attribute for attribute in _BYTES if attribute != 3)


def read(attribute: int, value: int) -> bytes:
    require(value)
    return ctypes.string_at(value, _BYTES[attribute])


def write(kept: dict[int, bytes], attribute: int, value: int) -> None:
    require(value)
    size = _BYTES[attribute]
    ctypes.memmove(value, kept.get(attribute) or _DEFAULTS.get(attribute, bytes(size)), size)
