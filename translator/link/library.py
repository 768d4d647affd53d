"""Links objects into a shared library."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from translator.link import elf
from translator.link.machines import MACHINES, Reach
from translator.link.objects import Program, Relocation, Section, Symbol, flatten, place
from translator.link.symbol_tables import SymbolTables, table

_CODE = elf.SHF_ALLOC | elf.SHF_EXECINSTR
_DATA = elf.SHF_ALLOC | elf.SHF_WRITE
_SEGMENT_FLAGS = {elf.SHF_ALLOC: elf.PF_R, _CODE: elf.PF_R | elf.PF_X, _DATA: elf.PF_R | elf.PF_W}
_PROGRAM_HEADER_COUNT = len(_SEGMENT_FLAGS) + 3
_POINTER_BYTES = 8

_T = TypeVar("_T")


def link_library(
    *objects: bytes,
    soname: str = "",
    needed: Sequence[str] = (),
    init: str = "",
    init_first: bool = False,
    version: str = "",
    rename_import: Callable[[str], str] = str,
) -> bytes:
    """A library that binds its own symbols to itself, and its imports when it is loaded.

    `init` names a function for the loader to call; with `init_first` it runs before any other
    library's. Every export gets the symbol version `version`. Imports have none, so a function
    that glibc has revised since 2.2.5 (`pthread_cond_wait`, `realpath`) binds to its old form.
    """
    library = _Library(Program(objects), rename_import)
    text = library.tables.strings.offset
    tags = [(elf.DT_NEEDED, text(name)) for name in needed]
    if soname:
        tags.append((elf.DT_SONAME, text(soname)))
    if version:
        library.tables.define_version(soname, version)
        tags.append((elf.DT_VERDEFNUM, 2))
    first = elf.DF_1_INITFIRST if init_first else 0
    tags.append((elf.DT_FLAGS_1, elf.DF_1_NOW | elf.DF_1_NODELETE | first))
    return library.write(tags, library.program.symbols[init] if init else None)


class _Library:
    def __init__(self, program: Program, rename_import: Callable[[str], str]) -> None:
        self.program = program
        self._machine = MACHINES[program.machine]
        used = [each for section in program.sections for each in section.relocations]
        imports = dict.fromkeys(each.symbol for each in used if not each.symbol.section)
        exports = [each for each in program.symbols.values() if each.exported]
        self.tables = SymbolTables(list(imports), exports, rename_import)

        self._stubs = _number([each.symbol for each in used if self._needs_stub(each)])
        indirect = [each.symbol for each in used if self._reach(each) is Reach.TABLE]
        self._entries = _number([*self._stubs, *indirect])
        self._stub_bytes = len(self._machine.stub(0))
        room = bytearray(self._stub_bytes * len(self._stubs))
        self._plt = Section(".plt", elf.SHT_PROGBITS, _CODE, room)
        room = bytearray(_POINTER_BYTES * len(self._entries))
        self._got = Section(".got", elf.SHT_PROGBITS, _DATA, room)
        self._got.relocations = [
            Relocation(index * _POINTER_BYTES, self._machine.symbol_relocation, symbol, 0)
            for symbol, index in self._entries.items()
        ]
        self._contents = [self._plt, self._got, *program.sections]

    def write(self, tags: list[tuple[int, int]], init: Symbol | None) -> bytes:
        room = bytes(elf.RELOCATION.size * len(list(self._pointers())))
        relocations = table(".rela.dyn", elf.SHT_RELA, room, elf.RELOCATION.size)
        relocations.link = self.tables.symbols
        tables = {**self.tables.by_tag, elf.DT_RELA: relocations}
        tags = [
            *tags,
            (elf.DT_STRSZ, len(self.tables.strings.data)),
            (elf.DT_SYMENT, elf.SYMBOL.size),
            (elf.DT_RELASZ, len(relocations.data)),
            (elf.DT_RELAENT, elf.RELOCATION.size),
        ]
        addressed: dict[int, Section | Symbol] = {**tables, **({elf.DT_INIT: init} if init else {})}
        size = elf.DYNAMIC_ENTRY.size
        dynamic = Section(
            ".dynamic", elf.SHT_DYNAMIC, _DATA, bytearray(size * (len(tags) + len(addressed) + 1))
        )
        dynamic.entry_bytes, dynamic.link = size, tables[elf.DT_STRTAB]

        segments = _lay_out([*tables.values(), dynamic, *self._contents])
        indexes = _number([each for segment in segments for each in segment], start=1)
        self.tables.fill(indexes)
        self._relocate()
        relocations.data[:] = b"".join(self._loader_relocation(*each) for each in self._pointers())
        tags += [*((tag, each.address) for tag, each in addressed.items()), (elf.DT_NULL, 0)]
        dynamic.data[:] = b"".join(elf.DYNAMIC_ENTRY.pack(*each) for each in tags)
        return _file(self.program, _program_headers(segments, dynamic), indexes)

    def _reach(self, relocation: Relocation) -> Reach:
        return self._machine.rule(relocation).reach

    def _needs_stub(self, relocation: Relocation) -> bool:
        return self._reach(relocation) is Reach.CALL and not relocation.symbol.section

    def _pointers(self) -> Iterator[tuple[Section, Relocation]]:
        for section in self._contents:
            for relocation in section.relocations:
                if self._reach(relocation) is Reach.POINTER:
                    yield section, relocation

    def _loader_relocation(self, section: Section, relocation: Relocation) -> bytes:
        offset, _, symbol, addend = relocation
        if symbol.section:
            request = self._machine.base_relocation, 0, symbol.address + addend
        else:
            request = self._machine.symbol_relocation, self.tables.indexes[symbol], addend
        return elf.RELOCATION.pack(section.address + offset, *request)

    def _entry_address(self, symbol: Symbol) -> int:
        return self._got.address + _POINTER_BYTES * self._entries[symbol]

    def _stub_address(self, symbol: Symbol) -> int:
        return self._plt.address + self._stub_bytes * self._stubs[symbol]

    def _relocate(self) -> None:
        self._plt.data[:] = b"".join(
            self._machine.stub(self._entry_address(each) - self._stub_address(each))
            for each in self._stubs
        )
        for section in self.program.sections:
            for relocation in section.relocations:
                if self._reach(relocation) is Reach.POINTER:
                    continue
                if self._reach(relocation) is Reach.TABLE:
                    target = self._entry_address(relocation.symbol)
                elif self._needs_stub(relocation):
                    target = self._stub_address(relocation.symbol)
                else:
                    target = relocation.symbol.address
                self._machine.write_distance(section, relocation, target)


def _number(things: Sequence[_T], start: int = 0) -> dict[_T, int]:
    return {thing: index for index, thing in enumerate(dict.fromkeys(things), start)}


def _lay_out(sections: Sequence[Section]) -> list[list[Section]]:
    """Place constants, code and variables on pages of their own, with zero-filled ones last."""
    ordered = sorted(sections, key=lambda each: each.kind == elf.SHT_NOBITS)
    segments = [[each for each in ordered if each.flags == flags] for flags in _SEGMENT_FLAGS]
    address = elf.HEADER.size + _PROGRAM_HEADER_COUNT * elf.PROGRAM_HEADER.size
    for segment in segments:
        address = place(segment, address)
        address += -address % elf.PAGE_BYTES
    return segments


def _program_headers(segments: Sequence[Sequence[Section]], dynamic: Section) -> bytes:
    """Every byte lies at the same offset in the file as in memory."""

    def header(kind: int, flags: int, start: int, stored_end: int, end: int, align: int) -> bytes:
        sizes = stored_end - start, end - start
        return elf.PROGRAM_HEADER.pack(kind, flags, start, start, start, *sizes, align)

    headers = b""
    for flags, sections in zip(_SEGMENT_FLAGS.values(), segments, strict=True):
        start = sections[0].address // elf.PAGE_BYTES * elf.PAGE_BYTES
        stored_end = max(each.end for each in sections if each.kind != elf.SHT_NOBITS)
        headers += header(elf.PT_LOAD, flags, start, stored_end, sections[-1].end, elf.PAGE_BYTES)
    writable = elf.PF_R | elf.PF_W
    headers += header(elf.PT_DYNAMIC, writable, dynamic.address, dynamic.end, dynamic.end, 8)
    # HIP finds a kernel's description through this header.
    notes = [each for each in segments[0] if each.kind == elf.SHT_NOTE]
    start, end = (notes[0].address, notes[0].end) if notes else (0, 0)
    headers += header(elf.PT_NOTE if notes else elf.PT_NULL, elf.PF_R, start, end, end, 4)
    return headers + header(elf.PT_GNU_STACK, writable, 0, 0, 0, 16)


def _file(program: Program, program_headers: bytes, indexes: dict[Section, int]) -> bytes:
    data = flatten(each for each in indexes if each.kind != elf.SHT_NOBITS)
    names = elf.StringTable()
    section_headers = [bytes(elf.SECTION_HEADER.size)]
    for each in indexes:
        kind = names.offset(each.name), each.kind, each.flags
        extent = each.address, each.address, len(each.data)
        details = indexes[each.link] if each.link else 0, each.info, each.alignment
        section_headers.append(elf.SECTION_HEADER.pack(*kind, *extent, *details, each.entry_bytes))
    # HIP reads only .symtab, and crashes without .strtab, so the dynamic tables serve as both.
    symbols = next(each for each in indexes if each.kind == elf.SHT_DYNSYM)
    strings = next(each for each in indexes if each.kind == elf.SHT_STRTAB)
    for name, table_kind, each, link in (
        (".strtab", elf.SHT_STRTAB, strings, 0),
        (".symtab", elf.SHT_SYMTAB, symbols, len(section_headers)),
    ):
        kind, extent = (names.offset(name), table_kind, 0), (0, each.address, len(each.data))
        details = link, each.info, each.alignment
        section_headers.append(elf.SECTION_HEADER.pack(*kind, *extent, *details, each.entry_bytes))
    kind = names.offset(".shstrtab"), elf.SHT_STRTAB, 0
    section_headers.append(
        elf.SECTION_HEADER.pack(*kind, 0, len(data), len(names.data), 0, 0, 1, 0)
    )
    data += names.data
    data += bytes(-len(data) % 8)

    identity = program.identity, elf.ET_DYN, program.machine, 1
    offsets = 0, elf.HEADER.size, len(data), program.machine_flags, elf.HEADER.size
    segments = elf.PROGRAM_HEADER.size, _PROGRAM_HEADER_COUNT
    sections = elf.SECTION_HEADER.size, len(section_headers), len(section_headers) - 1
    headers = elf.HEADER.pack(*identity, *offsets, *segments, *sections) + program_headers
    data[: len(headers)] = headers
    return bytes(data) + b"".join(section_headers)
