"""Finds the CUDA functions that a program or a library defines."""

import re
from typing import NamedTuple

from interceptor.errors import UnknownCudart
from interceptor.locate import stripped
from interceptor.locate.binary import Binary
from runtime.api.table import CUDA, CUDART, exports

_SUPPORTED_VERSIONS = range(11000, 14000)
_ONLY_IN_CUDART = b"CUDA driver version is insufficient for CUDA runtime version"
_LONGEST_GETTER = 4096
_STORED_VERSION = re.compile(r"dword ptr \[\w+\], (0x[0-9a-f]{4})")


class Library(NamedTuple):
    kind: str
    """`CUDART` or `CUDA`, as the API table names them."""
    version: int
    """As in 12090. A driver's is not looked for, and is 0."""
    functions: dict[str, int]
    """Each function's address, as the file has it."""


def locate(path: str) -> Library | None:
    """The cudart, static or shared, or the driver that is in a file, if any."""
    return find_library(Binary(path))


def find_library(binary: Binary) -> Library | None:
    try:
        return _find_library(binary)
    except UnknownCudart:
        raise
    except Exception as error:  # The loader reads few of a file's tables, and accepts the rest.
        raise UnknownCudart(binary.path, "its unwind or symbol tables are corrupt") from error


def _find_library(binary: Binary) -> Library | None:
    if binary.soname == "libcuda.so.1":
        return Library(CUDA, 0, binary.functions(".dynsym", rb"cu[A-Z]\w+"))
    try:
        functions = _from_symbols(binary) or stripped.find_functions(binary)
        version = _version(binary, functions)
    except stripped.Mismatch as mismatch:
        if binary.contains(_ONLY_IN_CUDART):
            raise UnknownCudart(binary.path, str(mismatch)) from None
        return None
    if version not in _SUPPORTED_VERSIONS:
        release = f"{version // 1000}.{version % 1000 // 10}"
        raise UnknownCudart(binary.path, f"its version, {release}, is not supported")
    # A program is free to call a function of its own `cudaSomething`.
    known, prologue = exports(CUDART, version), binary.first_callee(functions["cudaMalloc"])
    return Library(
        CUDART,
        version,
        {
            name: address
            for name, address in functions.items()
            if name in known or binary.first_callee(address) == prologue
        },
    )


def _from_symbols(binary: Binary) -> dict[str, int]:
    if binary.soname.startswith("libcudart"):
        return binary.functions(".dynsym", stripped.NAME)
    # The functions that a program calls are local symbols, so `strip -x` removes just those.
    if not binary.functions(".symtab", rb"(?:libcudart_static_|__cudart)[0-9a-f]+"):
        return {}
    return binary.functions(".symtab", stripped.NAME)


def _version(binary: Binary, functions: dict[str, int]) -> int:
    """The one constant that `cudaRuntimeGetVersion`, or a function that it calls, stores."""
    if not {"cudaRuntimeGetVersion", "cudaMalloc"} <= functions.keys():
        raise stripped.Mismatch("it lacks functions that every cudart has")
    getter = functions["cudaRuntimeGetVersion"]
    if binary.size(getter) > _LONGEST_GETTER:
        raise stripped.Mismatch("it does not state its version where others do")
    stored = {
        int(match[1], 16)
        for function in {getter, *binary.callees(getter)}
        for instruction in binary.instructions(
            function, min(binary.size(function), _LONGEST_GETTER)
        )
        if instruction.mnemonic == "mov"
        and (match := _STORED_VERSION.fullmatch(instruction.operands))
    }
    if len(stored) != 1:
        raise stripped.Mismatch("it does not state its version where others do")
    return stored.pop()
