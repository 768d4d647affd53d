"""Events: how the GPU wakes a thread of the application's that sleeps in the driver."""

import itertools
import time
from dataclasses import dataclass

from tests.emulation.kfd.ioctls import Layout

_MEMORY_EVENT = 8
_SLOTS = 4096
_WAITED = Layout("Q:age Q:unused Q:address I:gpu I:error Q:extension I:event I:padding")
_NOT_PRESENT = 1


@dataclass
class _Event:
    kind: int
    age: int = 1
    """Rises each time that it is set. A waiter says which age it has seen."""
    fault: tuple[int, int] | None = None


class Events:
    """Its public methods, but for the last two, are ioctls."""

    def __init__(self, process):
        self._process = process
        self._events = {}

    def create_event(self, arguments):
        number = next(each for each in itertools.count(1) if each not in self._events)
        if number >= _SLOTS:
            raise MemoryError
        self._events[number] = _Event(arguments.kind)
        arguments.event = arguments.slot = arguments.trigger = number
        arguments.page = 1 << 63

    def destroy_event(self, arguments):
        del self._events[arguments.event]

    def set_event(self, arguments):
        self.interrupt(arguments.event)

    def reset_event(self, arguments):
        """Waiters go by age, so there is nothing to clear."""

    def wait_events(self, arguments):
        deadline = time.monotonic() + arguments.milliseconds / 1000
        places = [arguments.events + index * _WAITED.size for index in range(arguments.count)]
        waits = [_WAITED.read(self._process, place) for place in places]
        events = [self._events[wait.event] for wait in waits]
        enough = all if arguments.for_all else any
        while not enough(map(_has_happened, events, waits)):
            if time.monotonic() >= deadline:
                arguments.timed_out = 1
                return
            yield
        arguments.timed_out = 0
        for place, wait, event in zip(places, waits, events, strict=True):
            if event.fault:
                wait.age, (wait.gpu, wait.address) = _NOT_PRESENT, event.fault
            elif event.kind != _MEMORY_EVENT:
                wait.age = event.age
            _WAITED.write(self._process, place, wait)

    def interrupt(self, number):
        if number in self._events:
            self._events[number].age += 1

    def report_fault(self, gpu, address):
        for event in self._events.values():
            if event.kind == _MEMORY_EVENT:
                event.fault = gpu, address


def _has_happened(event, wait):
    return event.fault or event.age > max(wait.age, 1)
