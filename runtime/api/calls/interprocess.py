"""Handing memory, pools and events to other processes."""

from __future__ import annotations

import ctypes
import os

from runtime.api.caller import Caller
from runtime.api.calls.pools import FILE_DESCRIPTOR
from runtime.api.declare import also, api
from runtime.api.parameters import Current, Out, Pointer, Ref, Value
from runtime.api.structures import InterprocessHandle
from runtime.backends.contract import Memory
from runtime.core import ledger, memory, sharing
from runtime.core.events import Event
from runtime.core.pools import Pool
from runtime.core.shared_events import SharedEvent
from runtime.core.virtual_memory import Physical
from runtime.native import address, i32, sizeof, u32, u64
from runtime.shared_file import has_title
from runtime.status import CudaError, Status, require

_LAZY_PEER_ACCESS = 1
_POOL_TITLE = "zluda memory pool"


@api
@also("cuIpcGetMemHandle")
def cudaIpcGetMemHandle(_: Current, handle: InterprocessHandle, pointer: Pointer) -> None:
    found = memory.known(pointer)
    require(found.freeable and not found.pool)
    _write(handle, sharing.export(found))


@api
@also("cuIpcOpenMemHandle", "cuIpcOpenMemHandle_v2")
def cudaIpcOpenMemHandle(
    context: Current, handle: Value[InterprocessHandle], flags: u32
) -> Out[Pointer]:
    require(flags <= _LAZY_PEER_ACCESS)
    return sharing.open_handle(context, bytes(handle))


@api
@also("cuIpcCloseMemHandle")
def cudaIpcCloseMemHandle(_: Current, pointer: Pointer) -> None:
    found = memory.known(pointer)
    require(isinstance(found, sharing.Import) and not found.pool)
    found.context.synchronize()
    if not found.outlives_free():
        found.destroy()


@api
@also("cuIpcGetEventHandle")
def cudaIpcGetEventHandle(handle: InterprocessHandle, event: Event) -> None:
    if not isinstance(event, SharedEvent):
        raise CudaError(Status.INVALID_HANDLE)
    _write(handle, event.page.ticket)


@api
@also("cuIpcOpenEventHandle")
def cudaIpcOpenEventHandle(context: Current, handle: Value[InterprocessHandle]) -> Out[Event]:
    ticket = bytes(handle)[: ledger.TICKET.size]
    ledger.require_foreign(ticket)
    return SharedEvent(context, ticket)


@api
@also("cuMemPoolExportToShareableHandle")
def cudaMemPoolExportToShareableHandle(descriptor: Ref[i32], pool: Pool, kind: u32) -> None:
    """It only stands for the pool. Each allocation's own handle says where that is."""
    require(kind == FILE_DESCRIPTOR and pool.shareable)
    descriptor.set(os.memfd_create(_POOL_TITLE))


@api
@also("cuMemPoolImportFromShareableHandle")
def cudaMemPoolImportFromShareableHandle(
    caller: Caller, descriptor: Pointer, kind: u32
) -> Out[Pool]:
    require(kind == FILE_DESCRIPTOR and has_title(descriptor, _POOL_TITLE))
    pool = Pool(caller.device().pools, Memory.DEVICE)
    pool.imported, pool.record.tag = True, 0
    return pool


@api
@also("cuMemPoolExportPointer")
def cudaMemPoolExportPointer(handle: InterprocessHandle, pointer: Pointer) -> None:
    found = memory.known(pointer)
    require(Pool.of(found.pool).shareable)
    _write(handle, sharing.export(found))


@api
@also("cuMemPoolImportPointer")
def cudaMemPoolImportPointer(
    context: Current, pool: Pool, handle: InterprocessHandle
) -> Out[Pointer]:
    require(pool.imported)
    return sharing.open_handle(context, bytes(handle), pool.handle)


@api
def cuMemExportToShareableHandle(
    descriptor: Ref[i32], physical: Physical, kind: u32, flags: u64
) -> None:
    require(kind == FILE_DESCRIPTOR and physical.shareable and flags == 0)
    descriptor.set(physical.virtual.export(physical.backing))


@api
def cuMemImportFromShareableHandle(caller: Caller, descriptor: Pointer, kind: u32) -> Out[Physical]:
    require(kind == FILE_DESCRIPTOR)
    context = caller.thread.context
    device = context.device if context else caller.system().device(0)
    return Physical(device, *device.backend.virtual.adopt(descriptor), shareable=True)


def _write(handle: InterprocessHandle, data: bytes) -> None:
    size = sizeof(InterprocessHandle)
    ctypes.memmove(address(handle), data.ljust(size, b"\0"), size)
