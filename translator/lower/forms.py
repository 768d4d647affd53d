"""An instruction's form: its name, its modifiers and its types."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from translator.ir import I8, VOID, FloatMode, Rounding, Type
from translator.ir.types import FLOATS, INTEGERS

T = TypeVar("T")


@dataclass(frozen=True, eq=False, slots=True)
class PtxType:
    name: str
    bits: int
    ir: Type
    """What holds it. Only f32 and f64 are floats in the IR; the other formats travel as bits."""
    signed: bool

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def wide(self) -> "PtxType":
        return TYPES[f"{self.name[0]}{2 * self.bits}"]


def _type(name: str, bits: int) -> PtxType:
    holder = (
        FLOATS[bits] if name in ("f32", "f64") else INTEGERS.get(bits, I8 if bits < 8 else VOID)
    )
    return PtxType(name, bits, holder, signed=name[0] == "s")


_NAMES_BY_BITS = {
    1: "pred b1",
    2: "s2 u2",
    4: "s4 u4",
    8: "b8 s8 u8 e4m3 e5m2",
    16: "b16 s16 u16 f16 bf16 e4m3x2 e5m2x2",
    32: "b32 s32 u32 f32 tf32 f16x2 bf16x2 s16x2 u16x2",
    64: "b64 s64 u64 f64 f32x2",
    128: "b128",
}
TYPES = {name: _type(name, n) for n, names in _NAMES_BY_BITS.items() for name in names.split()}
PRED, U32, S32, U64 = TYPES["pred"], TYPES["u32"], TYPES["s32"], TYPES["u64"]

ROUNDINGS = {"rn": Rounding.NEAREST, "rz": Rounding.ZERO, "rm": Rounding.DOWN, "rp": Rounding.UP}

# Words for the patterns of rules.
SIGNED = "s16|s32|s64"
INTEGER = f"u16|u32|u64|{SIGNED}"
BITS = "b16|b32|b64"
ROUNDING = "|".join(ROUNDINGS)


class Form:
    def __init__(self, opcode: str) -> None:
        self.opcode = "".join(opcode.split())
        self.name, *words = self.opcode.split(".")
        self.types = tuple(TYPES[word] for word in words if word in TYPES)
        self.modifiers = tuple(word for word in words if word not in TYPES)

    def __contains__(self, modifier: str) -> bool:
        return modifier in self.modifiers

    @cached_property
    def type(self) -> PtxType:
        """The first type, which is usually the only one."""
        return self.types[0]

    @cached_property
    def mode(self) -> FloatMode | None:
        mode = FloatMode(self.choice(ROUNDINGS, Rounding.NEAREST), flush="ftz" in self)
        return None if mode == FloatMode() else mode

    @cached_property
    def rounding(self) -> FloatMode | None:
        """The mode without its `.ftz`."""
        rounding = self.choice(ROUNDINGS, Rounding.NEAREST)
        return None if rounding is Rounding.NEAREST else FloatMode(rounding)

    @cached_property
    def length(self) -> int:
        """The N of `.vN`."""
        return self.choice({"v2": 2, "v4": 4, "v8": 8}, 1)

    def choice(self, meanings: Mapping[str, T], default: T | None = None) -> T:
        """The meaning of the first modifier that has one."""
        for modifier in self.modifiers:
            if modifier in meanings:
                return meanings[modifier]
        assert default is not None, f"the rule for {self.opcode} must require one of {meanings}"
        return default
