"""Lists the sections of ELF and PE files, trusting none of their size fields."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, cast

from elftools.elf.elffile import ELFFile

from fatbin.container import ELF_MAGIC, FormatError, elf_size

_ELF_64 = ELF_MAGIC + b"\2"
_PE_HEADER_BYTES = 64 << 10
_PE_SIGNATURE_POINTER = 0x3C
_FREE_READS, _MAX_REREADS = 1 << 20, 16


class Section(NamedTuple):
    name: str
    offset: int
    size: int


@contextmanager
def reading_elf(data: memoryview) -> Iterator[ELFFile]:
    if data[:5] == _ELF_64 and (size := elf_size(data)) > len(data):
        raise FormatError(len(data), f"the ELF file ends here, but its header claims {size} bytes")
    stream = BoundedReader(data)
    try:
        yield ELFFile(cast(IO[bytes], stream))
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
    import lief  # A quarter of a second, which is why ELF files are left to pyelftools.

    lief.logging.disable()
    image = lief.PE.parse(io.BytesIO(data[:_PE_HEADER_BYTES]))  # LIEF copies all that it is given.
    if image is None or len(image.sections) < image.header.numberof_sections:
        raise FormatError(
            min(len(data), _PE_SIGNATURE_POINTER), "the PE header is cut short or corrupt"
        )
    return [
        Section(os.fsdecode(each.name), each.offset, min(each.virtual_size, each.sizeof_raw_data))
        for each in image.sections
    ]


def require_apart(data: memoryview, found: list[Section]) -> None:
    """Reading sections that overlap could take many times the file's size."""
    if sum(section.size for section in found) > len(data):
        raise FormatError(found[0].offset, "the sections claim more bytes than the file has")


def contents(data: memoryview, section: Section) -> memoryview:
    if section.offset + section.size > len(data):
        problem = f"section {section.name} claims {section.size} bytes, past the end of the file"
        raise FormatError(section.offset, problem)
    return data[section.offset : section.offset + section.size]


class BoundedReader:
    """`BytesIO` without the copy, which for a large library would be hundreds of megabytes.

    It gives no more than some times its size in all. Tables whose entries all name one long
    string would otherwise cost the square of that size.
    """

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0
        self._budget = _FREE_READS + _MAX_REREADS * len(data)

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, len(self._data))[whence]
        return self._position

    def read(self, size: int) -> bytes:
        chunk = self._data[self._position : self._position + size]
        self._position += len(chunk)
        self._budget -= len(chunk)
        if self._budget < 0:
            raise FormatError(self._position, "the ELF file's tables repeat the same bytes")
        return bytes(chunk)
