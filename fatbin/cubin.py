"""Reads a cubin: its kernels' parameters and resources, and the PTX of a `-lineinfo` build."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from elftools.elf.sections import SymbolTableSection

from fatbin.container import FormatError
from fatbin.sections import Section, contents, elf_sections, reading_elf, require_apart

_PTX_SECTION = ".nv_debug_ptx_txt"

# `.nv.info` sections are lists of attributes: format, code, then a value or the size of one.
_ATTRIBUTE = struct.Struct("<BBH")
_SIZED_FORMAT = 4
_PARAMETER = 0x17
_LARGE_PARAMETER = 0x45
_REGISTER_COUNT = 0x2F
_PARAMETER_FIELDS = struct.Struct("<4xHHI")  # position, offset, flags and size
_SYMBOL_AND_COUNT = struct.Struct("<II")


class CubinKernel(NamedTuple):
    name: str
    parameters: tuple[tuple[int, int], ...]
    """The offset and size of each."""
    shared_bytes: int
    registers: int | None
    code_bytes: int


def kernels(cubin: bytes) -> list[CubinKernel]:
    data = memoryview(cubin)
    with reading_elf(data) as elf:
        sections = {section.name: section for section in elf_sections(elf)}
        require_apart(data, [each for each in sections.values() if ".nv.info" in each.name])
        symbols = elf.get_section_by_name(".symtab")
        if not isinstance(symbols, SymbolTableSection):
            return []
        registers = dict(
            _SYMBOL_AND_COUNT.unpack_from(value)
            for code, value in _attributes(data, sections.get(".nv.info"))
            if code == _REGISTER_COUNT
        )
        return [
            CubinKernel(
                symbol.name,
                _parameters(data, sections.get(f".nv.info.{symbol.name}")),
                shared.size if (shared := sections.get(f".nv.shared.{symbol.name}")) else 0,
                registers.get(index),
                symbol["st_size"],
            )
            for index, symbol in enumerate(symbols.iter_symbols())
            # Only a kernel has a constant bank for its parameters.
            if f".nv.constant0.{symbol.name}" in sections
        ]


def embedded_ptx(cubin: bytes) -> list[bytes]:
    """One text for each source file that went into the cubin, if it was built to keep them."""
    if _PTX_SECTION.encode() not in cubin:
        return []
    data = memoryview(cubin)
    with reading_elf(data) as elf:
        found = [section for section in elf_sections(elf) if section.name.startswith(_PTX_SECTION)]
    require_apart(data, found)
    return [bytes(contents(data, section)).replace(b"\0", b"\n") for section in found]


def _parameters(data: memoryview, section: Section | None) -> tuple[tuple[int, int], ...]:
    found = {}
    for code, value in _attributes(data, section):
        if code in (_PARAMETER, _LARGE_PARAMETER):
            position, offset, word = _PARAMETER_FIELDS.unpack_from(value)
            found[position] = offset, word >> 18 if code == _PARAMETER else word & 0xFFFF
    return tuple(found[position] for position in sorted(found))


def _attributes(data: memoryview, section: Section | None) -> Iterator[tuple[int, memoryview]]:
    """Yields the code and value of each attribute that has a sized value."""
    if section is None:
        return
    table, position = contents(data, section), 0
    while position + _ATTRIBUTE.size <= len(table):
        form, code, size = _ATTRIBUTE.unpack_from(table, position)
        position += _ATTRIBUTE.size
        if form == _SIZED_FORMAT:
            if position + size > len(table):
                raise FormatError(section.offset + position, "an attribute overruns its section")
            yield code, table[position : position + size]
            position += size
