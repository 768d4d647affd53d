"""Measures which functions the API's test programs depend on, and writes docs/api-coverage.md.

`python -m tests.api_coverage PROGRAM...` measures those again, and keeps what the page says of
the others. Without a program it only brings the page up to date with the API table.
"""

import re
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Container, Iterator
from pathlib import Path

from elftools.elf.elffile import ELFFile

from runtime.api.calls import is_implemented
from runtime.api.table import CUDA, CUDART, EXPORTS
from runtime.libraries.catalog import LIBRARIES
from runtime.libraries.symbols import symbols_of
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import PROGRAMS, ROOT, build

PAGE = ROOT / "docs/api-coverage.md"
Proofs = dict[str, list[str]]
"""For each program, the functions that it shows to work."""

_INTRODUCTION = """\
# API coverage

A function counts as **shown to work** only if a test asserts its effect: the program that is named
passes as it is, and fails when that one function is replaced by one that does nothing and reports
success. Checks of error codes are left out of that build, so a refusal alone does not count.
Versioned and per-thread variants count once, and the calls that only nvcc's generated code makes
do not count.

Most of the other implemented functions are hints, free something that no program can see, or are
not in CUDA 13.0's headers. A function that is not implemented returns `cudaErrorNotSupported` (801)
and names itself once on standard error; `zluda check` tells whether a program needs one.

`python -m tests.api_coverage` writes this page from the API table and from those measurements.
"""
_TITLES = {CUDART: "Runtime API", CUDA: "Driver API"}
_FAMILIES = {export.symbol: export.family for export in EXPORTS if export.symbol.startswith("cu")}
_PATIENCE = 20
"""A program that takes so many times as long as it did is taken to hang."""


def measure(name: str, known: Container[str] = ()) -> Iterator[str]:
    """The functions, other than those known, without which the program fails."""
    program = build(PROGRAMS / f"{name}.cu", flags=["-DEFFECTS_ONLY", "-cudart=shared"])
    for _ in "cold", "warm":
        start = time.monotonic()
        assert_passed(run(ZLUDA_RUN, program))
    limit = _PATIENCE * (time.monotonic() - start)
    with program.open("rb") as file:
        symbols = [
            each.name for each in ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        ]
    for symbol in sorted(_FAMILIES.keys() & symbols):
        if _FAMILIES[symbol] not in known and _fails_without(symbol, program, limit):
            yield _FAMILIES[symbol]


def _fails_without(symbol: str, program: Path, limit: float) -> bool:
    text = f".globl {symbol}\n.type {symbol}, @function\n{symbol}: xor %eax, %eax; ret\n"
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "idle.so"
        options = "-shared", "-nostdlib", "-Wl,-z,noexecstack", "-x", "assembler"
        assert_passed(run("g++", *options, "-", "-o", library, stdin=text))
        try:
            result = run(ZLUDA_RUN, program, env={"LD_PRELOAD": library}, timeout=limit)
        except subprocess.TimeoutExpired:
            return True
    return result.returncode != 0


def recorded() -> Proofs:
    proofs: Proofs = {}
    for program, names in re.findall(r"^\| `(api_\w+)` \|(.*)", PAGE.read_text(), re.MULTILINE):
        proofs.setdefault(program, []).extend(re.findall(r"\w+", names))
    return proofs


def page(proofs: Proofs) -> str:
    sections = (_section(library, proofs) for library in _TITLES)
    return "\n".join([_INTRODUCTION, *sections, _libraries()])


def _section(library: str, proofs: Proofs) -> str:
    oldest_first = sorted(EXPORTS, key=lambda export: (export.since, export.symbol))
    newest = {
        export.family: export
        for export in oldest_first
        if export.library == library and export.symbol in _FAMILIES
    }
    implemented = {name for name, export in newest.items() if is_implemented(export)}
    shown = {program: implemented.intersection(proofs[program]) for program in sorted(proofs)}
    every = set().union(*shown.values())
    rows = (f"| `{program}` | {_listed(names)} |" for program, names in shown.items() if names)
    parts = [
        f"## {_TITLES[library]}",
        f"### Shown to work: {len(every)} of {len(newest)}",
        "\n".join(["| In `tests/programs/` | Functions |", "|---|---|", *rows]),
        f"### Also implemented: {len(implemented - every)}",
        textwrap.fill(_listed(implemented - every), width=100),
        f"### Not implemented: {len(newest.keys() - implemented)}",
        textwrap.fill(_listed(newest.keys() - implemented), width=100),
    ]
    return "\n\n".join(parts) + "\n"


def _libraries() -> str:
    parts = ["## Other libraries", "These are implemented, within [their limits](libraries.md)."]
    for library in LIBRARIES.values():
        if library.majors and not library.only_loads:
            symbols = filter(library.implements, symbols_of(library.name))
            names = {re.sub(r"(_v\d)?(_64)?$", "", symbol) for symbol in symbols}
            parts += [
                f"### {library.title}: {len(names)}",
                textwrap.fill(_listed(names), width=100),
            ]
    return "\n\n".join(parts) + "\n"


def _listed(names: set[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def main(programs: list[str]) -> None:
    proofs = {program: names for program, names in recorded().items() if program not in programs}
    for program in programs:
        proofs[program] = list(measure(program, known=set().union(*proofs.values())))
        print(f"{program}: {len(proofs[program])}")
        PAGE.write_text(page(proofs))
    PAGE.write_text(page(proofs))


if __name__ == "__main__":
    main(sys.argv[1:])
