"""Finds the functions of a static cudart in a file that has no symbols for them.

Each public function refers to its own name, for profilers, and begins by calling the same getter
of cudart's global state. The few that have no name lie in a fixed order around one that does.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from interceptor.locate.binary import Addresses, Binary

NAME = rb"(?:__)?cuda[A-Z]\w+"

_NAME_STRING = re.compile(b"(%s)\0" % NAME)
_LONGEST_NAME = 100
_FEWEST_FUNCTIONS = 100
_SCAN_BYTES = 4 << 20

_ANCHOR = "__cudaInitModule"
_REGISTRATION = [
    "__cudaRegisterFatBinary",
    "__cudaRegisterFatBinaryEnd",
    "__cudaUnregisterFatBinary",
    "__cudaRegisterVar",
    "__cudaRegisterManagedVar",
    "__cudaRegisterHostVar",
]
_BEFORE_ANCHOR = [
    [*_REGISTRATION, "__cudaRegisterFunction"],
    [*_REGISTRATION, "__cudaRegisterTexture", "__cudaRegisterSurface", "__cudaRegisterFunction"],
]
_CONFIGURATION = ["__cudaPushCallConfiguration", "__cudaPopCallConfiguration"]
_SINCE_12 = [
    "__cudaGetKernel",
    "__cudaLaunchKernel",
    "__cudaLaunchKernel_ptsz",
    "__cudaRegisterUnifiedTable",
]


class Mismatch(Exception):
    """The file is not laid out as a cudart that we know. Guessing would patch the wrong code."""


def find_functions(binary: Binary) -> dict[str, int]:
    mentions = _mentions(binary)
    first_callees = {function: binary.first_callee(function) for function in mentions}
    votes = Counter(callee for callee in first_callees.values() if callee).most_common(1)
    if not votes or votes[0][1] < _FEWEST_FUNCTIONS:
        raise Mismatch("its functions cannot be told from the code around them")
    getter = votes[0][0]
    named = {
        next(iter(names)): function
        for function, names in mentions.items()
        if len(names) == 1 and first_callees[function] == getter
    }
    if _ANCHOR not in named:
        raise Mismatch(f"it has no {_ANCHOR}")
    return named | _before_anchor(binary, named, getter) | _after_anchor(binary, named, getter)


def _before_anchor(binary: Binary, named: dict[str, int], getter: int) -> dict[str, int]:
    earlier = binary.starts[: binary.starts.index(named[_ANCHOR])]
    run = list(takewhile(lambda each: binary.first_callee(each) == getter, reversed(earlier)))
    for names in _BEFORE_ANCHOR:
        if len(names) == len(run):
            functions = earlier[-len(run) - 1 :]
            return dict(zip(["cudaGetExportTable", *names], functions, strict=True))
    raise Mismatch("its registration functions are not in a known order")


def _after_anchor(binary: Binary, named: dict[str, int], getter: int) -> dict[str, int]:
    later = binary.starts[binary.starts.index(named[_ANCHOR]) + 1 :]
    found = dict(zip([*_CONFIGURATION, *_SINCE_12], later, strict=False))
    push, pop = (binary.first_callee(found[name]) for name in _CONFIGURATION)
    if push != pop or push == getter:
        raise Mismatch("its launch functions are not in a known order")
    thunks = [
        _thunk_target(binary, found[f"__{name}"]) == named.get(name, 0)
        for name in ("cudaLaunchKernel", "cudaLaunchKernel_ptsz")
    ]
    if not any(thunks):
        return {name: found[name] for name in _CONFIGURATION}
    if not all(thunks) or binary.first_callee(found["__cudaRegisterUnifiedTable"]) != getter:
        raise Mismatch("its launch functions are not in a known order")
    return found


def _thunk_target(binary: Binary, function: int) -> int | None:
    return [*binary.instructions(function)][-1].target if binary.size(function) <= 16 else None


def _mentions(binary: Binary) -> dict[int, set[str]]:
    """The API names that each function refers to."""
    mentions = defaultdict(set)
    for sites, strings in _references(binary):
        likely = _start_like_names(binary, strings)
        for site, string in zip(sites[likely].tolist(), strings[likely].tolist(), strict=True):
            match = _NAME_STRING.match(binary.read(string, _LONGEST_NAME))
            if match and (function := binary.function_around(site)):
                mentions[function].add(match[1].decode())
    return mentions


def _references(binary: Binary) -> Iterator[tuple[Addresses, Addresses]]:
    """Instructions that take an address, with that address. Bytes that only look so do no harm."""
    for start, size in code_pieces(binary):
        # Three bytes of opcode, a ModRM byte that means rip-relative, and a displacement.
        code = np.frombuffer(binary.read(start - 3, size + 7), np.uint8)
        at = np.flatnonzero(code[3:-4] & 0xC7 == 0x05) + 3
        sites = start - 3 + at
        targets = sites + 5 + _words(code, at + 1)
        is_lea = (code[at - 2] & 0xFB == 0x48) & (code[at - 1] == 0x8D)
        yield sites[is_lea], targets[is_lea]
        # Before 12.8 the name is mostly reached through a pointer, with `movq xmm, [rip + n]`.
        is_movq = (code[at - 2] == 0x0F) & (code[at - 1] == 0x7E)
        pointers = [binary.pointer(each) for each in targets[is_movq].tolist()]
        yield sites[is_movq], np.array(pointers, np.uint64).astype(np.int64)


def code_pieces(binary: Binary) -> Iterator[tuple[int, int]]:
    """An executable segment may also hold a gigabyte of fatbins, after the last function."""
    if not binary.starts:
        return
    last = binary.starts[-1] + binary.size(binary.starts[-1])
    for segment in binary.segments:
        if segment.is_code:
            end = min(segment.address + segment.size, last)
            for start in range(max(segment.address + 3, binary.starts[0]), end, _SCAN_BYTES):
                yield start, min(_SCAN_BYTES, end - start)


def _start_like_names(binary: Binary, addresses: Addresses) -> Addresses:
    """The indexes of the addresses that are worth a closer look."""
    offsets = np.zeros_like(addresses)
    for segment in binary.segments:
        inside = (addresses >= segment.address) & (addresses <= segment.address + segment.size - 4)
        offsets[inside] = addresses[inside] - segment.address + segment.offset
    words = _words(np.frombuffer(binary.data, np.uint8), offsets)
    return np.flatnonzero(np.isin(words, np.frombuffer(b"cuda__cu", "<i4")))


def _words(data: NDArray[np.uint8], offsets: Addresses) -> Addresses:
    """The signed 32-bit numbers at unaligned offsets."""
    return np.asarray(data[offsets[:, None] + np.arange(4)].view("<i4")[:, 0], np.int64)
