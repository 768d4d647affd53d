"""Opens what a path names: a file, or each file of a folder, a wheel or a static archive."""

import mmap
import os
import re
import stat
from collections.abc import Iterator
from enum import Enum
from typing import IO, NamedTuple

from fatbin.container import ELF_MAGIC, FATBIN_MAGIC, FormatError, is_cubin
from fatbin.payload import allowance

_HEAD_BYTES = 4096
_PTX_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|//[^\n]*|/\*.*?\*/)*+\.version\s+\d", re.S)
_ARCHIVE_MAGIC = b"!<arch>\n"
_MEMBER_HEADER = re.compile(rb"(.{16}).{32}(?=.{10}`\n)(\d+) *`\n", re.S)


class Format(Enum):
    ELF = "elf"
    PE = "pe"
    FATBIN = "fatbin"
    CUBIN = "cubin"
    PTX = "ptx"
    ARCHIVE = "archive"
    ZIP = "zip"
    UNKNOWN = "unknown"


class File(NamedTuple):
    name: str
    """Its path. A member of an archive or a wheel is written `libfoo.a(bar.o)`."""
    format: Format
    data: memoryview

    @property
    def base_name(self) -> str:
        """Its own name, without the folders and archives around it."""
        is_member = self.name.endswith(")")
        return os.path.basename(
            self.name.rpartition("(")[2].rstrip(")") if is_member else self.name
        )


class Unreadable(NamedTuple):
    name: str
    problem: str


def open_path(path: str) -> Iterator[File | Unreadable]:
    """Among the files of a folder or an archive, those of no known format are passed over."""
    if not os.path.isdir(path):
        yield from _open_file(path, named=True)
        return
    errors: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=errors.append):
        folders.sort()
        for file in (os.path.join(folder, name) for name in sorted(names)):
            if os.path.isfile(file) and not _repeats(file, path):
                yield from _open_file(file, named=False)
    yield from (Unreadable(error.filename, str(error.strerror)) for error in errors)


def _repeats(file: str, root: str) -> bool:
    """Whether it is a link, as libfoo.so is to libfoo.so.1, to a file that the walk will meet."""
    inside = os.path.join(os.path.realpath(root), "")
    return os.path.islink(file) and os.path.realpath(file).startswith(inside)


def _open_file(path: str, named: bool) -> Iterator[File | Unreadable]:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            yield Unreadable(path, "not a regular file")
            return
        with open(path, "rb") as file:
            data = _map(file)
            kind = _format(path, bytes(data[:_HEAD_BYTES]))
            if kind is Format.ZIP:
                yield from _zip_members(path, file) if named or path.endswith(".whl") else ()
            elif kind is not Format.UNKNOWN:
                yield from _unpack(File(path, kind, data))
            elif named:
                yield Unreadable(path, _unknown(bytes(data[:8])))
    except OSError as error:
        yield Unreadable(path, str(error.strerror))


def _map(file: IO[bytes]) -> memoryview:
    if not os.fstat(file.fileno()).st_size:
        return memoryview(b"")
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _format(name: str, head: bytes) -> Format:
    if head.startswith(ELF_MAGIC):
        return Format.CUBIN if is_cubin(head) else Format.ELF
    if head.startswith(FATBIN_MAGIC) or name.endswith(".fatbin"):
        return Format.FATBIN
    if head.startswith(_ARCHIVE_MAGIC):
        return Format.ARCHIVE
    if head.startswith(b"PK\3\4"):
        return Format.ZIP
    if head.startswith(b"MZ") and b"\0" in head:
        return Format.PE
    return Format.PTX if name.endswith(".ptx") or _PTX_HEADER.match(head) else Format.UNKNOWN


def _unknown(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head.startswith(b"#!"):
        return "this is a script: name the programs or libraries that it runs"
    if head == b"!<thin>\n":
        return "this is a thin archive: name the objects that it lists"
    return "offset 0x0: not a program, library, object, archive, wheel, fatbin, cubin or PTX"


def _unpack(file: File) -> Iterator[File | Unreadable]:
    if file.format is not Format.ARCHIVE:
        yield file
        return
    try:
        for name, data in _archive_members(file.data):
            kind = _format(name, bytes(data[:_HEAD_BYTES]))
            if kind not in (Format.UNKNOWN, Format.ARCHIVE, Format.ZIP):
                yield File(f"{file.name}({name})", kind, data)
    except FormatError as error:
        yield Unreadable(file.name, str(error))


def _archive_members(data: memoryview) -> Iterator[tuple[str, memoryview]]:
    long_names, offset = b"", len(_ARCHIVE_MAGIC)
    while offset < len(data):
        header = _MEMBER_HEADER.match(data, offset)
        if not header:
            raise FormatError(offset, "the archive has no member's header here")
        name, size = header[1].rstrip(), int(header[2])
        member = data[header.end() : header.end() + size]
        if name == b"//":
            long_names = bytes(member)
        elif name[:1] == b"/" and name[1:].isdigit():
            start = int(name[1:])
            name = re.split(rb"[\n\0]", long_names[start : start + _HEAD_BYTES], maxsplit=1)[0]
        yield os.fsdecode(name.rstrip(b"/")), member
        if len(member) < size:
            raise FormatError(offset, f"a member claims {size} bytes, but {len(member)} remain")
        offset = header.end() + size + size % 2


def _zip_members(path: str, file: IO[bytes]) -> Iterator[File | Unreadable]:
    import shutil
    import tempfile
    import zipfile

    size = os.fstat(file.fileno()).st_size
    budget = allowance(size)
    try:
        wheel = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        yield Unreadable(path, f"offset {size:#x}: the zip file ends without a sound directory")
        return
    for member in wheel.infolist():
        name = f"{path}({member.filename})"
        try:
            with wheel.open(member) as packed:
                kind = _format(member.filename, head := packed.read(_HEAD_BYTES))
                if kind in (Format.UNKNOWN, Format.ZIP):
                    continue
                if member.file_size > min(budget, allowance(member.compress_size)):
                    raise ValueError(f"it claims {member.file_size} bytes, which is over the limit")
                budget -= member.file_size
                # A library can be a gigabyte, so it goes to a nameless file and not to memory.
                with tempfile.TemporaryFile() as copy:
                    copy.write(head)
                    shutil.copyfileobj(packed, copy)
                    copy.flush()
                    data = _map(copy)
        except Exception as error:  # Each of zipfile's decompressors has errors of its own.
            yield Unreadable(name, f"offset {member.header_offset:#x}: {error}")
        else:
            yield from _unpack(File(name, kind, data))
