"""All that the linker knows about particular processors."""

import enum
import struct
from collections.abc import Callable, Mapping
from typing import NamedTuple

from translator.link.objects import LinkError, Relocation, Section


class Reach(enum.Enum):
    """How a relocation gets to its symbol."""

    DIRECT = enum.auto()  # by distance
    CALL = enum.auto()  # by distance, to a stub if the symbol is imported
    TABLE = enum.auto()  # by the distance to its entry in the global offset table
    POINTER = enum.auto()  # by an address, which only the loader knows


class Rule(NamedTuple):
    reach: Reach
    encode: Callable[[int], bytes]


class Machine(NamedTuple):
    rules: Mapping[int, Rule]
    symbol_relocation: int  # asks the loader for a symbol's address plus the addend
    base_relocation: int  # asks the loader for the library's address plus the addend
    stub: Callable[[int], bytes]  # jumps through the pointer that lies so far from the stub

    def rule(self, relocation: Relocation) -> Rule:
        if relocation.kind not in self.rules:
            name = relocation.symbol.name
            raise LinkError(f"relocation type {relocation.kind} against {name} is not supported")
        return self.rules[relocation.kind]

    def write_distance(self, section: Section, relocation: Relocation, target: int) -> None:
        distance = target + relocation.addend - section.address - relocation.offset
        field = self.rule(relocation).encode(distance)
        section.data[relocation.offset : relocation.offset + len(field)] = field


_WORD, _QUAD = struct.Struct("<i").pack, struct.Struct("<q").pack

_X86_64 = Machine(
    rules={
        1: Rule(Reach.POINTER, _QUAD),  # R_X86_64_64
        2: Rule(Reach.DIRECT, _WORD),  # R_X86_64_PC32
        4: Rule(Reach.CALL, _WORD),  # R_X86_64_PLT32
        9: Rule(Reach.TABLE, _WORD),  # R_X86_64_GOTPCREL
        24: Rule(Reach.DIRECT, _QUAD),  # R_X86_64_PC64
        41: Rule(Reach.TABLE, _WORD),  # R_X86_64_GOTPCRELX
        42: Rule(Reach.TABLE, _WORD),  # R_X86_64_REX_GOTPCRELX
    },
    symbol_relocation=1,
    base_relocation=8,
    stub=lambda distance: b"\xff\x25" + _WORD(distance - 6) + b"\xcc\xcc",
)

_AMDGPU = Machine(
    rules={
        3: Rule(Reach.POINTER, _QUAD),  # R_AMDGPU_ABS64
        4: Rule(Reach.DIRECT, _WORD),  # R_AMDGPU_REL32
        5: Rule(Reach.DIRECT, _QUAD),  # R_AMDGPU_REL64
        10: Rule(Reach.DIRECT, lambda distance: _QUAD(distance)[:4]),  # R_AMDGPU_REL32_LO
        11: Rule(Reach.DIRECT, lambda distance: _QUAD(distance)[4:]),  # R_AMDGPU_REL32_HI
    },
    symbol_relocation=3,
    base_relocation=13,
    stub=lambda _: b"",  # A code object has no imports.
)

MACHINES = {62: _X86_64, 224: _AMDGPU}  # by e_machine
