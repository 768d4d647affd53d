"""Operands for the sweep: edge cases, then seeded random values that aim at rounding's corners.

The recording depends on every bit of these, so any change here needs a new one.
"""

import zlib
from functools import cache

import numpy as np

from tests.conformance.forms import width

ROWS = 16384
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
"""Bits of exponent and of fraction."""

_NUMBERS = [0.5, 1, 1.5, 2, 2.5, 3, 126, 127.5, 128, 149.5, 255.5, 448, 464, 57344, 65504, 65520]
_NUMBERS += [2.0**-126 * (1 - quarters * 2.0**-26) for quarters in (2, 3, 4)]
_POWERS = [-150, -149, -126, -25, -24, -14, 15, 16, 24, 31, 32, 63, 64, 127, 128]


def decode(bits, kind):
    """Bit patterns as f64 values."""
    if kind == "bf16":
        return decode(bits.astype("u4") << 16, "f32")
    size = width(kind) // 8
    with np.errstate(all="ignore"):
        return bits.astype(f"u{size}").view(f"f{size}").astype("f8")


def _encode(values, kind):
    if kind == "bf16":
        return _encode(values, "f32") >> 16
    size = width(kind) // 8
    # Which NaN an invalid operation gives depends on the processor.
    numbers = np.where(np.isnan(values), 0, values)
    return numbers.astype(f"f{size}").view(f"u{size}").astype("u8")


def _mix(random, *columns):
    return np.choose(random.randint(len(columns), size=ROWS), columns)


def _words(random, bits):
    """Random words, many of which have a run of zeros or of ones at either end."""
    words = random.randint(1 << bits, size=ROWS, dtype="u8")
    run = (np.uint64(1) << random.randint(bits, size=ROWS).astype("u8")) - 1
    endings = words & ~run, words | run, words & ~run | 1
    return _mix(random, words, words, *endings, words & run | ~run & np.uint64((1 << bits) - 1))


def _integers(random, bits):
    powers = [1 << shift for shift in (7, 8, 15, 16, 23, 24, 31, 32, 53, 63) if shift < bits]
    mask = (1 << bits) - 1
    edges = [n & mask for p in (1, 3, *powers) for n in (p, p - 1, -p)]
    short = _words(random, bits) >> random.randint(bits, size=ROWS).astype("u8")
    edges = np.array(edges, "u8")
    others = _words(random, bits), short, -short & np.uint64(mask), random.choice(edges, ROWS)
    return edges, _mix(random, *others)


def _floats(random, kind):
    exponent_bits, fraction_bits = FLOATS[kind]
    bias, normal, sign = (1 << exponent_bits - 1) - 1, 1 << fraction_bits, 1 << width(kind) - 1
    infinity, one = sign - normal, bias * normal
    limits = [0, 1, normal - 1, normal, normal + 1, one - 1, one + 1, infinity - 1, infinity]
    limits = np.array([*limits, infinity + 1, infinity + normal * 3 // 4], "u8")
    numbers = _encode(np.array(_NUMBERS + [2.0**power for power in _POWERS]), kind)
    edges = np.concatenate([limits, limits | np.uint64(sign), numbers, numbers | np.uint64(sign)])
    exponents = _mix(
        random,
        random.randint(-4, 8, ROWS),
        random.randint(-27, 34, ROWS),
        random.choice([*_POWERS, -bias, bias], ROWS) + random.randint(-2, 2, ROWS),
        random.randint(-bias, bias + 1, ROWS),
    )
    fields = np.where(abs(exponents) > bias, bias, exponents + bias).astype("u8")
    signs = random.randint(2, size=ROWS).astype("u8") * np.uint64(sign)
    values = signs | fields << fraction_bits | _words(random, fraction_bits)
    special = _mix(
        random, random.choice(edges[: 2 * len(limits)], ROWS), random.choice(edges, ROWS)
    )
    return edges, _mix(random, values, values, special)


def _related(random, kind, earlier, independent):
    """Make some of an operand cancel the earlier ones, or take the result to the least normal."""
    a, *others = (decode(column, kind) for column in earlier)
    least = 2.0 ** (2 - (1 << FLOATS[kind][0] - 1))
    if others:
        product = a * others[0]
        aims = -product, least - product, product * 2.0 ** random.randint(-60, 60, ROWS)
    else:
        aims = -a, a, least / a, a / least
    near = _encode(_mix(random, *aims), kind) + random.randint(-1, 2, ROWS).astype("u8")
    return _mix(random, independent, independent, near & np.uint64((1 << width(kind)) - 1))


def _column(random, kind, earlier):
    if kind == "pred":
        return random.randint(2, size=ROWS).astype("u8")
    if kind == "n":
        large = random.choice([255, 256, 257, 0x10008, 2**31, 2**32 - 1, 2**32 - 2], ROWS)
        counts = [random.randint(limit, size=ROWS) for limit in (9, 34, 34, 70)]
        return _mix(random, large, *counts).astype("u8")
    edges, values = _floats(random, kind) if kind in FLOATS else _integers(random, width(kind))
    if not earlier:
        values[: len(edges)] = edges
    elif kind in FLOATS:
        return _related(random, kind, earlier, values)
    return _mix(random, *[values] * 7, earlier[0]) if earlier else values


def _columns(random, kinds):
    columns = []
    for kind in kinds:
        alike = [column for column, other in zip(columns, kinds, strict=False) if other == kind]
        columns.append(_column(random, kind, alike))
    return np.array(columns)


@cache
def operands(kinds):
    """One row of 64-bit words for each of an instruction's operands."""
    random = np.random.RandomState(zlib.crc32(" ".join(kinds).encode()))  # Its stream is frozen.
    with np.errstate(all="ignore"):
        single = [kind.removesuffix("x2") for kind in kinds]
        table = _columns(random, single)
        paired = [kind.endswith("x2") for kind in kinds]
        table[paired] |= _columns(random, single)[paired, ::-1] << 16
    return table
