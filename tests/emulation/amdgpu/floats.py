"""Floating point under the MODE register: rounding, denormals and NaNs."""

import ctypes
from contextlib import contextmanager

import numpy as np

from tests.emulation.amdgpu.operands import F16, F32, unsigned

# MODE holds two bits of rounding for f32, two for the other formats, then the same for denormals.
NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO = range(4)
KEEP_INPUT_DENORMALS, KEEP_OUTPUT_DENORMALS = 1, 2
DX10_CLAMP, IEEE = 1 << 8, 1 << 9

_libm = ctypes.CDLL("libm.so.6")
_HOST_ROUNDING = {NEAREST: 0, UPWARD: 0x800, DOWNWARD: 0x400, TOWARD_ZERO: 0xC00}


def rounding(mode, dtype):
    return mode >> (0 if dtype == F32 else 2) & 3


def denormals(mode, dtype):
    return mode >> (4 if dtype == F32 else 6) & 3


@contextmanager
def host_rounding(direction):
    """Makes numpy round f32 and f64 results in `direction`. It has no effect on f16."""
    _libm.fesetround(_HOST_ROUNDING[direction])
    try:
        yield
    finally:
        _libm.fesetround(_HOST_ROUNDING[NEAREST])


def narrow(value, dtype, direction=NEAREST):
    """Rounds to `dtype`. For f32 and f64, `host_rounding` must be in force."""
    near = value.astype(dtype, copy=False)
    if direction == NEAREST or dtype != F16:
        return near
    goal = {UPWARD: np.inf, DOWNWARD: -np.inf, TOWARD_ZERO: 0}[direction]
    beyond = np.where(value < goal, near < value, near > value)
    return np.where(beyond, np.nextafter(near, F16.type(goal)), near)


def is_denormal(value):
    return (abs(value) < np.finfo(value.dtype).smallest_normal) & (value != 0)


def flush(value):
    return np.where(
        abs(value) < np.finfo(value.dtype).smallest_normal, np.copysign(0, value), value
    )


def _quiet_bit(dtype):
    return 1 << np.finfo(dtype).nmant - 1


def is_signalling(value):
    return np.isnan(value) & (value.view(unsigned(value.dtype)) & _quiet_bit(value.dtype) == 0)


def quieten(nan):
    return (nan.view(unsigned(nan.dtype)) | _quiet_bit(nan.dtype)).view(nan.dtype)


def exponent(value):
    """The biased exponent field."""
    bits = abs(value).view(unsigned(value.dtype))
    return (bits >> np.finfo(value.dtype).nmant).astype(np.int32)
