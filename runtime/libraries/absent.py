"""The libraries that only load. They tell their versions and describe their one error, so that a
framework can be imported and can say what went wrong. Every other call is refused by name."""

from __future__ import annotations

from typing import NoReturn

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer, Ref, lasting_text, write_text
from runtime.libraries.catalog import LIBRARIES
from runtime.messages import say_once
from runtime.native import i32, u64
from runtime.status import CudaError, Status, require

_MINOR = 99
"""A framework refuses a library that is older than the one it was built with."""


@api
def cudnnGetVersion(caller: Caller) -> u64:
    return 10000 * caller.export.major + 100 * _MINOR


@api
def cudnnCreate() -> NoReturn:
    advice = "turn cuDNN off, as PyTorch's `torch.backends.cudnn.enabled = False` does"
    say_once(f"cudnnCreate is not implemented\n  help: {advice}")
    raise CudaError(Status.NOT_SUPPORTED)


@api
def ncclGetVersion(caller: Caller) -> Out[i32]:
    return cudnnGetVersion(caller)


@api
@also("cusolverGetVersion")
def cufftGetVersion(caller: Caller) -> Out[i32]:
    return 1000 * caller.export.major + 900


@api
@also("cufftGetProperty", "cusolverGetProperty", "cusparseGetProperty", "cudssGetProperty")
def cudnnGetProperty(caller: Caller, part: i32, value: Ref[i32]) -> None:
    require(0 <= part <= 2)
    value.set((caller.export.major, _MINOR, 0)[part])


@api
@also("cusparseGetErrorName", "cusparseGetErrorString", "ncclGetErrorString")
@also("cusparseLtGetErrorName", "cusparseLtGetErrorString")
def cudnnGetErrorString(caller: Caller, status: i32) -> Pointer:
    return lasting_text(_cause(caller) if status else "success")


@api
def ncclGetLastError(caller: Caller) -> Pointer:
    return lasting_text(_cause(caller))


@api
def cudnnGetLastErrorString(caller: Caller, text: Pointer, size: u64) -> None:
    if text:
        write_text(text, size, _cause(caller))


def _cause(caller: Caller) -> str:
    return f"zluda does not implement {LIBRARIES[caller.export.library].title}"
