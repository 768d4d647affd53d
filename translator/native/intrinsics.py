"""What device built-ins can say beyond the vocabulary of `runtime.native`."""

from typing import Any, TypeVar

from translator.ir import Op

T = TypeVar("T")


def op(opcode: Op, first: T, *others: Any, attr: object = None) -> T:
    """Any IR operation whose signature fixes its result. Integers keep their signedness."""
    raise TypeError("this operation exists only in native code")


def act(opcode: Op, *operands: Any) -> None:
    """Like `op`, for an operation without a result."""
    raise TypeError("this operation exists only in native code")


def bits(number: float) -> int:
    """The `u32` or `u64` with the bits of an `f32` or `f64`."""
    raise TypeError("this operation exists only in native code")


def from_bits(pattern: int) -> float:
    """The `f32` or `f64` with the bits of a 32-bit or 64-bit integer."""
    raise TypeError("this operation exists only in native code")
