"""A graph's work in the order of its launch: runs of commands, and the choices between them."""

from __future__ import annotations

import ctypes
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from runtime.core.events import Event
from runtime.core.graph_resources import Branching, Condition
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.core.ordering import finish_stream, replay
from runtime.core.records import EventState
from runtime.core.streams import Stream
from runtime.libc import round_up
from runtime.native import address
from runtime.status import require


class Run:
    """Commands in one piece of memory, which native code replays."""

    def __init__(self, steps: Iterable[Work]) -> None:
        self._steps = list(steps)
        commands = [step.command for step in self._steps if step.command]
        data = b"".join(
            ctypes.string_at(address(command), command.size).ljust(round_up(command.size, 64))
            for command in commands
        )
        self._commands = ctypes.create_string_buffer(data, len(data))
        self.start = ctypes.addressof(self._commands)
        self.end = self.start + len(data)
        marks = (step.subject for step in self._steps if step.kind is NodeKind.EVENT_RECORD)
        self.recorded = [event for event in marks if isinstance(event, Event)]

    def launch(self, stream: Stream) -> None:
        if Stream.observer or stream.context.captures:
            for step in self._steps:
                step.submit_to(stream)
        else:
            status = replay(stream.record, self.start, self.end)
            require(not status, status)
        for event in self.recorded:
            event.record.state = EventState.RECORDED


class Choice(NamedTuple):
    """A conditional node. The host makes the choice, so a launch waits until it can."""

    condition: Condition
    branching: Branching
    bodies: list[Schedule]

    def launch(self, stream: Stream) -> None:
        while finish_stream(stream.record, True) and not stream.context.session.report.fault:
            value = self.condition.value
            index = value if self.branching is Branching.SWITCH else int(value == 0)
            if index >= len(self.bodies):
                return
            for part in self.bodies[index]:
                part.launch(stream)
            if self.branching is not Branching.WHILE:
                return


Schedule = list[Run | Choice]


def schedule(steps: Iterable[Work], disabled: Container[Node]) -> Schedule:
    parts: Schedule = []
    for conditional, group in groupby(steps, lambda step: step.kind is NodeKind.CONDITIONAL):
        if conditional:
            parts += (_choice(step, disabled) for step in group)
        else:
            parts.append(Run(group))
    return parts


def steps_of(graph: Graph, disabled: Container[Node]) -> Iterator[Work]:
    """Branches run one after another, which CUDA allows. Each kernel still has every core."""
    for node in graph.in_order():
        work = node.work
        if work.kind is NodeKind.CONDITIONAL or (work.command and node not in disabled):
            require(work.subject is None or work.subject.alive)
            yield work
        else:
            for child in work.children:
                yield from steps_of(child, disabled)


def _choice(work: Work, disabled: Container[Node]) -> Choice:
    bodies = [schedule(steps_of(body, disabled), disabled) for body in work.children]
    condition, branching = work.details
    return Choice(condition, branching, bodies)
