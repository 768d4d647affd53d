"""What a call means by the current context and the default stream. Here the two APIs differ."""

from runtime.api.table import CUDA, EXPORTS
from runtime.core import registration
from runtime.core.capture import refuse_if_capturing
from runtime.core.contexts import Context
from runtime.core.devices import SYSTEM, Device, System
from runtime.core.functions import Function
from runtime.core.libraries import Kernel
from runtime.core.records import LEGACY_STREAM, PER_THREAD_STREAM
from runtime.core.streams import Stream
from runtime.core.thread_record import ThreadRecord
from runtime.core.threads import Thread
from runtime.status import CudaError, Status, require


class Caller:
    """An application thread, and the call that it is making."""

    def __init__(self, record: int) -> None:
        self.thread = Thread(ThreadRecord.at(record))
        self.export = EXPORTS[0]
        self.frame = 0

    @property
    def is_driver(self) -> bool:
        return self.export.library == CUDA

    def system(self) -> System:
        """The runtime API starts by itself; the driver API needs `cuInit`."""
        if not SYSTEM.devices:
            require(not self.is_driver, Status.NOT_INITIALIZED)
            initialize()
        return SYSTEM

    def device(self) -> Device:
        context, system = self.thread.context, self.system()
        require(context or not self.is_driver, Status.INVALID_CONTEXT)
        return context.device if context else system.device(self.thread.record.first_ordinal)

    def context(self) -> Context:
        context = self.thread.context
        if context is None or not context.active:
            context = self._revive(context or self.device().primary)
        if context.error:
            raise CudaError(context.error)
        return context

    def check(self, context: Context) -> None:
        """For the context of a handle, which need not be the current one."""
        self.thread.require_own()
        context.check()

    def outside_capture(self, context: Context | None = None) -> Context:
        """For a call that takes effect now, which a replay of a graph would therefore miss."""
        context = context or self.context()
        if context.captures:
            refuse_if_capturing(context, self.thread)
        return context

    def use(self, device: Device) -> None:
        """Make the device's primary context current."""
        self.thread.bind(self.start(device))

    def start(self, device: Device) -> Context:
        """The device's primary context, in use by the runtime API."""
        context = device.primary
        with context.lock:
            if device.record.used_by_runtime:
                context.activate()
            else:
                context.retain()
                device.record.used_by_runtime = True
        return context

    def stream(self, handle: int = 0) -> Stream:
        if handle > PER_THREAD_STREAM:
            stream = Stream.of(handle)
            self.check(stream.context)
            if self.thread.context is None and not self.is_driver:
                self.context()
            return stream
        context = self.context()
        if handle == LEGACY_STREAM or not (handle or self.export.per_thread):
            return context.legacy
        return self.thread.own_stream(context)

    def function(self, handle: int) -> Function:
        """Takes a function's handle, a kernel's, or the address of a host stub."""
        if kernel := Kernel.find(handle):
            return kernel.function(self.context())
        require(handle or self.is_driver, Status.INVALID_FUNCTION)
        function = Function.of(handle)
        self.check(function.context)
        return function

    def _revive(self, context: Context) -> Context:
        require(not SYSTEM.forked, Status.NOT_INITIALIZED)
        if context.primary and not self.is_driver:
            self.use(context.device)
        else:
            require(context.users, Status.CONTEXT_IS_DESTROYED)
            context.activate()
        return context


def initialize() -> None:
    SYSTEM.initialize(registration.lowest_targets)
