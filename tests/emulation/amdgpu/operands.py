"""Reads and writes operands as numpy arrays of a given type."""

import re
from typing import NamedTuple

import numpy as np

from tests.emulation.amdgpu.errors import IllegalInstruction
from tests.emulation.amdgpu.residents import PRIVATE_APERTURE, SHARED_APERTURE
from tests.emulation.amdgpu.waves import EXEC, M0, SCC, TTMP, VCC, pack_lanes

TYPES = {
    f"{letter}{bits}": np.dtype(f"{kind}{bits // 8}")
    for letter, kind in {"b": "u", "u": "u", "i": "i", "f": "f"}.items()
    for bits in (8, 16, 32, 64)
    if (letter, bits) != ("f", 8)
}
U16, U32, U64, F16, F32, F64 = (TYPES[name] for name in ("u16", "u32", "u64", "f16", "f32", "f64"))
MASK = TYPES["mask"] = np.dtype(bool)
"""One bit for each lane, in scalar registers."""

LOW_HALF, HIGH_HALF = HALVES = (0, 16), (16, 16)

_NAMED_REGISTERS = {
    "vcc": VCC,
    "vcc_lo": VCC,
    "vcc_hi": VCC + 1,
    "m0": M0,
    "src_scc": SCC,
    "exec": EXEC,
    "exec_lo": EXEC,
    "exec_hi": EXEC + 1,
}
_NAMED_CONSTANTS = {
    "null": 0,
    "off": 0,
    "src_shared_base": SHARED_APERTURE,
    "src_private_base": PRIVATE_APERTURE,
}
_SOURCE_MODIFIERS = {
    r"-([^\d].*)|neg\((.*)\)": "negated",
    r"\|(.*)\|": "absolute",
    r"sext\((.*)\)": "sign_extended",
}


class Operand(NamedTuple):
    file: str
    """"s", "v" or "a" for registers; "inline" or "literal" for constants."""
    value: int | float
    """The constant, or the number of the first register."""
    field: tuple[int, int] | None = None
    """The lowest bit and the width of the part of the register that is meant."""
    unused: str = "UNUSED_PRESERVE"
    """What a write does to the rest."""
    negated: bool = False
    absolute: bool = False
    sign_extended: bool = False

    def after(self, count):
        """The register that comes `count` places later."""
        return self._replace(value=self.value + count)


def operand(text):
    for pattern, modifier in _SOURCE_MODIFIERS.items():
        if match := re.fullmatch(pattern, text):
            return operand(match[match.lastindex])._replace(**{modifier: True})
    if match := re.fullmatch(r"([sva]|ttmp)\[?(\d+)(?::\d+\])?(\.[lh])?", text):
        file, first = ("s", TTMP) if match[1] == "ttmp" else (match[1], 0)
        return Operand(file, first + int(match[2]), {".l": LOW_HALF, ".h": HIGH_HALF}.get(match[3]))
    if text in _NAMED_REGISTERS:
        return Operand("s", _NAMED_REGISTERS[text])
    if text in _NAMED_CONSTANTS:
        return Operand("inline", _NAMED_CONSTANTS[text])
    if match := re.fullmatch(r"(?:lit\()?(-?0x[\da-f]+)\)?", text):
        return Operand("literal", int(match[1], 16))
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return Operand("inline", float(text) if "." in text else int(text))
    raise IllegalInstruction(f"unknown operand {text}")


def unsigned(dtype):
    return np.dtype(f"u{dtype.itemsize}")


def reader(source, dtype):
    """A function of a `Waves` that gives the operand's value, perhaps as a view of its register."""
    if dtype == MASK and source.file == "s":
        return lambda waves: waves.mask(source.value)
    if dtype == MASK:
        read_bits = reader(source, U64)
        return lambda waves: read_bits(waves) >> np.arange(waves.lanes, dtype=U64) & 1 != 0
    read = _register_reader(source, dtype)
    if source.field or dtype.itemsize < 4:
        read = _field_reader(read, source, dtype)
    if source.absolute or source.negated:
        read = _sign_changer(read, source, dtype)
    return read if dtype in (U32, U64) else lambda waves: read(waves).view(dtype)


