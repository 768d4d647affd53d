"""The layouts and numbers of 64-bit little-endian ELF, under the specification's names."""

from struct import Struct

HEADER = Struct("<16sHHIQQQIHHHHHH")
PROGRAM_HEADER = Struct("<IIQQQQQQ")
SECTION_HEADER = Struct("<IIQQQQIIQQ")
SYMBOL = Struct("<IBBHQQ")
RELOCATION = Struct("<QIIq")  # r_info is split into its type and its symbol
DYNAMIC_ENTRY = Struct("<qQ")
VERSION_DEFINITION = Struct("<HHHHIIIII")  # an Elf64_Verdef and its one Elf64_Verdaux

PAGE_BYTES = 4096
ET_DYN = 3

PT_NULL, PT_LOAD, PT_DYNAMIC, PT_NOTE, PT_GNU_STACK = 0, 1, 2, 4, 0x6474E551
PF_X, PF_W, PF_R = 1, 2, 4

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_DYNAMIC = 1, 2, 3, 4, 6
SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 7, 8, 11
SHT_GNU_HASH, SHT_GNU_VERDEF, SHT_GNU_VERSYM = 0x6FFFFFF6, 0x6FFFFFFD, 0x6FFFFFFF
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR = 1, 2, 4

STB_LOCAL = 0
STV_DEFAULT, STV_PROTECTED = 0, 3
VER_NDX_GLOBAL, VER_FLG_BASE = 1, 1

DT_NULL, DT_NEEDED, DT_STRTAB, DT_SYMTAB, DT_RELA, DT_RELASZ, DT_RELAENT = 0, 1, 5, 6, 7, 8, 9
DT_STRSZ, DT_SYMENT, DT_INIT, DT_SONAME = 10, 11, 12, 14
DT_GNU_HASH, DT_VERSYM, DT_FLAGS_1 = 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFB
DT_VERDEF, DT_VERDEFNUM = 0x6FFFFFFC, 0x6FFFFFFD
DF_1_NOW, DF_1_NODELETE, DF_1_INITFIRST = 0x1, 0x8, 0x20


def gnu_hash(name: str) -> int:
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


def sysv_hash(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


class StringTable:
    """The contents of a string section, growing as offsets are asked for."""

    def __init__(self) -> None:
        self.data = bytearray(1)
        self._offsets = {"": 0}

    def offset(self, text: str) -> int:
        if text not in self._offsets:
            self._offsets[text] = len(self.data)
            self.data += text.encode(errors="surrogateescape") + b"\0"
        return self._offsets[text]
