"""Sums up the reports of a watched process, and shows them as `top` would."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache

from fatbin.names import demangle
from interceptor.attach.messages import Report
from runtime.observe.events import CALL, COPY, FILL, KERNEL
from zluda import terminal
from zluda.terminal import count, size

_COLUMNS = [">count", ">per second", ">total", ">mean", ">longest", ">busy", "kernel or transfer"]
_LISTED_CALLS = 4

readable = cache(demangle)


@dataclass
class _Times:
    """In microseconds."""

    count: int = 0
    total: float = 0
    longest: float = 0


class Activity:
    def __init__(self) -> None:
        self.dropped = 0
        self._started = time.monotonic()
        self._work: defaultdict[str, _Times] = defaultdict(_Times)
        self._calls: Counter[str] = Counter()
        self._memory: dict[str, int] | None = None
        self._mark = self._started
        self._at_mark: dict[str, _Times] = {}

    def add(self, report: Report) -> None:
        self._memory = report.memory or self._memory
        self.dropped += report.dropped
        for event in report.events:
            if event.get("cat") == CALL:
                self._calls[event["name"]] += 1
            elif event.get("cat") in (KERNEL, COPY, FILL):
                times = self._work[event["name"]]
                times.count += 1
                times.total += event["dur"]
                times.longest = max(times.longest, event["dur"])

    def show_recent(self, lines: int) -> None:
        """The rates are those since the last time."""
        self._show(self._mark, self._at_mark, lines)
        self._mark = time.monotonic()
        self._at_mark = {name: replace(times) for name, times in self._work.items()}

    def show_all(self) -> None:
        self._show(self._started, {}, None)

    def _show(self, since: float, before: dict[str, _Times], lines: int | None) -> None:
        now = time.monotonic()
        facts = [f"{now - self._started:.1f} s", count(self._calls.total(), "call")]
        if memory := self._memory:
            facts.append(f"device memory {size(memory['used'])} of {size(memory['total'])}")
        terminal.say(", ".join(facts))
        if commonest := self._calls.most_common(_LISTED_CALLS):
            terminal.say(f"most calls: {', '.join(f'{name} {n:,}' for name, n in commonest)}")
        rows = [
            _row(name, times, before.get(name, _Times()), now - since)
            for name, times in sorted(self._work.items(), key=lambda item: -item[1].total)[:lines]
        ]
        if rows:
            terminal.say()
            terminal.table(_COLUMNS, rows)


def _row(name: str, times: _Times, before: _Times, seconds: float) -> tuple[str, ...]:
    return (
        f"{times.count:,}",
        f"{(times.count - before.count) / seconds:,.1f}",
        _duration(times.total),
        _duration(times.total / times.count),
        _duration(times.longest),
        f"{(times.total - before.total) / 1e6 / seconds:.0%}",
        readable(name),
    )


def _duration(microseconds: float) -> str:
    for unit, scale in (("s", 1e6), ("ms", 1e3)):
        if microseconds >= scale:
            return f"{microseconds / scale:.2f} {unit}"
    return f"{microseconds:.1f} us"
