"""An x86-64 ELF file as functions, instructions and pointers. It is mapped, never read whole."""

import mmap
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import capstone
import numpy as np
from elftools.elf.dynamic import DynamicSegment
from numpy.typing import NDArray

from fatbin.container import FormatError, printable
from fatbin.sections import reading_elf

Addresses = NDArray[np.int64]

_SYMBOL = np.dtype("<u4, u1, u1, <u2, <i8, <i8")
_SYMBOL.names = ("name", "info", "other", "section", "address", "size")
_RELOCATION = np.dtype([("address", "<i8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_FUNCTION_SYMBOL, _RELATIVE_RELOCATION = 2, 8
_UNWIND_INDEX_FORMAT = b"\x01\x1b\x03\x3b"  # version 1, with 32-bit offsets from its own start
_RELATIVE_OPERAND = re.compile(r"\[rip ([+-]) (\w+)\]")
_PROLOGUE_BYTES = 200
_TAG_BYTES = 16
_MAX_SEGMENTS = 256
_LONGEST_NAME = 1024

_disassembler = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)


class Segment(NamedTuple):
    address: int
    offset: int
    size: int
    is_code: bool


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str

    @property
    def is_call_or_jump(self) -> bool:
        return self.mnemonic.removeprefix("bnd ") in ("call", "jmp")

    @property
    def target(self) -> int | None:
        """Where a direct call or jump goes."""
        is_direct = self.is_call_or_jump and self.operands.startswith("0x")
        return int(self.operands, 16) if is_direct else None

    @property
    def variable(self) -> int | None:
        """The address in an operand that is relative to the instruction."""
        match = _RELATIVE_OPERAND.search(self.operands)
        return self.address + self.size + int(match[1] + match[2], 0) if match else None


class Binary:
    """Needs only program headers, except to read symbols."""

    def __init__(self, path: str) -> None:
        self.path = printable(path)
        """For messages."""
        with open(path, "rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        with reading_elf(memoryview(self.data)) as elf:
            self._elf: Any = elf
            if self._elf.num_segments() > _MAX_SEGMENTS:
                raise FormatError(0, f"the ELF file has over {_MAX_SEGMENTS} segments")
            self._read_headers()

    def _read_headers(self) -> None:
        headers = list(self._elf.iter_segments())
        self.segments = [
            Segment(each["p_vaddr"], each["p_offset"], each["p_filesz"], bool(each["p_flags"] & 1))
            for each in headers
            if each["p_type"] == "PT_LOAD"
        ]
        self._unwind_index = next(
            (each["p_vaddr"] for each in headers if each["p_type"] == "PT_GNU_EH_FRAME"), None
        )
        dynamic: list[Any] = [each for each in headers if isinstance(each, DynamicSegment)]
        self._tag_places = {
            each["p_vaddr"] + _TAG_BYTES * index: tag
            for each in dynamic
            for index, tag in enumerate(each.iter_tags())
        }
        self._tags = {tag["d_tag"]: tag["d_val"] for tag in self._tag_places.values()}

    @property
    def base(self) -> int:
        """The address of its first page."""
        return self.segments[0].address & -mmap.PAGESIZE

    @property
    def soname(self) -> str:
        return self._dynamic_string(self._tags["DT_SONAME"]) if "DT_SONAME" in self._tags else ""

    @cached_property
    def dynamic_strings(self) -> bytes:
        return self.read(self._tags.get("DT_STRTAB", 0), self._tags.get("DT_STRSZ", 0))

    def contains(self, text: bytes) -> bool:
        return self.data.find(text, 0) >= 0

    def offset(self, address: int) -> int | None:
        for segment in self.segments:
            if 0 <= address - segment.address < segment.size:
                return address - segment.address + segment.offset
        return None

    def read(self, address: int, size: int) -> bytes:
        start = self.offset(address)
        return b"" if start is None else self.data[start : start + size]

    def pointer(self, address: int) -> int:
        """The pointer that is there once the file is loaded at its own addresses."""
        stored = int.from_bytes(self.read(address, 8), "little")
        return self.relative_pointers.get(address, stored)

    def initializers(self) -> list[int]:
        start = self._tags.get("DT_INIT_ARRAY", 0)
        end = start + self._tags.get("DT_INIT_ARRAYSZ", 0)
        return [self.pointer(address) for address in range(start, end, 8)]

    def dynamic_values(self, *tags: str) -> list[int]:
        """The addresses at which the dynamic section holds the values of these tags."""
        places = self._tag_places.items()
        return [address + _TAG_BYTES // 2 for address, tag in places if tag["d_tag"] in tags]

    def import_at(self, address: int) -> str:
        """The name of the symbol whose address the loader puts there, or nothing."""
        found = self._relocations[self._relocations["address"] == address]["symbol"]
        if not found.any():
            return ""
        entry = self.read(self._tags["DT_SYMTAB"] + int(found[0]) * _SYMBOL.itemsize, 4)
        return self._dynamic_string(int.from_bytes(entry, "little"))

    def functions(self, table: str, pattern: bytes) -> dict[str, int]:
        """The functions that a symbol table defines under names that match `pattern`."""
        section = self._elf.get_section_by_name(table)
        if section is None:
            return {}
        count = section["sh_size"] // _SYMBOL.itemsize
        symbols = np.frombuffer(self.data, _SYMBOL, count, section["sh_offset"])
        symbols = symbols[(symbols["info"] & 15 == _FUNCTION_SYMBOL) & (symbols["section"] != 0)]
        names, match_at = section.stringtable["sh_offset"], re.compile(b"(%s)\0" % pattern).match
        return {
            match[1].decode(): address
            for name, address in symbols[["name", "address"]].tolist()
            if (match := match_at(self.data, names + name, names + name + _LONGEST_NAME))
        }

    @cached_property
    def starts(self) -> list[int]:
        """Where each function that can be unwound starts, in rising order."""
        return list(self._unwind_entries)

    def size(self, function: int) -> int:
        """Is 0 unless a function starts there."""
        entry = self._unwind_entries.get(function)
        return int.from_bytes(self.read(entry + 12, 4), "little") if entry else 0

    def function_around(self, address: int) -> int | None:
        start = self.starts[max(bisect_right(self.starts, address) - 1, 0)]
        return start if 0 <= address - start < self.size(start) else None

    def instructions(self, address: int, size: int | None = None) -> Iterator[Instruction]:
        """Those of the function at `address`, unless `size` says how far to read."""
        code = self.read(address, self.size(address) if size is None else size)
        return (Instruction(*each) for each in _disassembler.disasm_lite(code, address))

    def callees(self, function: int) -> list[int]:
        calls = (each for each in self.instructions(function) if each.mnemonic == "call")
        return [each.target for each in calls if each.target]

    def first_callee(self, function: int) -> int | None:
        prologue = self.instructions(function, min(self.size(function), _PROLOGUE_BYTES))
        return next((each.target for each in prologue if each.mnemonic == "call"), None)

    @cached_property
    def _unwind_entries(self) -> dict[int, int]:
        index = self._unwind_index
        if index is None or self.read(index, 4) != _UNWIND_INDEX_FORMAT:
            return {}
        count = int.from_bytes(self.read(index + 8, 4), "little")
        pairs = np.frombuffer(self.read(index + 12, 8 * count), "<i4").astype(np.int64) + index
        return dict(zip(pairs[::2].tolist(), pairs[1::2].tolist(), strict=True))

    @cached_property
    def _relocations(self) -> NDArray[Any]:
        tables = (
            self.read(self._tags.get(start, 0), self._tags.get(size, 0))
            for start, size in (("DT_RELA", "DT_RELASZ"), ("DT_JMPREL", "DT_PLTRELSZ"))
        )
        return np.frombuffer(b"".join(tables), _RELOCATION)

    @cached_property
    def relative_pointers(self) -> dict[int, int]:
        relative = self._relocations[self._relocations["kind"] == _RELATIVE_RELOCATION]
        return dict(relative[["address", "addend"]].tolist())

    def _dynamic_string(self, start: int) -> str:
        end = self.dynamic_strings.find(0, start)
        return self.dynamic_strings[start:end].decode(errors="replace")
