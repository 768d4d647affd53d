"""Errors and versions."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.error_names import error_description, error_name
from runtime.api.parameters import Out, Pointer, Ref, lasting_text
from runtime.api.table import DRIVER_VERSION
from runtime.native import i32
from runtime.status import require

_UNRECOGNIZED = "unrecognized error code"


@api
def cudaGetLastError(caller: Caller) -> i32:
    record = caller.thread.record
    error, record.last_error = record.last_error, 0
    return error


@api
def cudaPeekAtLastError(caller: Caller) -> i32:
    return caller.thread.record.last_error


@api
def cudaGetErrorName(error: i32) -> Pointer:
    return lasting_text(error_name(error, driver=False) or _UNRECOGNIZED)


@api
def cudaGetErrorString(error: i32) -> Pointer:
    return lasting_text(error_description(error, driver=False) or _UNRECOGNIZED)


@api
def cuGetErrorName(error: i32, name: Ref[Pointer]) -> None:
    _give(name, error_name(error, driver=True))


@api
def cuGetErrorString(error: i32, description: Ref[Pointer]) -> None:
    _give(description, error_description(error, driver=True))


@api
@also("cuDriverGetVersion")
def cudaDriverGetVersion() -> Out[i32]:
    return DRIVER_VERSION


@api
def cudaRuntimeGetVersion(caller: Caller) -> Out[i32]:
    return caller.export.release


def _give(target: Ref[Pointer], text: str | None) -> None:
    target.set(lasting_text(text) if text else 0)
    require(text)
