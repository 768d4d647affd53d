"""Decides which bytes the agent writes into a module. `hooks/redirect.js` reads the result."""

import json
import struct
from bisect import bisect_right
from typing import NamedTuple

from interceptor.errors import UnknownCudart
from interceptor.gate.entries import UNKNOWN_SLOT
from interceptor.locate import Library, find_library
from interceptor.locate.binary import Binary
from runtime.api.table import CUDART, DRIVER_VERSION, exports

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
        return json.dumps(make_plan(binary, find_library(binary)), separators=(",", ":"))
    except UnknownCudart as error:
        return json.dumps({"refusal": str(error)})


def make_plan(binary: Binary, library: Library | None) -> dict[str, object]:
    """The `patches`, and a `sample` of the bytes under the first, which the agent checks."""
    patches = _patches(binary, library) if library else []
    sample = binary.read(binary.base + patches[0].offset, _SAMPLE_BYTES) if patches else b""
    return {"patches": patches, "sample": sample.hex()}


def _patches(binary: Binary, library: Library) -> list[_Patch]:
    known = exports(library.kind, library.version or DRIVER_VERSION)
    starts = sorted({*binary.starts, *library.functions.values()})
    patches = []
    for name, address in library.functions.items():
        if name in _LEFT_ALONE:
            continue
        code = _prelude(name, library) if name in known else _pass_name(name)
        following = bisect_right(starts, address)
        room = starts[following] - address if following < len(starts) else binary.size(address)
        if len(code + _JUMP) + _ADDRESS_BYTES <= room:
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
