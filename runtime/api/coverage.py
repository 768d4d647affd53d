"""Writes the coverage page: `python -m runtime.api.coverage > docs/api-coverage.md`."""

import textwrap

from runtime.api.calls import is_implemented
from runtime.api.table import CUDA, CUDART, EXPORTS

_INTRODUCTION = """\
# API coverage

`python -m runtime.api.coverage` writes this page from the API table. A function's versioned and
per-thread variants count once, and it is listed as implemented if its newest variant is. Any other
call returns `cudaErrorNotSupported` (801) and names itself once on standard error. `zluda check`
tells whether a program needs one.
"""
_TITLES = {CUDART: "Runtime API", CUDA: "Driver API"}


def page() -> str:
    return "\n".join([_INTRODUCTION, *map(_section, _TITLES)])


def _section(library: str) -> str:
    oldest_first = sorted(EXPORTS, key=lambda export: (export.since, export.symbol))
    newest = {export.family: export for export in oldest_first if export.library == library}
    implemented = sorted(name for name, export in newest.items() if is_implemented(export))
    missing = sorted(newest.keys() - implemented)
    parts = [
        f"## {_TITLES[library]}",
        f"### Implemented: {len(implemented)} of {len(newest)}",
        _paragraph(implemented),
        "### Not implemented",
        _paragraph(missing),
    ]
    return "\n\n".join(parts) + "\n"


def _paragraph(names: list[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in names), width=100)


if __name__ == "__main__":
    print(page(), end="")
