"""Finds the source behind a line of PTX, from the `.loc` directives of `-lineinfo` and `-G`."""

import os
import re
from typing import NamedTuple

from translator.ptx.module import PtxModule

_PLACE = rb"(\d+)[ \t]+(\d+)[ \t]+(\d+)"
_LOCATION = re.compile(rb"\.loc[ \t]+%b(?:[^\n]*inlined_at[ \t]+%b)?" % (_PLACE, _PLACE))
_FILE = re.compile(rb'\.file\s+(\d+)\s+"([^"\n]*)"(?:[ \t]+"([^"\n]*)")?')


class SourceLine(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def source_lines(module: PtxModule, line: int) -> list[SourceLine]:
    """The line that was compiled to it, then each call that this was inlined at. Perhaps none."""
    defined = [f for f in module.functions.values() if f.body and f.line <= line]
    function = max(defined, key=lambda f: f.line, default=None)
    if function is None:
        return []
    before = module.text[function.extent].split(b"\n")[: line - function.line + 1]
    files = _file_names(module.text, function.extent.start)
    found: list[SourceLine] = []
    wanted = None
    for location in reversed(_LOCATION.findall(b"\n".join(before))):
        place, caller = location[:3], location[3:]
        if wanted not in (None, place):
            continue
        if int(place[1]) and place[0] in files:  # Line 0 marks code that no one line gave.
            found.append(SourceLine(files[place[0]], int(place[1])))
        if not any(caller):
            break
        wanted = caller
    return found


def _file_names(text: bytes, position: int) -> dict[bytes, str]:
    """By number. Each of the files that were linked starts with `.version`, and counts anew."""
    start, end = text.rfind(b".version", 0, position), text.find(b".version", position)
    named = _FILE.findall(text, start, len(text) if end < 0 else end)
    return {number: os.fsdecode(b"/".join(filter(None, path))) for number, *path in named}
