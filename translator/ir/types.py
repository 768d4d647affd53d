"""The IR's value types. Addresses are integers; 16-bit and 8-bit floats travel as their bits."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False, slots=True)
class Type:
    name: str
    bits: int
    is_float: bool = False

    @property
    def size(self) -> int:
        """Bytes in memory."""
        return (self.bits + 7) // 8

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    def signed(self, bits: int) -> int:
        """The two's-complement reading of the low bits of `bits`."""
        half = 1 << self.bits - 1
        return (bits + half & self.mask) - half

    def __repr__(self) -> str:
        return self.name


VOID = Type("void", 0)
I1, I8, I16, I32, I64 = (Type(f"i{bits}", bits) for bits in (1, 8, 16, 32, 64))
F32, F64 = (Type(f"f{bits}", bits, is_float=True) for bits in (32, 64))

INTEGERS = {kind.bits: kind for kind in (I1, I8, I16, I32, I64)}
FLOATS = {kind.bits: kind for kind in (F32, F64)}
