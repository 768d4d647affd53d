"""How far the PTX manual lets each approximate form stray from the true function."""

import numpy as np

from tests.conformance.operands import FLOATS, decode

FUNCTIONS = {
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "div": np.divide,
}


def is_approximate(form):
    return "approx" in form.modifiers or "full" in form.modifiers


def _bound(name, kind, x, size, last_place):
    """The absolute error allowed at operand `x`, where the true result has this size."""
    match name, kind:
        case "ex2", "f32":
            return 2.5 * last_place  # Two places from the correctly rounded result.
        case "ex2", _:
            return size * 2.0 ** (-9.9 if kind == "f16" else -7)
        case "lg2", _:
            return 2.0**-22 * np.maximum(size, 1)
        case "sin" | "cos", _:
            near, far = abs(x) <= 2 * np.pi, abs(x) <= 100 * np.pi
            return np.select([near, far], [2.0**-20.5, 2.0**-14.7], 2)
        case "tanh", "f32":
            return size * 2.0**-11
        case "tanh", _:
            return 2.0 ** (-10.987 if kind == "f16" else -8)
        case "rcp", "f32":
            return 1.5 * last_place
        case "sqrt" | "rsqrt", "f32":
            return size * 2.0 ** (-23 if name == "sqrt" else -22.9)
        case "div", _:
            return 2.5 * last_place
    return 2 * last_place


def _strays(form, kind, operands, results):
    name, flushes = form.modifiers[0], "ftz" in form.modifiers
    exponent_bits, fraction_bits = FLOATS[kind]
    least = 2.0 ** (2 - (1 << exponent_bits - 1))
    if kind == "f64" and flushes:  # These forms see and give only the high word.
        operands, fraction_bits = operands >> 32 << 32, 20
    values = decode(operands, kind)
    if flushes or name in ("sin", "cos"):
        values = np.where(abs(values) < least, values * 0, values)
    if name == "div" and "approx" in form.modifiers:  # The divisor's reciprocal is flushed.
        values[1] *= np.where(abs(values[1]) > 2.0**126, np.inf, 1)
    true, got = FUNCTIONS[name](*values), decode(results, kind)
    last_place = 2.0 ** (np.floor(np.log2(np.maximum(abs(true), least))) - fraction_bits)
    bound = np.maximum(_bound(name, kind, values[0], abs(true), last_place), last_place)
    overflowed = np.isinf(got) & (abs(true) + bound >= 4 / least * (1 - 2.0**-fraction_bits))
    flushed = flushes & (got == 0) & (abs(true) - bound < least)
    unflushed = flushes & (got != 0) & (abs(got) < least)
    close = np.isfinite(true) & (abs(got - true) <= bound) & ~unflushed
    at_limit = (overflowed | flushed | (got == true)) & (np.signbit(got) == np.signbit(true))
    return ~(close | at_limit | np.isnan(got) & np.isnan(true))


def strays(form, operands, results):
    """Which results lie outside the bound."""
    kind = form.result.removesuffix("x2")
    shifts = (0,) if kind == form.result else (0, 16)
    with np.errstate(all="ignore"):
        return np.any([_strays(form, kind, operands >> s, results >> s) for s in shifts], axis=0)
