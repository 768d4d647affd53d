"""Reads the entries of fatbins in a buffer or in this process's memory, without decoding them.

The runtime imports this inside the application, so it needs only the standard library.
"""

import ctypes
import struct
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

WRAPPER_MAGIC = struct.pack("<I", 0x466243B1)
FATBIN_MAGIC = struct.pack("<I", 0xBA55ED50)
ELF_MAGIC = b"\x7fELF"

_WRAPPER = struct.Struct("<4sIQQ")  # magic, version, fatbin, fatbins that were linked into it
_DEVICE_LINK = 2
_FATBIN = struct.Struct("<4sHHQ")  # magic, version, header size, size of the entries
_ENTRY = struct.Struct("<IIQI4xHHI8xQ8xQ")
_ENTRY_VERSION = 0x101 << 16  # It shares a word with the entry's kind.
_FATBIN_START = _FATBIN.pack(FATBIN_MAGIC, 1, _FATBIN.size, 0)[:8]
_FOR_64_BIT_LINUX = 0x11
_CUDA_MACHINE = (190).to_bytes(2, "little")
_ELF = struct.Struct("<32xQQ6xHHHH2x")  # where its two tables are, and their sizes
_ELF_FLAGS = struct.Struct("<8xB39xI")  # ABI version, flags


class Kind(Enum):
    PTX = "ptx"
    CUBIN = "cubin"
    LTO = "lto"
    OTHER = "other"


class Compression(Enum):
    NONE = "none"
    LZ4 = "lz4"
    ZSTD = "zstd"


_KINDS = {1: Kind.PTX, 2: Kind.CUBIN, 8: Kind.LTO}
_COMPRESSIONS = {0x2000: Compression.LZ4, 0x8000: Compression.ZSTD}
_SUFFIXES = {0x100000: "a", 0x200000: "f"}


class FormatError(Exception):
    """Bytes that are not what they claim to be."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(offset, problem)
        self.offset = offset
        self.problem = problem

    def __str__(self) -> str:
        return f"offset {self.offset:#x}: {self.problem}"


class Architecture(NamedTuple):
    number: int
    """86 for sm_86, or 0 where only the decoded code can say."""
    suffix: str = ""
    """`a` for code that runs on this architecture alone, `f` for its family."""

    def __str__(self) -> str:
        return f"sm_{self.number}{self.suffix}"


class Entry(NamedTuple):
    """One source file's device code, in one form and for one architecture."""

    kind: Kind
    architecture: Architecture
    version: tuple[int, int]
    compression: Compression
    size: int
    """The payload's size once decoded, as its header claims."""
    offset: int
    payload: memoryview


def bare_entry(kind: Kind, payload: memoryview, offset: int = 0) -> Entry:
    """Stands for PTX or a cubin that is in no fatbin."""
    return Entry(kind, Architecture(0), (0, 0), Compression.NONE, len(payload), offset, payload)


def architecture_of(entry: Entry) -> Architecture:
    """Also knows that of a cubin in no fatbin, from its ELF header."""
    bare_cubin = entry.kind is Kind.CUBIN and not entry.architecture.number
    if not bare_cubin or len(entry.payload) < _ELF_FLAGS.size:
        return entry.architecture
    abi, flags = _ELF_FLAGS.unpack_from(entry.payload)
    return Architecture((flags >> 8 if abi >= 8 else flags) & 0xFF)


def printable(text: str) -> str:
    """Spells out control codes, so that a name from a binary cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def fatbin_size(data: memoryview, start: int = 0) -> int:
    """The size that the fatbin at `start` claims, with its header."""
    if len(data) - start < _FATBIN.size:
        raise FormatError(start, "the fatbin's header is cut short")
    magic, version, header_size, size = _FATBIN.unpack_from(data, start)
    if (magic, version, header_size) != (FATBIN_MAGIC, 1, _FATBIN.size):
        raise FormatError(start, "this is not a fatbin's header")
    return int(header_size + size)


def elf_size(data: memoryview) -> int:
    """Where the later of an ELF file's two tables ends, which for a cubin is its own end."""
    if len(data) < _ELF.size:
        return _ELF.size
    segments, sections, *sizes = _ELF.unpack_from(data)
    return int(max(segments + sizes[0] * sizes[1], sections + sizes[2] * sizes[3]))


def entries(data: memoryview, start: int = 0) -> Iterator[Entry]:
    """Yields the entries of the fatbin at `start`, and raises at the first damaged one."""
    end = start + fatbin_size(data, start)
    offset = start + _FATBIN.size
    while offset < end:
        entry, offset = entry_at(data, offset, min(end, len(data)))
        yield entry


