"""Spells a plan out as bytes, for a gate that has no agent to carry it out."""

import os
import struct
from collections.abc import Iterator
from mmap import PROT_EXEC, PROT_READ, PROT_WRITE
from typing import Any, NamedTuple

from interceptor.gate.entries import CALL_BYTES, STUB_BYTES

_CODE, _DATA = PROT_READ | PROT_EXEC, PROT_READ | PROT_WRITE
_CALL = b"\xff\x15"  # Through a pointer, whose distance from the call's end follows.


class Places(NamedTuple):
    module: int
    stubs: int
    library_entry: int


def writes(plan: Any, places: Places) -> Iterator[tuple[int, bytes, int]]:
    """Each address, with its new bytes and its protection. Wrapping takes Frida's relocator."""
    for offset, code, slot in plan.get("patches", ()):
        stub = struct.pack("<Q", places.stubs + slot * STUB_BYTES)
        yield places.module + offset, bytes.fromhex(code) + stub, _CODE
    if "replaced" in plan:
        yield places.module + plan["cell"], struct.pack("<Q", places.library_entry), _CODE
        for offset in plan["replaced"]:
            distance = struct.pack("<i", plan["cell"] - offset - CALL_BYTES)
            yield places.module + offset, _CALL + distance, _CODE
        for offset in plan["zeroed"]:
            yield places.module + offset, bytes(8), _DATA


def module_path(process: int, base: int) -> str:
    with open(f"/proc/{process}/maps", "rb") as maps:
        line = next(line for line in maps if int(line.partition(b"-")[0], 16) == base)
    return os.fsdecode(line.removesuffix(b"\n").split(maxsplit=5)[5])
