"""`--trace`: writes every event as it comes, so that a crash loses none, and sums up at exit."""

import os

from fatbin.container import printable
from runtime import interpreter
from runtime.messages import say
from runtime.observe.events import Event
from runtime.observe.recorder import RECORDER
from runtime.observe.summary import Summary
from runtime.observe.trace_file import TraceFile


class Tracing:
    def __init__(self, path: str) -> None:
        self._path = path
        self._summary: Summary | None = None
        try:
            self._file = TraceFile(path)
        except OSError as error:
            self._give_up(error)
            return
        RECORDER.add_sink(self._take)
        os.register_at_fork(after_in_child=self._forget_parent)
        interpreter.at_exit(self._sum_up)

    def _take(self, events: list[Event]) -> None:
        self._summary = self._summary or Summary()
        self._summary.add(events)
        try:
            self._file.add(events)
        except OSError as error:
            RECORDER.remove_sink(self._take)
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        say(f"cannot write the trace to {printable(self._path)}: {error.strerror}")

    def _forget_parent(self) -> None:
        self._summary = None

    def _sum_up(self) -> None:
        if self._summary:
            RECORDER.flush()
            say(self._summary.describe(printable(self._path)))
