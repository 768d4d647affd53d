"""What a context's kernels get from `malloc`."""

from _thread import allocate_lock

from runtime import libc
from runtime.backends.cpu.arena import Arena
from runtime.backends.cpu.watched_arena import WatchedArena
from runtime.ranges import Ranges
from runtime.status import require

_ALIGNMENT = 16


class Heap:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._lock = allocate_lock()
        self._size = self._start = 0
        self._unused = Ranges()
        self._pieces: dict[int, tuple[int, int]] = {}
        """The start and the size of what each pointer has taken of the heap."""

    def resize(self, size: int) -> None:
        require(not self._start or size == self._size)
        self._size = size

    def allocate(self, size: int) -> int:
        if not 0 <= size <= self._size:
            return 0
        taken = libc.round_up(size or 1, _ALIGNMENT)
        with self._lock:
            if not self._start:
                self._start = self._arena.allocate(self._size)
                self._unused.give(self._start, self._size)
            pointer = start = self._unused.take(taken)
            if start and isinstance(self._arena, WatchedArena):  # There the heap only keeps count.
                pointer = self._arena.allocate(size)
            if start:
                self._pieces[pointer] = start, taken
            return pointer

    def free(self, pointer: int) -> None:
        with self._lock:
            if piece := self._pieces.pop(pointer, None):
                self._unused.give(*piece)
                if pointer != piece[0]:
                    self._arena.free(pointer)

    def close(self) -> None:
        for pointer in list(self._pieces):
            self.free(pointer)
        if self._start:
            self._arena.free(self._start)
