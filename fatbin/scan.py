"""Finds every fatbin in a file, and what is still intact of a damaged one.

Fatbins are found by their header, wherever they are: programs that use the driver API keep theirs
among ordinary data, and a truncated file has lost its section table. The table, where there is
one, only says where nothing but fatbins may be.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fatbin import container, payload, sections
from fatbin.container import Entry, FormatError, Kind
from fatbin.files import File, Format
from fatbin.sections import Section

# PE keeps eight letters of a section's name.
_UNLINKED_SECTIONS = ("__nv_relfatbin", "__nv_rel")
_FATBIN_SECTIONS = (".nv_fatbin", ".nv_fatb", *_UNLINKED_SECTIONS)

_FATBIN_HEADER = re.compile(re.escape(container.FATBIN_MAGIC) + rb"\x01\x00\x10\x00")
_HEADER_BYTES = 16
_MAX_HEADERS = 250_000
_MAX_SECTIONS = 64
_ENTRY_HEADER = re.compile(rb"[\x01\x02\x08]\x00\x01\x01.[\x00-\x0f]\x00\x00", re.S)
_TEXT_AFTER_NUL = re.compile(rb"\0[^\0]")
_NOT_PADDING = re.compile(rb"[^\0]")


class _TooMuch(Exception):
    """A file of nothing but headers would take many times its size in memory."""


class Fatbin(NamedTuple):
    offset: int
    entries: list[Entry]
    unlinked: bool = False
    """It is an input of a device link (`-rdc=true`), whose result is another fatbin."""
    loose: bool = False
    """It lies among ordinary data, for the program to load by itself if it wants to."""


class Scan:
    """The device code of one file. Bare PTX or a cubin counts as a fatbin of one entry."""

    def __init__(self, file: File) -> None:
        self.fatbins: list[Fatbin] = []
        self.problems: list[FormatError] = []
        self._data = file.data
        self._budget = payload.allowance(len(file.data))
        if file.format in (Format.PTX, Format.CUBIN):
            kind = Kind.PTX if file.format is Format.PTX else Kind.CUBIN
            self.fatbins.append(Fatbin(0, [container.bare_entry(kind, file.data)]))
            if kind is Kind.PTX and (stray := _TEXT_AFTER_NUL.search(file.data)):
                problem = "a NUL byte ends the PTX before the file ends; is it UTF-16?"
                self.problems.append(FormatError(stray.start(), problem))
            return
        self._sections = self._fatbin_sections(file.format)
        self._steps = 0
        position = 0
        with suppress(_TooMuch):
            while header := self._next_header(position):
                self._salvage_gap(position, header.start())
                position = self._read(header.start())
            self._salvage_gap(position, len(file.data))

    def _fatbin_sections(self, kind: Format) -> list[Section]:
        found = []
        try:
            if kind is Format.ELF:
                with sections.reading_elf(self._data) as elf:
                    # A file of separate debug information lists sections that it does not hold.
                    found = sections.elf_sections(elf, "SHT_PROGBITS")
            elif kind is Format.PE:
                found = sections.pe_sections(self._data)
            else:
                return [Section(_FATBIN_SECTIONS[0], 0, len(self._data))]
            for section in found:
                sections.contents(self._data, section)
        except FormatError as error:
            self.problems.append(error)
        found = [section for section in found if section.name in _FATBIN_SECTIONS]
        if len(found) > _MAX_SECTIONS:
            problem = f"the file has over {_MAX_SECTIONS} fatbin sections; the rest count as data"
            self.problems.append(FormatError(found[_MAX_SECTIONS].offset, problem))
        return found[:_MAX_SECTIONS]

    def _next_header(self, position: int) -> re.Match[bytes] | None:
        # Code that reads fatbins, such as a static cudart, holds the same bytes as a constant.
        for header in _FATBIN_HEADER.finditer(self._data, position):
            has_entry = _ENTRY_HEADER.match(self._data, header.start() + _HEADER_BYTES)
            if has_entry or self._section_at(header.start()):
                return header
        return None

    def _section_at(self, offset: int) -> Section | None:
        return next((s for s in self._sections if 0 <= offset - s.offset < s.size), None)

    def _read(self, start: int) -> int:
        """Takes in the fatbin at `start`, and says where it ends."""
        self._count(start)
        entries: list[Entry] = []
        try:
            end = start + container.fatbin_size(self._data, start)
            for entry in container.entries(self._data, start):
                self._count(entry.offset)
                entries.append(entry)
        except FormatError as error:
            self.problems.append(error.with_traceback(None))
            following = self._next_header(max(error.offset, start + 1))
            end = following.start() if following else len(self._data)
            entries += self._intact_entries(error.offset + 1, end)
        self._keep(start, entries)
        return end

    def _salvage_gap(self, start: int, end: int) -> None:
        for section in self._sections:
            limit = min(end, section.offset + section.size)
            if stray := _NOT_PADDING.search(
                self._data, min(limit, max(start, section.offset)), limit
            ):
                self.problems.append(FormatError(stray.start(), "no fatbin starts here"))
                self._keep(stray.start(), list(self._intact_entries(stray.start(), limit)))

    def _intact_entries(self, position: int, end: int) -> Iterator[Entry]:
        while header := _ENTRY_HEADER.search(self._data, position, end):
            self._count(position := header.end())
            with suppress(FormatError):
                entry, position = container.entry_at(self._data, header.start(), end)
                yield entry

    def _keep(self, offset: int, entries: list[Entry]) -> None:
        if kept := list(filter(self._affordable, entries)):
            section = self._section_at(offset)
            unlinked = section is not None and section.name in _UNLINKED_SECTIONS
            self.fatbins.append(Fatbin(offset, kept, unlinked, loose=section is None))

    def _count(self, offset: int) -> None:
        self._steps += 1
        if self._steps > _MAX_HEADERS:
            problem = f"the file has over {_MAX_HEADERS:,} headers; the rest were not read"
            self.problems.insert(0, FormatError(offset, problem))
            raise _TooMuch

    def _affordable(self, entry: Entry) -> bool:
        """The file has one budget, since many modest bombs do as much harm as a large one."""
        try:
            payload.check_size(entry, self._budget)
        except FormatError as error:
            self.problems.append(error)
            return False
        self._budget -= entry.size
        return True
