"""How the commands print. Every string is made printable here, since most come from binaries."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from fatbin.container import printable

BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "1;31", "1;32", "33"


def say(text: str = "", style: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    line = printable(text)
    if style and stream.isatty() and not os.environ.get("NO_COLOR"):
        line = f"\x1b[{style}m{line}\x1b[0m"
    print(line, file=stream)


def say_lines(text: str, stream: TextIO | None = None) -> None:
    for line in text.removesuffix("\n").split("\n"):
        print("\t".join(map(printable, line.removesuffix("\r").split("\t"))), file=stream)


def complain(text: str) -> None:
    sys.stdout.flush()
    say(f"zluda: {text}", stream=sys.stderr)


def complain_in_lines(text: str) -> None:
    sys.stdout.flush()
    say_lines(f"zluda: {text}", sys.stderr)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column whose name starts with `>` is set flush right. Rows never wrap, for `grep`'s sake.

    rich would take seconds over the thousands of rows of a large library.
    """
    lines = [[name.lstrip(">") for name in columns], *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    aligners = [str.rjust if name.startswith(">") else str.ljust for name in columns]
    for number, line in enumerate(lines):
        cells = (align(cell, n) for align, cell, n in zip(aligners, line, widths, strict=True))
        say(f"  {'  '.join(cells)}".rstrip(), "" if number else DIM)


def print_json(value: object) -> None:
    import json

    def fields(report: object) -> dict[str, object]:
        return {name: value for name, value in vars(report).items() if name != "content"}

    print(json.dumps(value, default=fields, indent=2 if sys.stdout.isatty() else None))


def size(amount: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if amount >= scale:
            return f"{amount / scale:.1f} {unit}"
    return f"{amount} B"


def count(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


@contextmanager
def progress(activity: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal's standard error. Call what it gives after each step."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(activity, total=total)
        yield lambda: bar.advance(task)
