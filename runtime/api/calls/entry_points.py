"""Looking driver functions up by name."""

from __future__ import annotations

from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.declare import api
from runtime.api.parameters import OptionalRef, Pointer, Ref
from runtime.api.table import DRIVER_VERSION, driver_variant
from runtime.native import i32, u32, u64
from runtime.status import Status, require

_LEGACY, _PER_THREAD = 1, 2


class Stubs:
    """Where the gate has the entry stub of each slot."""

    start = step = 0


class Lookup(IntEnum):
    FOUND = 0
    UNKNOWN_SYMBOL = 1
    VERSION_TOO_OLD = 2


@api
def cuGetProcAddress(symbol: str, function: Ref[Pointer], version: i32, flags: u64) -> None:
    require(_look_up(symbol, function, version, flags) is Lookup.FOUND, Status.NOT_FOUND)


@api
def cuGetProcAddress_v2(
    symbol: str, function: Ref[Pointer], version: i32, flags: u64, outcome: OptionalRef[Lookup]
) -> None:
    outcome.set(_look_up(symbol, function, version, flags))


@api
def cudaGetDriverEntryPointByVersion(
    caller: Caller,
    symbol: str,
    function: Ref[Pointer],
    version: u32,
    flags: u64,
    outcome: OptionalRef[Lookup],
) -> None:
    outcome.set(_look_up_for_runtime(caller, symbol, function, version, flags))


@api
def cudaGetDriverEntryPoint(
    caller: Caller, symbol: str, function: Ref[Pointer], flags: u64
) -> None:
    _look_up_for_runtime(caller, symbol, function, caller.export.release, flags)


@api
def cudaGetDriverEntryPoint_v2(
    caller: Caller, symbol: str, function: Ref[Pointer], flags: u64, outcome: OptionalRef[Lookup]
) -> None:
    outcome.set(_look_up_for_runtime(caller, symbol, function, caller.export.release, flags))


def _look_up_for_runtime(
    caller: Caller, symbol: str, function: Ref[Pointer], version: int, flags: int
) -> Lookup:
    caller.system()  # The program may call the function without a `cuInit` of its own.
    default = _PER_THREAD if caller.export.per_thread else _LEGACY
    return _look_up(symbol, function, version, flags or default)


def _look_up(symbol: str, function: Ref[Pointer], version: int, flags: int) -> Lookup:
    require(flags <= _PER_THREAD and version <= DRIVER_VERSION)
    export = driver_variant(symbol, version, flags == _PER_THREAD)
    function.set(Stubs.start + export.slot * Stubs.step if export else 0)
    if export:
        return Lookup.FOUND
    known = driver_variant(symbol, DRIVER_VERSION, False)
    return Lookup.VERSION_TOO_OLD if known else Lookup.UNKNOWN_SYMBOL
