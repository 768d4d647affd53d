"""Describes NVIDIA's driver functions to `hooks/watch_driver.js`, from the runtime's own tables."""

import ctypes
import re
from typing import NamedTuple

from runtime.api.calls import IMPLEMENTATIONS
from runtime.api.parameters import ADDRESS, BY_VALUE, OUT
from runtime.api.signature import Parameter, parameters_of
from runtime.api.table import CUDA, Export, exports


class _Work(NamedTuple):
    """What a call puts on a stream. Numbers are the positions of its arguments."""

    category: str
    stream: int | None = None
    kernel: int | None = None
    amount: tuple[int, int] | None = None
    """The position of a count, and the bytes in each."""
    streamField: int = 0
    """If not 0, the stream is at this offset in the structure that the argument points to."""


_WORK = {
    "cuLaunchKernel": _Work("kernel", stream=8, kernel=0),
    "cuLaunchCooperativeKernel": _Work("kernel", stream=8, kernel=0),
    "cuLaunchKernelEx": _Work("kernel", stream=0, kernel=1, streamField=32),
    "cuGraphLaunch": _Work("kernel", stream=1),
    "cuMemcpyPeer": _Work("copy", amount=(4, 1)),
    "cuMemcpyPeerAsync": _Work("copy", stream=5, amount=(4, 1)),
}
for _suffix, _is_async in (("", False), ("Async", True)):
    for _name in ("", "HtoD", "DtoH", "DtoD"):
        _WORK[f"cuMemcpy{_name}{_suffix}"] = _Work("copy", 3 if _is_async else None, amount=(2, 1))
    for _name in ("2D", "3D"):
        _WORK[f"cuMemcpy{_name}{_suffix}"] = _Work("copy", 1 if _is_async else None)
    for _bits in (8, 16, 32):
        _fill = _Work("fill", 3 if _is_async else None, amount=(2, _bits // 8))
        _WORK[f"cuMemsetD{_bits}{_suffix}"] = _fill
        _WORK[f"cuMemsetD2D{_bits}{_suffix}"] = _Work("fill", 5 if _is_async else None)

_LOADS_DATA = re.compile("cuModuleLoad(Data|DataEx|FatBinary)|cuLibraryLoadData")
_LOADS_FILE = ("cuModuleLoad", "cuLibraryLoadFromFile")
_ENDS_CONTEXT = ("cuCtxDestroy", "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxReset")
_ENDS_MODULE = ("cuModuleUnload", "cuLibraryUnload", *_ENDS_CONTEXT)
_IMAGE_POSITION = 1


def describe_calls() -> list[dict[str, object]]:
    """Plain symbols come first, and so name the functions that have several."""
    in_order = sorted(exports(CUDA).values(), key=lambda export: export.per_thread)
    return [_describe(export) for export in in_order]


def _describe(export: Export) -> dict[str, object]:
    family, function = export.family, IMPLEMENTATIONS.get(export.meaning)
    loads = family in _LOADS_FILE or _LOADS_DATA.fullmatch(family)
    declared = parameters_of(function) if function else []
    return {
        "symbol": export.symbol,
        "family": family,
        # Per-thread streams came with 7.0, whatever the age of the function.
        "since": max(export.since, 7000) if export.per_thread else export.since,
        "perThread": export.per_thread,
        "parameters": [_parameter(each) for each in declared if _is_word(each)],
        "work": _WORK[family]._asdict() if family in _WORK else None,
        "image": _IMAGE_POSITION if loads else None,
        "imageIsPath": family in _LOADS_FILE,
        "endsContext": family in _ENDS_CONTEXT,
        "endsModule": family in _ENDS_MODULE,
    }


def _is_word(parameter: Parameter) -> bool:
    return not parameter.is_implied and BY_VALUE not in parameter.marks


def _parameter(parameter: Parameter) -> tuple[str, str, int, int]:
    """Its name, how to show it, its position, and for an output its size."""
    is_output = OUT in parameter.marks
    is_number = parameter.kind is int or parameter.word is ctypes.c_int32
    is_number &= ADDRESS not in parameter.marks and (is_output or not parameter.is_indirect)
    code = parameter.word._type_ if is_number and parameter.word._type_ in "iIL" else "P"
    size = ctypes.sizeof(parameter.word) if is_output else 0
    return parameter.name, code, parameter.offset // 8, size if size in (4, 8) else 0
