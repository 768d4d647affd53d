"""A context: the owner of streams, memory and modules, and what a kernel's fault ruins."""

from __future__ import annotations

from _thread import RLock
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING, ClassVar, Protocol

from runtime.backends.attributes import Attribute
from runtime.backends.commands import Dim3
from runtime.core.handles import Handled
from runtime.core.ordering import finish_context
from runtime.core.records import ContextRecord, Tag
from runtime.core.slabs import Slabs
from runtime.core.streams import Stream, Streams
from runtime.kernel_record import MAX_LOCAL_BYTES
from runtime.libc import round_up
from runtime.native import address
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.capture import Capture
    from runtime.core.devices import Device


class Limit(IntEnum):
    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4
    MAX_L2_FETCH_GRANULARITY = 5
    PERSISTING_L2_CACHE_SIZE = 6


_DEFAULT_LIMITS = {
    Limit.STACK_SIZE: 1024,
    Limit.PRINTF_FIFO_SIZE: 1 << 20,
    Limit.MALLOC_HEAP_SIZE: 8 << 20,
    Limit.DEV_RUNTIME_SYNC_DEPTH: 2,
    Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT: 2048,
    Limit.MAX_L2_FETCH_GRANULARITY: 64,
    Limit.PERSISTING_L2_CACHE_SIZE: 0,
}
_BLOCK_LIMITS = Attribute.MAX_BLOCK_DIM_X, Attribute.MAX_BLOCK_DIM_Y, Attribute.MAX_BLOCK_DIM_Z
_GRID_LIMITS = Attribute.MAX_GRID_DIM_X, Attribute.MAX_GRID_DIM_Y, Attribute.MAX_GRID_DIM_Z
_identities = count(1)


class Possession(Protocol):
    def destroy(self) -> None: ...


class Context(Handled):
    """A device's primary context keeps its handle for good, and is active only while in use."""

    invalid = Status.INVALID_CONTEXT
    ever: ClassVar[dict[int, Context]] = {}
    """By handle. One that has been destroyed may still be some thread's current context."""

    def __init__(self, device: Device, primary: bool = False) -> None:
        super().__init__()
        self.device = device
        self.primary = primary
        self.users = 0
        """How often it has been retained, if it is primary."""
        self.attachments = 0
        self.active = False
        self.error: int = Status.SUCCESS
        """The sticky error. It is set when the host learns of a fault, not when that happens."""
        self.lock = RLock()
        self.possessions: dict[Possession, None] = {}
        self.captures: set[Capture] = set()
        self.record = ContextRecord.at(self.handle)
        self.record.ordinal = device.ordinal
        self.record.max_grid = Dim3(*(device.attributes[limit] for limit in _GRID_LIMITS))
        self.record.max_block = Dim3(*(device.attributes[limit] for limit in _BLOCK_LIMITS))
        self.record.tag = Tag.CONTEXT
        Context.ever[self.handle] = self

    def activate(self) -> None:
        with self.lock:
            if self.active:
                return
            self.backend = self.device.backend
            self.session = self.backend.open_session()
            self.record.operations = self.backend.operations
            self.record.report = address(self.session.report)
            self.identity = next(_identities)
            self.limits = dict(_DEFAULT_LIMITS)
            self.session.resize_heap(self.limits[Limit.MALLOC_HEAP_SIZE])
            self.session.resize_stack(self.limits[Limit.STACK_SIZE])
            self.cache_preference = 0
            self.peers: set[Context] = set()
            self.slabs = Slabs(self)
            self.streams = Streams(self)
            self.legacy = Stream(self, blocking=False)
            self.record.legacy = self.legacy.handle
            self.loader = Stream(self, blocking=False)
            """For a module's initial values, which must not wait for the application's work."""
            self.active = True
            self.review()

    def reset(self) -> None:
        """Let the work that was submitted end, and destroy all that the context holds."""
        if not self.active:
            return
        self.wait_until_idle()
        with self.lock:
            self.slabs.reclaim(wait=True)
            self.active, self.error = False, Status.SUCCESS
            self.captures.clear()
            self.review()
            self.session.collect()
            while self.possessions:
                next(reversed(self.possessions)).destroy()
            self.record.spare_events[False] = self.record.spare_events[True] = 0
            self.streams.close()
            self.session.close()

    def retain(self) -> None:
        with self.lock:
            self.activate()
            self.users += 1

    def release(self) -> None:
        require(self.users, Status.INVALID_CONTEXT)
        self.users -= 1
        if not self.users:
            self.reset()

    def destroy(self) -> None:
        require(not self.primary, Status.INVALID_CONTEXT)
        self.withdraw()  # Its slot is never used again: other threads may have it current.
        self.record.tag = 0
        self.reset()
        self.device.contexts.discard(self)

    def review(self) -> None:
        """Tell native code whether it may go on serving calls."""
        self.record.direct = self.active and not self.error and not self.captures

    def check(self) -> None:
        if self.error:
            raise CudaError(self.error)

    def fail(self, status: int) -> None:
        self.error = status
        self.review()

    def refuse_captures(self) -> None:
        """For a call that concerns all of its streams."""
        errors = [capture.invalidate(Status.CAPTURE_UNSUPPORTED) for capture in list(self.captures)]
        if errors:
            raise errors[0]

    def settle(self) -> None:
        """Take note of what finished work has left: its output, and its fault."""
        report = self.session.report
        if report.pending:
            self.session.collect()
        if report.fault:
            self.fail(report.fault)
            raise CudaError(report.fault)

    def synchronize(self) -> None:
        finish_context(self.record, True)
        self.settle()

    def wait_until_idle(self) -> None:
        finish_context(self.record, True)

    def is_idle(self) -> bool:
        return finish_context(self.record, False)

    def enable_peer(self, peer: Context) -> None:
        require(self.device.can_reach(peer.device), Status.PEER_ACCESS_UNSUPPORTED)
        require(peer not in self.peers, Status.PEER_ACCESS_ALREADY_ENABLED)
        self.backend.admit(peer.device.backend)
        self.peers.add(peer)

    def disable_peer(self, peer: Context) -> None:
        require(peer in self.peers, Status.PEER_ACCESS_NOT_ENABLED)
        self.peers.remove(peer)

    def set_limit(self, limit: Limit, value: int) -> None:
        if limit is Limit.MALLOC_HEAP_SIZE:
            self.session.resize_heap(value)
        elif limit is Limit.STACK_SIZE:
            require(value <= MAX_LOCAL_BYTES)
            self.session.resize_stack(value := round_up(value, 16))
        self.limits[limit] = value
