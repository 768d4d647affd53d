"""What the floating-point instructions compute."""

from functools import partial
from operator import add, eq, ge, gt, le, lt, mul, sub

import numpy as np

from tests.emulation.amdgpu.floats import (
    TOWARD_ZERO,
    is_denormal,
    is_signalling,
    narrow,
    quieten,
)
from tests.emulation.amdgpu.fused import fma
from tests.emulation.amdgpu.integer_operations import join_parts
from tests.emulation.amdgpu.operands import F16, F64, TYPES, U16
from tests.emulation.amdgpu.table import BINARY, TERNARY, UNARY, define, defines

ANY = "f{16,32,64}"


def exact(value):
    return value.astype(F64)


# Rounded arithmetic

rounded = partial(define, rounds=True)
rounded(f"{{s,v}}_add_{ANY}", BINARY, add)
rounded(f"{{s,v}}_sub_{ANY}", BINARY, sub)
rounded(f"v_subrev_{ANY}", BINARY, lambda a, b: b - a)
rounded(f"{{s,v}}_mul_{ANY}", BINARY, mul)
rounded(f"v_fma_{ANY} {{s,v}}_fma{{ak,mk}}_{ANY}", TERNARY, fma)
rounded(f"{{s,v}}_fmac_{ANY}", "T T old -> T", fma)
rounded("v_ldexp_f{32,64}", "T i32 -> T", np.ldexp)
rounded("v_ldexp_f16", "T i16 -> T", lambda a, power: np.ldexp(exact(a), power.clip(-99, 99)))

# Conversions


def to_integer(dtype):
    """Toward zero, saturating. NaN gives 0."""
    limits = np.iinfo(dtype)
    return lambda a: np.where(np.isnan(a), 0, exact(a).clip(limits.min, limits.max)).astype(dtype)


def _halves(low, high):
    return join_parts([low.view(U16), high.view(U16)])


def _convert(a):
    return np.where(np.isnan(a), quieten(a), a) if a.dtype.kind == "f" else exact(a)


for _name in ("f16", "f32", "f64"):
    rounded(f"{{s,v}}_cvt_{_name}_{{f16,f32,f64,u16,i16,u32,i32}}", f"T -> {_name}", _convert)
for _name in ("u16", "i16", "u32", "i32"):
    define(f"{{s,v}}_cvt_{_name}_{ANY}", f"T -> {_name}", to_integer(TYPES[_name]))
for _index in range(4):
    define(f"v_cvt_f32_ubyte{_index}", "u32 -> T", lambda a, index=_index: a >> 8 * index & 255)
define("v_cvt_floor_i32_f32", "T -> i32", lambda a: to_integer(np.int32)(np.floor(a)))
define("s_cvt_hi_f32_f16", "u32 -> f32", lambda a: _convert((a >> 16).astype(U16).view(F16)))
define("v_pack_b32_f16", "T T -> u32", _halves)


@defines("{s,v}_cvt_pk_rtz_f16_f32", "T T -> u32")
def to_halves_toward_zero(*sources):
    return _halves(*(narrow(_convert(a), F16, TOWARD_ZERO) for a in sources))


# Taking numbers apart

for _name, _function in {
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "rndne": np.rint,
}.items():
    define(f"{{s,v}}_{_name}_{ANY}", UNARY, lambda a, function=_function: function(_convert(a)))


def _power_of_two(a):
    return np.where(np.isfinite(a), np.frexp(a)[1], 0)


define(f"v_frexp_mant_{ANY}", UNARY, lambda a: np.frexp(a)[0])
define("v_frexp_exp_i32_f{32,64}", "T -> i32", _power_of_two)
define("v_frexp_exp_i16_f16", "T -> i16", _power_of_two)
define(f"v_fract_{ANY}", UNARY, lambda a: np.minimum(a - np.floor(a), 1 - np.finfo(a.dtype).epsneg))

# Approximations. The hardware's f32 and f16 results may be one unit further off than these.


def _single_precision(value):
    """The last bit stays, since dividing by 1 - 2**-53 rounds wrongly from a coarser guess."""
    fraction, power = np.frexp(value)
    return np.ldexp((fraction.view(np.int64) & ~0x1FFFFFFE).view(F64), power)


def _define_approximation(name, function):
    define(f"v_{name}_f16", UNARY, lambda a: function(exact(a)))
    define(f"v_{name}_f32", UNARY, lambda a: function(exact(a)), denormals="flushed")
    # The guides promise the f64 forms only to within 2**29 units in the last place.
    define(f"v_{name}_f64", UNARY, lambda a: _single_precision(function(a)))


