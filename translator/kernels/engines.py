"""The recurrences behind cuRAND's sequences: Marsaglia's XORWOW, L'Ecuyer's MRG32k3a, and the
Philox 4x32-10 of Salmon and others."""

from runtime.library_records import MRG_FACTORS, MRG_MODULI, XORWOW_BITS, XORWOW_STEP, Engine
from runtime.native import inline, load, u32, u64
from translator.kernels.generic import FORMS

State = tuple[u32, u32, u32, u32, u32, u32]

_PHILOX_ROUNDS = 10
_PHILOX_FACTORS = 0xD2511F53, 0xCD9E8D57
_PHILOX_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_XORWOW_ROW_BYTES = XORWOW_BITS // 8
_MRG_MATRIX_BYTES = 36


@inline
def step(a: u32, b: u32, c: u32, d: u32, e: u32, f: u32) -> State:
    if FORMS.a == Engine.XORWOW:
        mixed = a ^ a >> 2
        return b, c, d, e, e ^ e << 4 ^ mixed ^ mixed << 1, f + XORWOW_STEP
    first = u64(b) * MRG_FACTORS[0][1] + u64(MRG_MODULI[0] - a) * -MRG_FACTORS[0][0]
    second = u64(f) * MRG_FACTORS[1][2] + u64(MRG_MODULI[1] - d) * -MRG_FACTORS[1][0]
    return b, c, _modulo(first, MRG_MODULI[0]), e, f, _modulo(second, MRG_MODULI[1])


@inline
def output(a: u32, b: u32, c: u32, d: u32, e: u32, f: u32) -> u32:
    """What the last step gave. MRG32k3a's lies between 1 and its first modulus."""
    if FORMS.a == Engine.XORWOW:
        return e + f
    return c - f if c > f else c - f + MRG_MODULI[0]


@inline
def jump(jumps: int, number: int, a: u32, b: u32, c: u32, d: u32, e: u32, f: u32) -> State:
    """Multiply by the matrix of that number."""
    if FORMS.a == Engine.MRG32K3A:
        matrices = jumps + number * 2 * _MRG_MATRIX_BYTES
        a, b, c = _transform(matrices, a, b, c, MRG_MODULI[0])
        d, e, f = _transform(matrices + _MRG_MATRIX_BYTES, d, e, f, MRG_MODULI[1])
        return a, b, c, d, e, f
    p = q = r = s = t = u32(0)
    row = jumps + number * XORWOW_BITS * _XORWOW_ROW_BYTES
    for _ in range(XORWOW_BITS // 32):
        for bit in range(u32(32)):
            mask = -(a >> bit & 1)
            p, q = p ^ load(u32, row) & mask, q ^ load(u32, row + 4) & mask
            r, s = r ^ load(u32, row + 8) & mask, s ^ load(u32, row + 12) & mask
            t ^= load(u32, row + 16) & mask
            row += _XORWOW_ROW_BYTES
        a, b, c, d = b, c, d, e
    return p, q, r, s, t, f  # The counter comes full circle in a jump of 2**67.


@inline
def philox(key: u64, sequence: u32, counter: u64) -> tuple[u32, u32, u32, u32]:
    a, b, c, d = u32(counter), u32(counter >> 32), sequence, u32(0)
    low, high = u32(key), u32(key >> 32)
    for _ in range(_PHILOX_ROUNDS):
        left, right = u64(a) * _PHILOX_FACTORS[0], u64(c) * _PHILOX_FACTORS[1]
        a, b, c, d = u32(right >> 32) ^ b ^ low, u32(right), u32(left >> 32) ^ d ^ high, u32(left)
        low, high = low + _PHILOX_KEY_STEPS[0], high + _PHILOX_KEY_STEPS[1]
    return a, b, c, d


@inline
def _transform(matrix: int, a: u32, b: u32, c: u32, modulus: u32) -> tuple[u32, u32, u32]:
    return (
        _dot(matrix, a, b, c, modulus),
        _dot(matrix + 12, a, b, c, modulus),
        _dot(matrix + 24, a, b, c, modulus),
    )


@inline
def _dot(row: int, a: u32, b: u32, c: u32, modulus: u32) -> u32:
    first = _fold(u64(load(u32, row)) * a, modulus) + _fold(u64(load(u32, row + 4)) * b, modulus)
    return _modulo(first + _fold(u64(load(u32, row + 8)) * c, modulus), modulus)


@inline
def _modulo(number: u64, modulus: u32) -> u32:
    """Of a number below 2**55, by a modulus within 2**15 of 2**32."""
    number = _fold(_fold(number, modulus), modulus)
    return u32(number - modulus if number >= modulus else number)


@inline
def _fold(number: u64, modulus: u32) -> u64:
    """A smaller number with the same remainder."""
    return (number >> 32) * u64(-modulus) + u32(number)
