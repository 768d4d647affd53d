"""The tables through which a loader finds a library's symbols: names, hash and versions."""

import struct
from collections.abc import Callable, Mapping, Sequence

from translator.link import elf
from translator.link.objects import Section, Symbol

_BLOOM_SHIFT = 26


def table(name: str, kind: int, data: bytes | bytearray, entry_bytes: int = 0) -> Section:
    return Section(name, kind, elf.SHF_ALLOC, bytearray(data), entry_bytes=entry_bytes)


class SymbolTables:
    """Sized when made, so that they can be placed; `fill` then writes the addresses."""

    def __init__(
        self, imports: Sequence[Symbol], exports: Sequence[Symbol], rename: Callable[[str], str]
    ) -> None:
        self.strings = elf.StringTable()
        self._bucket_count = len(exports) // 2 + 1
        # A GNU hash chain is a run of neighbouring symbols.
        self._exports = sorted(exports, key=lambda each: self._bucket(each.name))
        self._first_export = 1 + len(imports)
        self._names = {each: self.strings.offset(rename(each.name)) for each in imports}
        self._names |= {each: self.strings.offset(each.name) for each in self._exports}
        self.indexes = {symbol: index for index, symbol in enumerate(self._names, 1)}

        self._text = Section(".dynstr", elf.SHT_STRTAB, elf.SHF_ALLOC, self.strings.data)
        room = bytes(elf.SYMBOL.size * (1 + len(self._names)))
        self.symbols = table(".dynsym", elf.SHT_DYNSYM, room, elf.SYMBOL.size)
        self.symbols.link, self.symbols.info = self._text, 1
        hashes = table(".gnu.hash", elf.SHT_GNU_HASH, self._hash_table())
        hashes.link = self.symbols
        self.by_tag = {
            elf.DT_GNU_HASH: hashes,
            elf.DT_SYMTAB: self.symbols,
            elf.DT_STRTAB: self._text,
        }

    def define_version(self, soname: str, version: str) -> None:
        """Give every export this one version."""
        size = elf.VERSION_DEFINITION.size
        definitions = b"".join(
            elf.VERSION_DEFINITION.pack(
                1,
                flags,
                index,
                1,
                elf.sysv_hash(name),
                size - 8,
                step,
                self.strings.offset(name),
                0,
            )
            for name, flags, index, step in [
                (soname, elf.VER_FLG_BASE, 1, size),
                (version, 0, 2, 0),
            ]
        )
        defined = table(".gnu.version_d", elf.SHT_GNU_VERDEF, definitions)
        defined.link, defined.info = self._text, 2
        indexes = [0, *(2 if each.section else elf.VER_NDX_GLOBAL for each in self._names)]
        used = table(".gnu.version", elf.SHT_GNU_VERSYM, _pack("H", indexes), 2)
        used.link = self.symbols
        self.by_tag |= {elf.DT_VERDEF: defined, elf.DT_VERSYM: used}

    def fill(self, section_indexes: Mapping[Section, int]) -> None:
        for symbol, name in self._names.items():
            home = (section_indexes[symbol.section], symbol.address) if symbol.section else (0, 0)
            at = self.indexes[symbol] * elf.SYMBOL.size
            elf.SYMBOL.pack_into(self.symbols.data, at, name, symbol.info, 0, *home, symbol.size)

    def _bucket(self, name: str) -> int:
        return elf.gnu_hash(name) % self._bucket_count

    def _hash_table(self) -> bytes:
        # A preloaded library is asked for every symbol of the process: the filter must be sparse.
        bloom = [0] * (1 << (len(self._exports) // 4).bit_length())
        buckets = [0] * self._bucket_count
        chains: list[int] = []
        for index, symbol in enumerate(self._exports, self._first_export):
            value = elf.gnu_hash(symbol.name)
            bloom[value // 64 % len(bloom)] |= 1 << value % 64 | 1 << (value >> _BLOOM_SHIFT) % 64
            if buckets[value % len(buckets)]:
                chains[-1] &= ~1  # the low bit ends a chain
            else:
                buckets[value % len(buckets)] = index
            chains.append(value | 1)
        header = [len(buckets), self._first_export, len(bloom), _BLOOM_SHIFT]
        return _pack("I", header) + _pack("Q", bloom) + _pack("I", buckets + chains)


def _pack(code: str, values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}{code}", *values)