for _name, _function in {
    "{rcp,rcp_iflag}": np.reciprocal,
    "rsq": lambda a: 1 / np.sqrt(a),
    "sqrt": np.sqrt,
    "exp": np.exp2,
    "log": np.log2,
}.items():
    _define_approximation(_name, _function)
define("v_sin_f{16,32}", UNARY, lambda turns: np.sin(np.fmod(exact(turns), 1) * 2 * np.pi))
define("v_cos_f{16,32}", UNARY, lambda turns: np.cos(np.fmod(exact(turns), 1) * 2 * np.pi))

# Order

_PREDICATES = {
    ("lt", "nlt"): lt,
    ("le", "nle"): le,
    ("gt", "ngt"): gt,
    ("ge", "nge"): ge,
    ("eq", "neq"): eq,
    ("lg", "nlg"): lambda a, b: (a < b) | (a > b),
    ("u", "o"): lambda a, b: np.isnan(a) | np.isnan(b),
}
for (_name, _opposite), _function in _PREDICATES.items():
    for _unit, _signature in {"v": "T T -> mask", "s": "T T -> scc"}.items():
        define(f"{_unit}_cmp_{_name}_{ANY}", _signature, _function)
        define(f"{_unit}_cmp_{_opposite}_{ANY}", _signature, lambda a, b, f=_function: ~f(a, b))


def is_in_classes(a, classes):
    """From bit 0: signalling and quiet NaN, then the eight kinds of number from -inf to +inf."""
    from_zero = np.select([a == 0, is_denormal(a), np.isfinite(a)], [0, 1, 2], 3)
    number = np.where(np.signbit(a), 5 - from_zero, 6 + from_zero)
    return classes >> np.select([is_signalling(a), np.isnan(a)], [0, 1], number) & 1 != 0


define("v_cmp_class_f{32,64}", "T u32 -> mask", is_in_classes, denormals="kept")
define("v_cmp_class_f16", "T u16 -> mask", is_in_classes, denormals="kept")


def _precedes(a, b):
    """Like <, with -0 below +0."""
    return (a < b) | (a == b) & np.signbit(a)


def minimum_number(a, b):
    return _prefer_number(a, b, _precedes(a, b))


def maximum_number(a, b):
    return _prefer_number(a, b, _precedes(b, a))


def _prefer_number(a, b, first_wins):
    return _convert(np.where(first_wins | np.isnan(b), a, b))


def _propagating(function, is_contagious):
    def choose(a, b):
        return np.select(
            [is_contagious(a), is_contagious(b)], [quieten(a), quieten(b)], function(a, b)
        )

    return choose


def _extremes(smaller, larger):
    """Each operation that is made of these two, with its number of sources."""

    def median(a, b, c):
        unordered = np.isnan(a) | np.isnan(b) | np.isnan(c)
        middle = larger(smaller(a, b), smaller(larger(a, b), c))
        return np.where(unordered, smaller(smaller(a, b), c), middle)

    return {
        "min": (2, smaller),
        "max": (2, larger),
        "min3": (3, lambda a, b, c: smaller(smaller(a, b), c)),
        "max3": (3, lambda a, b, c: larger(larger(a, b), c)),
        "minmax": (3, lambda a, b, c: larger(smaller(a, b), c)),
        "maxmin": (3, lambda a, b, c: smaller(larger(a, b), c)),
        "med3": (3, median),
    }


def _extremes_propagating(is_contagious):
    return _extremes(*(_propagating(f, is_contagious) for f in (minimum_number, maximum_number)))


def _define_extreme(name):
    count, ignoring_nans = _extremes(minimum_number, maximum_number)[name]
    _, minding_signals = _extremes_propagating(is_signalling)[name]
    _, minding_nans = _extremes_propagating(np.isnan)[name]
    sources = "T " * count
    long_name = name.replace("min", "minimum").replace("max", "maximum")
    define(
        f"{{s,v}}_{name}_{ANY}",
        f"ieee {sources} -> T",
        lambda ieee, *values: (minding_signals if ieee else ignoring_nans)(*values),
    )
    define(f"{{s,v}}_{name}_num_{ANY}", f"{sources} -> T", ignoring_nans)
    if long_name != name:
        define(f"{{s,v}}_{long_name}_{ANY}", f"{sources} -> T", minding_nans)


for _name in _extremes(None, None):
    _define_extreme(_name)
