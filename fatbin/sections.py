"""Lists the sections of ELF and PE files, trusting none of their size fields."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from fatbin.container import ELF_MAGIC, FormatError, elf_size

_ELF_64 = ELF_MAGIC + b"\2"
_PE_HEADER = struct.Struct("<4s2xH12xH2x")  # signature, sections, size of the optional header
_PE_SECTION = struct.Struct("<8sI4xII16x")  # name, size in memory, size in the file, offset


class Section(NamedTuple):
    name: str
    offset: int
    size: int


@contextmanager
def reading_elf(data: memoryview) -> Iterator[ELFFile]:
    if data[:5] == _ELF_64 and (size := elf_size(data)) > len(data):
        raise FormatError(len(data), f"the ELF file ends here, but its header claims {size} bytes")
    stream = io.BufferedReader(_ViewReader(data))
    try:
        yield ELFFile(stream)
    except FormatError:
        raise
    except Exception:  # On corrupt tables pyelftools raises nearly anything.
        offset = min(stream.tell(), len(data))
        raise FormatError(offset, "the ELF file's tables are corrupt") from None


def elf_sections(elf: ELFFile, kind: str | None = None) -> list[Section]:
    return [
        Section(section.name, section["sh_offset"], section["sh_size"])
        for section in elf.iter_sections(kind)
    ]


def pe_sections(data: memoryview) -> list[Section]:
    # LIEF would do, but importing it takes twice as long as all of `zluda dump` on a small file.
    header = int.from_bytes(data[0x3C:0x40], "little")
    try:
        signature, count, optional = _PE_HEADER.unpack_from(data, header)
        table = header + _PE_HEADER.size + optional
        rows = [_PE_SECTION.unpack_from(data, table + _PE_SECTION.size * i) for i in range(count)]
    except struct.error:
        signature = b""
    if signature != b"PE\0\0":
        raise FormatError(min(header, len(data)), "the PE header is cut short or corrupt")
    return [
        Section(name.rstrip(b"\0").decode("latin-1"), offset, min(used, stored))
        for name, used, stored, offset in rows
    ]


def contents(data: memoryview, section: Section) -> memoryview:
    if section.offset + section.size > len(data):
        problem = f"section {section.name} claims {section.size} bytes, past the end of the file"
        raise FormatError(section.offset, problem)
    return data[section.offset : section.offset + section.size]


class _ViewReader(io.RawIOBase):
    """`BytesIO` without the copy, which for a large library would be hundreds of megabytes."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        chunk = self._data[self._position : self._position + len(buffer)]
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)
