"""Compares two copies of a buffer. Its type is unknown, so the kernel's own types are tried."""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

_CHUNK = 4096
_INFINITY = float("inf")


class Format(NamedTuple):
    size: int
    decode: Callable[[bytes], Sequence[float]]
    error: float
    """The relative difference that is put down to approximation, fusing or the order of sums."""
    least: float
    """Small integers look like floats below this, and must be equal."""


class Difference(NamedTuple):
    offset: int
    gpu: str
    cpu: str


def _decoder(code: str) -> Callable[[bytes], Sequence[float]]:
    return lambda data: struct.unpack(f"{len(data) // struct.calcsize(code)}{code}", data)


def _decode_bfloat16(data: bytes) -> Sequence[float]:
    widened = bytearray(2 * len(data))
    widened[2::4], widened[3::4] = data[::2], data[1::2]
    return _decoder("f")(bytes(widened))


_SINGLE = Format(4, _decoder("f"), 1e-4, 2.0**-126)
_DOUBLE = Format(8, _decoder("d"), 1e-10, 2.0**-1022)
_HALVES = (
    Format(2, _decoder("e"), 2.0**-8, 2.0**-14),
    Format(2, _decode_bfloat16, 2.0**-6, 2.0**-126),
)


class Tolerance(tuple[Format, ...]):
    """The formats in which two values may be merely close."""

    @classmethod
    def of(cls, code: str) -> Self:
        """From a kernel's IR. One without floats must be exact."""
        single = "f32" in code
        double = _DOUBLE._replace(error=_SINGLE.error) if single else _DOUBLE
        formats = [_SINGLE] * single + [double] * ("f64" in code)
        return cls([*formats, *(_HALVES if "f16" in code else ())])


def first_difference(gpu: bytes, cpu: bytes, tolerance: Tolerance) -> Difference | None:
    for start in range(0, len(gpu) if gpu != cpu else 0, _CHUNK):
        ours, theirs = (side[start : start + _CHUNK].ljust(_CHUNK, b"\0") for side in (gpu, cpu))
        if ours == theirs:
            continue
        unexplained = [index for index in range(_CHUNK) if ours[index] != theirs[index]]
        for each in tolerance:
            close = _closeness(ours, theirs, each)
            unexplained = [index for index in unexplained if not close[index // each.size]]
        if unexplained:
            word = unexplained[0] // 4 * 4
            return Difference(
                start + word, *(_show(side[word : word + 4]) for side in (ours, theirs))
            )
    return None


def _closeness(gpu: bytes, cpu: bytes, form: Format) -> list[bool]:
    """A sum that cancels keeps the error of its terms, so its neighbours' size counts too."""
    ours, theirs = form.decode(gpu), form.decode(cpu)
    sizes = sorted(abs(value) for value in theirs if 0 < abs(value) < _INFINITY) or [0]
    usual = sizes[len(sizes) // 2]

    def is_close(index: int) -> bool:
        first, second = ours[index], theirs[index]
        if first != first and second != second:
            return all(_is_usual_nan(side, index, form.size) for side in (gpu, cpu))
        scale = max(abs(second), usual)
        return form.least <= scale < _INFINITY and abs(first - second) <= form.error * scale

    return list(map(is_close, range(len(ours))))


def _is_usual_nan(data: bytes, index: int, size: int) -> bool:
    """Processors make different NaNs, but small negative integers also read as NaNs."""
    value = data[index * size : (index + 1) * size]
    return value[-1] == 0x7F or not any(value[:-2] or value[:-1])


def _show(word: bytes) -> str:
    (integer,), (real,) = struct.unpack("i", word), struct.unpack("f", word)
    return f"{integer % 2**32:#010x} ({integer}, or {real:.9g})"
