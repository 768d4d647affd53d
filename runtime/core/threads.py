"""An application thread's current context and default streams."""

from runtime.backends.host_calls import makes_host_calls
from runtime.core.contexts import Context
from runtime.core.streams import Stream
from runtime.core.thread_record import ThreadRecord
from runtime.native import address
from runtime.status import Status, require


class Thread:
    def __init__(self, record: ThreadRecord) -> None:
        self.record = record
        self.context: Context | None = None
        self.capture_mode = 0
        self._below: list[Context] = []
        self._streams: dict[Context, Stream] = {}
        self._makes_host_calls = makes_host_calls()
        record.known_to_python = True

    def require_own(self) -> None:
        """A back end's thread, in a host function, may use no context: it would wait for itself."""
        require(not self._makes_host_calls, Status.NOT_PERMITTED)

    def bind(self, context: Context | None) -> None:
        """Replace the top of the stack of contexts. None removes it."""
        self.require_own()
        self.context = context or (self._below.pop() if self._below else None)
        self.record.context = self.context.handle if self.context else 0

    def push(self, context: Context) -> None:
        if self.context:
            self._below.append(self.context)
        self.bind(context)

    def pop(self) -> Context | None:
        popped = self.context
        require(popped, Status.INVALID_CONTEXT)
        self.bind(None)
        return popped

    def own_stream(self, context: Context) -> Stream:
        stream = self._streams.get(context)
        if stream is None or not stream.alive:
            stream = self._streams[context] = Stream(context)
            stream.record.thread = address(self.record)
        self.record.own_stream = stream.handle
        return stream

    def exit(self) -> None:
        for stream in self._streams.values():
            if stream.alive:
                stream.destroy()
