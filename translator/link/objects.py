"""Reads relocatable objects into sections whose relocations name resolved symbols."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from translator.link import elf


class LinkError(Exception):
    """The objects ask for something that the output cannot hold."""


@dataclass(eq=False)
class Section:
    name: str
    kind: int
    flags: int
    data: bytearray
    alignment: int = 8
    entry_bytes: int = 0
    link: "Section | None" = None
    info: int = 0
    address: int = 0
    relocations: "list[Relocation]" = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.address + len(self.data)


@dataclass(eq=False)
class Symbol:
    name: str
    section: Section | None = None  # None while no object defines it
    offset: int = 0
    size: int = 0
    info: int = 0
    exported: bool = False

    @property
    def address(self) -> int:
        if self.section is None:
            raise LinkError(f"{self.name} is not defined")
        return self.section.address + self.offset


class Relocation(NamedTuple):
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class _SectionHeader(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_bytes: int


class Program:
    """The loadable sections of some objects, and their global symbols by name."""

    def __init__(self, objects: Iterable[bytes]) -> None:
        self.sections: list[Section] = []
        self.symbols: dict[str, Symbol] = {}
        for data in objects:
            self._add(data)

    def _add(self, data: bytes) -> None:
        header = elf.HEADER.unpack_from(data)
        self.identity, self.machine, self.machine_flags = header[0], header[2], header[7]
        start, count, names = header[6], header[12], header[13]
        table = data[start : start + count * elf.SECTION_HEADER.size]
        headers = [_SectionHeader(*fields) for fields in elf.SECTION_HEADER.iter_unpack(table)]

        def contents(of: _SectionHeader) -> bytes:
            return (
                bytes(of.size)
                if of.kind == elf.SHT_NOBITS
                else data[of.offset : of.offset + of.size]
            )

        sections = {}
        for index, each in enumerate(headers):
            name = _string(contents(headers[names]), each.name)
            # Nothing unwinds through our code, and an unwinder would need an index as well.
            if each.flags & elf.SHF_ALLOC and name != ".eh_frame":
                flags = each.flags & (elf.SHF_ALLOC | elf.SHF_WRITE | elf.SHF_EXECINSTR)
                body = bytearray(contents(each))
                sections[index] = Section(name, each.kind, flags, body, each.alignment or 1)
        self.sections += sections.values()

        symbols: list[Symbol] = []
        for each in headers:
            if each.kind == elf.SHT_SYMTAB:
                symbols += self._symbols(contents(each), contents(headers[each.link]), sections)
        for each in headers:
            if each.kind == elf.SHT_RELA and each.info in sections:
                sections[each.info].relocations += [
                    Relocation(offset, kind, symbols[index], addend)
                    for offset, kind, index, addend in elf.RELOCATION.iter_unpack(contents(each))
                ]

    def _symbols(
        self, table: bytes, strings: bytes, sections: dict[int, Section]
    ) -> Iterator[Symbol]:
        for name_offset, info, other, index, offset, size in elf.SYMBOL.iter_unpack(table):
            name, section = _string(strings, name_offset), sections.get(index)
            if info >> 4 == elf.STB_LOCAL:
                yield Symbol(name, section, offset, size, info)
                continue
            symbol = self.symbols.setdefault(name, Symbol(name, info=info))
            if section is not None:
                if symbol.section is not None:
                    raise LinkError(f"{name} is defined twice")
                symbol.section, symbol.offset = section, offset
                symbol.size, symbol.info = size, info
                symbol.exported = other & 3 in (elf.STV_DEFAULT, elf.STV_PROTECTED)
            yield symbol


def place(sections: Iterable[Section], address: int) -> int:
    """Give the sections consecutive addresses from `address` on, and return where they end."""
    for section in sections:
        section.address = address + -address % section.alignment
        address = section.end
    return address


def flatten(sections: Iterable[Section]) -> bytearray:
    """The bytes of placed sections, each at its address."""
    data = bytearray()
    for section in sections:
        data += bytes(section.address - len(data)) + section.data
    return data


def _string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode()