def _register_reader(source, dtype):
    """Gives 32 or 64 bits, unsigned."""
    file, number, wide = source.file, source.value, dtype.itemsize == 8
    if file in ("inline", "literal"):
        constant = np.array([[_constant_bits(source, dtype)]], U64).astype(U64 if wide else U32)
        return lambda waves: constant
    if file == "s" and wide:
        return lambda waves: waves.scalars[:, number : number + 2].view(U64)
    if file == "s":
        return lambda waves: waves.scalars[:, number : number + 1]
    if wide:
        return lambda waves: pair(waves.files[file][number + 1], waves.files[file][number])
    return lambda waves: waves.files[file][number]


def pair(high, low):
    return high.astype(U64) << 32 | low


def _constant_bits(source, dtype):
    if isinstance(source.value, float):
        format = dtype if dtype.kind == "f" else F64 if dtype.itemsize == 8 else F32
        return np.array(source.value, format).view(unsigned(format))
    if source.file == "literal" and dtype == F64:
        return source.value << 32
    if source.file == "literal" and dtype == TYPES["i64"]:
        return ((source.value % 2**32 ^ 2**31) - 2**31) % 2**64
    return source.value % 2**64


def _field_reader(read, source, dtype):
    lowest, width = source.field or LOW_HALF
    shifted = TYPES["i32"] if source.sign_extended else U32
    bits = unsigned(dtype)
    return lambda waves: ((read(waves) << 32 - lowest - width).view(shifted) >> 32 - width).astype(
        bits
    )


def _sign_changer(read, source, dtype):
    sign = unsigned(dtype).type(1 << 8 * dtype.itemsize - 1)
    kept, flipped = ~(sign * source.absolute), sign * source.negated
    return lambda waves: read(waves) & kept ^ flipped


def writer(target, dtype):
    """A function of a `Waves` and a value. Integers wrap; a float must have the type `dtype`.

    Vector registers change in active lanes only. A mask gets zeros for the other lanes.
    """
    if target.file == "inline":
        return lambda waves, value: None
    if dtype == MASK:
        write_words = _scalar_writer(target.value)
        return lambda waves, value: write_words(waves, pack_lanes(value & waves.active))
    write = _register_writer(target, wide=dtype.itemsize == 8)
    if target.field or dtype.itemsize < 4:
        write = _field_writer(write, target, dtype)
    bits = unsigned(dtype)
    return (lambda waves, value: write(waves, value.view(bits))) if dtype.kind == "f" else write


def _register_writer(target, wide):
    file, number = target.file, target.value
    if file == "s":
        write_words = _scalar_writer(number)
        if wide:
            return lambda waves, value: write_words(waves, value.astype(U64).view(U32))
        return write_words

    def write(waves, value):
        registers = waves.files[file]
        np.copyto(registers[number], value, "unsafe", waves.active)
        if wide:
            np.copyto(registers[number + 1], value >> 32, "unsafe", waves.active)

    return write


def _scalar_writer(number):
    def write(waves, words):
        waves.scalars[:, number : number + words.shape[1]] = words
        if number in (EXEC, EXEC + 1):
            waves.active = waves.mask(EXEC)

    return write


def _field_writer(write, target, dtype):
    lowest, width = target.field or LOW_HALF
    ones = np.uint32(2**width - 1 << lowest)
    read_whole = _register_reader(target, U32)

    def write_field(waves, value):
        placed = value.astype(unsigned(dtype)).astype(U32) << lowest & ones
        if target.unused == "UNUSED_PRESERVE":
            placed = placed | read_whole(waves) & ~ones
        elif target.unused == "UNUSED_SEXT":
            above = 32 - lowest - width
            placed = (placed << above).view(np.int32) >> above
        write(waves, placed)

    return write_field
