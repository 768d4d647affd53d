"""The totals of a trace, by kernel."""

from collections import Counter
from collections.abc import Iterable

from runtime.observe.events import CALL, COPY, FILL, KERNEL, Event

_ROWS = 15
_NAME_WIDTH = 100


class Summary:
    def __init__(self) -> None:
        self._calls = 0
        self._counts: Counter[str] = Counter()
        self._microseconds: dict[str, float] = {}

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self._calls += event.get("cat") == CALL
            if event.get("cat") in (KERNEL, COPY, FILL):
                name = event["name"] if event["cat"] == KERNEL else f"[{event['cat']}]"
                self._counts[name] += 1
                self._microseconds[name] = self._microseconds.get(name, 0) + event["dur"]

    def describe(self, path: str) -> str:
        lines = [f"traced {self._calls} calls to {path}"]
        longest = sorted(self._microseconds.items(), key=lambda item: -item[1])
        if longest:
            lines.append(f"{'count':>9} {'total ms':>11} {'mean us':>11}  kernel")
        for name, total in longest[:_ROWS]:
            count = self._counts[name]
            shown = name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 3] + "..."
            lines.append(f"{count:9} {total / 1000:11.3f} {total / count:11.1f}  {shown}")
        if len(longest) > _ROWS:
            lines.append(f"{'':35}and {len(longest) - _ROWS} more")
        return "\n".join(lines)
