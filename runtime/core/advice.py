"""What the application has said about the pages of managed memory. It can only be read back."""

from collections.abc import Hashable

from runtime.libc import PAGE, round_up


class Advice:
    def __init__(self) -> None:
        self._runs: dict[Hashable, list[tuple[int, int, object]]] = {}
        """For each topic, starts, ends and values that do not overlap."""

    def give(self, topic: Hashable, start: int, size: int, value: object) -> None:
        """None takes it back."""
        start, end = start & -PAGE, round_up(start + size, PAGE)
        runs = [(start, end, value)]
        for low, high, earlier in self._runs.get(topic, ()):
            runs += (low, min(high, start), earlier), (max(low, end), high, earlier)
        self._runs[topic] = [run for run in runs if run[0] < run[1] and run[2] is not None]

    def common(self, topic: Hashable, start: int, size: int) -> object:
        """The value that all of those bytes have, or None."""
        end, covered, values = start + size, 0, set()
        for low, high, value in self._runs.get(topic, ()):
            if low < end and start < high:
                covered += min(high, end) - max(low, start)
                values.add(value)
        return values.pop() if covered == size and len(values) == 1 else None
