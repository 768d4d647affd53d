"""Where a seed and an offset put a sequence, and the matrices that lead from one to the next."""

import struct
from functools import cache

from runtime.library_records import MRG_FACTORS, MRG_MODULI, XORWOW_BITS, XORWOW_STEP, Engine

_WORD = 2**32 - 1
_SPACINGS = {Engine.XORWOW: 67, Engine.MRG32K3A: 76}
"""Sequences start 2 to this power steps apart."""

Rows = tuple[tuple[int, ...], ...]


def first_state(engine: Engine, seed: int, steps: int) -> list[int]:
    """The words of sequence 0, after so many steps."""
    if engine is Engine.PHILOX:
        return [steps & _WORD, steps >> 32]
    powers = [power for power in range(steps.bit_length()) if steps >> power & 1]
    return _xorwow(seed, steps, powers) if engine is Engine.XORWOW else _mrg(seed, powers)


@cache
def jumps(engine: Engine, count: int) -> bytes:
    """The matrices that skip 1, 2, 4... sequences, as `translator.kernels.engines` reads them."""
    powers = [_SPACINGS[engine] + bit for bit in range(count)]
    if engine is Engine.XORWOW:
        images = (image for power in powers for image in _xorwow_power(power))
        return b"".join(image.to_bytes(XORWOW_BITS // 8, "little") for image in images)
    rows = (row for power in powers for half in range(2) for row in _mrg_power(half, power))
    return b"".join(struct.pack("3I", *row) for row in rows)


def _xorwow(seed: int, steps: int, powers: list[int]) -> list[int]:
    low = 1099087573 * (seed ^ 0xAAD26B49) & _WORD
    high = 2591861531 * (seed >> 32 ^ 0xF7DCEFDD) & _WORD
    words = 123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low
    state = sum((word & _WORD) << 32 * index for index, word in enumerate(words))
    for power in powers:
        (state,) = _images(_xorwow_power(power), [state])
    counter = 6615241 + low + high + XORWOW_STEP * steps
    return [*(state >> shift & _WORD for shift in range(0, XORWOW_BITS, 32)), counter & _WORD]


@cache
def _xorwow_power(power: int) -> list[int]:
    """What 2 to this power steps make of each state that has one bit set. A step is linear."""
    if power:
        half = _xorwow_power(power - 1)
        return _images(half, half)
    return [_xorwow_step(1 << bit) for bit in range(XORWOW_BITS)]


def _xorwow_step(state: int) -> int:
    oldest, newest = state & _WORD, state >> XORWOW_BITS - 32
    mixed = oldest ^ oldest >> 2
    return state >> 32 | ((newest ^ newest << 4 ^ mixed ^ mixed << 1) & _WORD) << XORWOW_BITS - 32


def _images(matrix: list[int], states: list[int]) -> list[int]:
    """Four bits at a time, through a table of the sums of their rows."""
    images = [0] * len(states)
    for shift in range(0, XORWOW_BITS, 4):
        sums = [0]
        for row in matrix[shift : shift + 4]:
            sums += [each ^ row for each in sums]
        images = [
            image ^ sums[state >> shift & 15] for image, state in zip(images, states, strict=True)
        ]
    return images


def _mrg(seed: int, powers: list[int]) -> list[int]:
    low, high = (seed & _WORD ^ 0x55555555, seed >> 32 ^ 0xAAAAAAAA) if seed else (1, 1)
    state: list[int] = []
    for half, factors in enumerate([(low, high, low), (high, low, high)]):
        column: Rows = tuple((12345 * factor % MRG_MODULI[half],) for factor in factors)
        for power in powers:
            column = _product(_mrg_power(half, power), column, MRG_MODULI[half])
        state += [word for (word,) in column]
    return state


@cache
def _mrg_power(half: int, power: int) -> Rows:
    if power:
        root = _mrg_power(half, power - 1)
        return _product(root, root, MRG_MODULI[half])
    return (0, 1, 0), (0, 0, 1), tuple(factor % MRG_MODULI[half] for factor in MRG_FACTORS[half])


def _product(left: Rows, right: Rows, modulus: int) -> Rows:
    columns = list(zip(*right, strict=True))
    return tuple(
        tuple(sum(map(int.__mul__, row, column)) % modulus for column in columns) for row in left
    )
