"""Every function that libcudart and libcuda export, implemented or not, in the order of its slot.

The two lists have a line for each function: its symbol, then any of

- `12.0..13.0`: the releases that export it with this meaning. The end is exclusive, and either
  end may be left out. A function whose behaviour changed has a line for each range.
- `ptds` or `ptsz`: it has a twin with this suffix, whose stream 0 is the calling thread's own.
- `=name`: what it means in those releases, where CUDA gave an old symbol a new signature.
"""

from collections.abc import Iterator
from typing import NamedTuple

from runtime.api.table import cuda, cudart

CUDART = "cudart"
CUDA = "cuda"
DRIVER_VERSION = 13050
"""The newest release that the table describes, which is the driver version that programs see."""


class Export(NamedTuple):
    slot: int
    symbol: str
    library: str
    since: int
    until: int
    meaning: str
    """The name under which it is implemented: the same for all symbols of one signature."""
    per_thread: bool

    @property
    def release(self) -> int:
        """The newest release that exports it with this meaning."""
        return _LAST_RELEASES.get(self.until, DRIVER_VERSION)

    @property
    def major(self) -> int:
        """Of another library's function: the number in the soname that it was called through."""
        return self.since // 1000

    @property
    def family(self) -> str:
        """The name that source code uses, without the suffixes that the headers add."""
        name = self.symbol[:-5] if self.per_thread else self.symbol
        return name[:-3] if name[-3:-1] == "_v" else name


def exports(library: str, version: int = DRIVER_VERSION) -> dict[str, Export]:
    """The symbols of one release of a library, such as `exports(CUDART, 12090)`."""
    return {
        export.symbol: export
        for export in EXPORTS
        if export.library == library and export.since <= version < export.until
    }


def driver_variant(family: str, version: int, per_thread: bool) -> Export | None:
    """The driver function that source code built with the headers of `version` would call."""
    if not _driver_families:
        _driver_families.update(_group_by_family())
    known = [export for export in _driver_families.get(family, ()) if export.since <= version]
    return max(known, key=lambda it: (it.since, it.per_thread == per_thread), default=None)


def _group_by_family() -> dict[str, list[Export]]:
    families: dict[str, list[Export]] = {}
    for export in exports(CUDA).values():
        families.setdefault(export.family, []).append(export)
    return families


def _version(text: str, default: int) -> int:
    major, _, minor = text.partition(".")
    return int(major) * 1000 + int(minor) * 10 if text else default


def _read(library: str, text: str) -> Iterator[tuple[str, str, int, int, str, bool]]:
    for line in text.strip().splitlines():
        symbol, *notes = line.split()
        since, until, meaning, twin = 0, _NEVER, symbol, ""
        for note in notes:
            if note[0] == "=":
                meaning = note[1:]
            elif note[0] == "p":
                twin = f"{symbol}_{note}"
            else:
                first, _, end = note.partition("..")
                since, until = _version(first, since), _version(end, until)
        yield symbol, library, since, until, meaning, False
        if twin:
            yield twin, library, since, until, meaning, True


_NEVER = 1 << 30
_LAST_RELEASES = {12000: 11080, 13000: 12090}
_ROWS = (*_read(CUDART, cudart.FUNCTIONS), *_read(CUDA, cuda.FUNCTIONS))
EXPORTS = tuple(Export(slot, *row) for slot, row in enumerate(_ROWS))
_driver_families: dict[str, list[Export]] = {}
