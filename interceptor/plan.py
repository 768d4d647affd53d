"""Decides which bytes the agent writes into a module. `hooks/redirect.js` reads the result."""

import json
import struct
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from interceptor.errors import UnknownCudart
from interceptor.gate.entries import CALL_BYTES, UNKNOWN_SLOT
from interceptor.locate import Library, find_library
from interceptor.locate.binary import Binary
from runtime.api.table import CUDART, DRIVER_VERSION, exports
from runtime.libraries import catalog

_JUMP = b"\xff\x25\0\0\0\0"  # jmp [rip], and the agent appends the address
_ADDRESS_BYTES = 8
_SAMPLE_BYTES = 32
# These only jump to the public function of the same name, or return null.
_LEFT_ALONE = ("__cudaLaunchKernel", "__cudaLaunchKernel_ptsz", "__cudaGetProcAddress")


class _Patch(NamedTuple):
    offset: int
    """From the module's first page."""
    code: str
    """In hexadecimal. The address of the slot's stub follows it."""
    slot: int


def plan_text(path: str) -> str:
    """JSON: a plan, or else a `refusal` to give as the reason."""
    binary = Binary(path)
    try:
        plan = library_plan(binary) or make_plan(binary, find_library(binary))
        return json.dumps(plan, separators=(",", ":"))
    except UnknownCudart as error:
        return json.dumps({"refusal": str(error)})


def make_plan(binary: Binary, library: Library | None) -> dict[str, object]:
    """The `patches`, and a `sample` of the bytes that they replace, which the agent checks."""
    patches = _patches(binary, library) if library else []
    return {"patches": patches, "sample": _sample(binary, patches[0].offset) if patches else None}


def library_plan(binary: Binary) -> dict[str, object] | None:
    """For one of the catalog's libraries: the functions that are `wrapped`, or else `replaced`.

    The replaced ones call through a `cell` that lies in the largest. Nothing of such a library
    runs, once the sizes of its lists of constructors and destructors are `zeroed`.
    """
    library = catalog.library_named(binary.soname)
    functions = binary.functions(".dynsym", library.taken_functions.encode()) if library else {}
    if not library or not functions:
        return None
    rooms = _rooms(binary, functions.values())
    if library.wrapped:
        offsets = [address - binary.base for address in rooms]
        return {"wrapped": offsets, "sample": _sample(binary, offsets[0])}
    largest = max(rooms, key=rooms.__getitem__)
    if rooms[largest] < CALL_BYTES + _ADDRESS_BYTES:
        raise UnknownCudart(binary.path, "none of its functions is long enough to hold an address")
    offsets = [address - binary.base for address, room in rooms.items() if room >= CALL_BYTES]
    sizes = binary.dynamic_values("DT_INIT_ARRAYSZ", "DT_FINI_ARRAYSZ")
    return {
        "replaced": offsets,
        "cell": largest + CALL_BYTES - binary.base,
        "zeroed": [address - binary.base for address in sizes],
        "sample": _sample(binary, offsets[0]),
    }


def _sample(binary: Binary, offset: int) -> tuple[int, str]:
    return offset, binary.read(binary.base + offset, _SAMPLE_BYTES).hex()


def _rooms(binary: Binary, functions: Collection[int]) -> dict[int, int]:
    """The bytes from each function to the next, in rising order."""
    starts = sorted({*binary.starts, *functions})
    following = dict(pairwise(starts))
    return {
        address: following[address] - address if address in following else binary.size(address)
        for address in sorted(functions)
    }


def _patches(binary: Binary, library: Library) -> list[_Patch]:
    known = exports(library.kind, library.version or DRIVER_VERSION)
    rooms = _rooms(binary, library.functions.values())
    patches = []
    for name, address in library.functions.items():
        if name in _LEFT_ALONE:
            continue
        code = _prelude(name, library) if name in known else _pass_name(name)
        if len(code + _JUMP) + _ADDRESS_BYTES <= rooms[address]:
            slot = known[name].slot if name in known else UNKNOWN_SLOT
            patches.append(_Patch(address - binary.base, (code + _JUMP).hex(), slot))
        elif name in known:
            raise UnknownCudart(binary.path, f"{name} is too short to hold a jump")
    return sorted(patches)


def _prelude(name: str, library: Library) -> bytes:
    """The runtime has one answer for each major release; this copy of cudart knows the minor."""
    if library.kind != CUDART or name != "cudaRuntimeGetVersion":
        return b""
    store = b"\xc7\x07" + struct.pack("<I", library.version)  # mov dword [rdi], version
    answer = store + b"\x31\xc0\xc3"  # xor eax, eax; ret
    return b"\x48\x85\xff\x74" + bytes([len(answer)]) + answer  # test rdi, rdi; jz past it


def _pass_name(name: str) -> bytes:
    text = name.encode() + b"\0"
    return b"\x48\x8d\x3d\x02\0\0\0\xeb" + bytes([len(text)]) + text  # lea rdi, text; jump over it
