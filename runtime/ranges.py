"""Hands out pieces of an address range."""

from bisect import bisect_left, insort


class Ranges:
    """The free part of some addresses. It serves the best fit, and merges what comes back.

    Pieces are as aligned as the sizes asked for. Not thread-safe.
    """

    def __init__(self) -> None:
        self._by_size: list[tuple[int, int]] = []
        self._end_of: dict[int, int] = {}
        self._start_of: dict[int, int] = {}

    def take(self, size: int) -> int:
        """The start of a piece, or 0 if none is free."""
        position = bisect_left(self._by_size, (size, 0))
        if position == len(self._by_size):
            return 0
        length, start = self._by_size[position]
        self._remove(start, start + length)
        if length > size:
            self._add(start + size, start + length)
        return start

    def give(self, start: int, size: int) -> None:
        end = start + size
        if (before := self._start_of.get(start)) is not None:
            self._remove(before, start)
            start = before
        if (after := self._end_of.get(end)) is not None:
            self._remove(end, after)
            end = after
        self._add(start, end)

    def _add(self, start: int, end: int) -> None:
        insort(self._by_size, (end - start, start))
        self._end_of[start] = end
        self._start_of[end] = start

    def _remove(self, start: int, end: int) -> None:
        del self._by_size[bisect_left(self._by_size, (end - start, start))]
        del self._end_of[start], self._start_of[end]