def entry_at(data: memoryview, offset: int, limit: int) -> tuple[Entry, int]:
    """An entry that must end by `limit`, and the offset of what follows it."""
    if limit - offset < _ENTRY.size:
        raise FormatError(offset, "the fatbin ends where an entry's header should be")
    fields = _ENTRY.unpack_from(data, offset)
    kind, header_size, padded, packed, minor, major, number, flags, unpacked = fields
    if header_size < _ENTRY.size or data[offset : offset + 4] == FATBIN_MAGIC:
        raise FormatError(offset, "the fatbin's size promises an entry, but none starts here")
    start = offset + header_size
    end = start + max(padded, packed)
    if end > limit:
        claim = f"an entry claims {end - offset} bytes, but {limit - offset} remain"
        raise FormatError(offset, claim)
    compression = next((c for f, c in _COMPRESSIONS.items() if flags & f), Compression.NONE)
    stored, size = (padded, padded) if compression is Compression.NONE else (packed, unpacked)
    architecture = Architecture(number, next((s for f, s in _SUFFIXES.items() if flags & f), ""))
    form, payload = _KINDS.get(kind & 0xFFFF, Kind.OTHER), data[start : start + stored]
    return Entry(form, architecture, (major, minor), compression, size, offset, payload), end


def image_entries(data: memoryview) -> list[Entry]:
    """The entries of what CUDA loads as a module: a fatbin, a cubin or PTX text."""
    if data[:4] == FATBIN_MAGIC:
        return list(entries(data))
    if data[:4] != ELF_MAGIC and not is_ptx(bytes(data)):
        raise FormatError(0, "this is no fatbin, no cubin and no PTX")
    return [bare_entry(Kind.CUBIN if data[:4] == ELF_MAGIC else Kind.PTX, data)]


def is_cubin(data: bytes) -> bool:
    return data.startswith(ELF_MAGIC) and data[18:20] == _CUDA_MACHINE


def is_ptx(data: bytes) -> bool:
    return b".version" in data.partition(b"\0")[0]


def fatbins_in(data: bytes) -> Iterator[bytes]:
    """Those of a file that a compiler wrote. `fatbin.scan` is for any file, however damaged."""
    end = 0
    while (start := data.find(_FATBIN_START, end)) >= 0:
        end = start + fatbin_size(memoryview(data), start)
        yield data[start:end]


def pack(architecture: int, contents: dict[Kind, bytes]) -> bytes:
    """A fatbin of one module in several forms."""
    numbers = {kind: number for number, kind in _KINDS.items()}
    body = b""
    for kind, content in contents.items():
        padded = content + bytes(8 - len(content) % 8)
        fields = _ENTRY.size, len(padded), 0, 0, 0, architecture, _FOR_64_BIT_LINUX, 0
        body += _ENTRY.pack(numbers[kind] | _ENTRY_VERSION, *fields) + padded
    return _FATBIN.pack(FATBIN_MAGIC, 1, _FATBIN.size, len(body)) + body


def image_at(address: int) -> memoryview:
    """The fatbin, cubin or PTX text at an address, for which CUDA's API gives no size."""
    magic = _magic_at(address)
    if magic == WRAPPER_MAGIC:
        return image_at(_WRAPPER.unpack(_memory(address, _WRAPPER.size))[2])
    if magic == FATBIN_MAGIC:
        return _memory(address, fatbin_size(_memory(address, _FATBIN.size)))
    if magic == ELF_MAGIC:
        return _memory(address, elf_size(_memory(address, _ELF.size)))
    return memoryview(ctypes.string_at(address))


def linked_images_at(address: int) -> list[memoryview]:
    """The fatbins that a device link (`-rdc=true`) merged into the one wrapped at `address`."""
    if _magic_at(address) != WRAPPER_MAGIC:
        return []
    _, version, _, table = _WRAPPER.unpack(_memory(address, _WRAPPER.size))
    images: list[memoryview] = []
    while version == _DEVICE_LINK and table:
        pointer = ctypes.c_void_p.from_address(table + 8 * len(images)).value
        if pointer is None:
            break
        images.append(image_at(pointer))
    return images


def _magic_at(address: int) -> bytes:
    # `value` stops at a NUL, so that a shorter string is not read past its end.
    return (ctypes.c_char * 4).from_address(address).value


def _memory(address: int, size: int) -> memoryview:
    if size >= 1 << 47:
        raise FormatError(0, f"the image claims {size} bytes")
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")
