"""An application thread's current context and default streams."""

from runtime.backends.host_calls import makes_host_calls
from runtime.core.contexts import Context
from runtime.core.streams import Stream
from runtime.core.thread_record import ThreadRecord, pop_context, push_context
from runtime.native import address
from runtime.status import Status, require


class Thread:
    def __init__(self, record: ThreadRecord) -> None:
        self.record = record
        self.capture_mode = 0
        self._streams: dict[Context, Stream] = {}
        record.known_to_python, record.may_bind = True, not makes_host_calls()

    @property
    def context(self) -> Context | None:
        return Context.ever.get(self.record.context)

    def require_own(self) -> None:
        """A back end's thread, in a host function, may use no context: it would wait for itself."""
        require(self.record.may_bind, Status.NOT_PERMITTED)

    def bind(self, context: Context | None) -> None:
        """Replace the top of the stack of contexts. None removes it."""
        self.require_own()
        if context:
            self.record.context = context.handle
        else:
            pop_context(self.record)

    def push(self, context: Context) -> None:
        self.require_own()
        push_context(self.record, context.handle)

    def pop(self) -> Context:
        require(self.record.context, Status.INVALID_CONTEXT)
        return Context.ever[pop_context(self.record)]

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
