"""Evaluates PTX's literals and constant expressions, which follow C's precedence."""

import math
import operator
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from translator.errors import TranslationError, excerpt
from translator.ptx.limits import MAX_EXPRESSION_LENGTH

_MASK = (1 << 64) - 1
_TOKEN = re.compile(r"\(\.[su]64\)|[\d.]+[eE][-+]\d+|[\w.$%]+|<<|>>|[<>=!]=|&&|\|\||\S")


class ExactFloat(float):
    """A float written as its bits (`0f3F800000`), which keeps a NaN's payload."""

    packed: bytes

    @classmethod
    def from_hex(cls, digits: str) -> "ExactFloat":
        packed = bytes.fromhex(digits)[::-1]
        number = cls(struct.unpack("<f" if len(packed) == 4 else "<d", packed)[0])
        number.packed = packed
        return number


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
    "(.s64)": lambda a: (a + (1 << 63) & _MASK) - (1 << 63),
    "(.u64)": lambda a: a & _MASK,
}
_LOOSEST_FIRST: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << min(b, 64) & _MASK, ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _divide, "%": lambda a, b: (a & _MASK) % (b & _MASK)},
]


@lru_cache(maxsize=1 << 16)
def evaluate(text: str) -> int | float:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise TranslationError(f"an expression has more than {MAX_EXPRESSION_LENGTH} characters")
    tokens = ["", *reversed(_TOKEN.findall(text))]
    try:
        value = _conditional(tokens)
        _expect(tokens, "")
    except (ArithmeticError, IndexError, RecursionError, TypeError, ValueError):
        raise TranslationError(f"'{excerpt(text)}' is neither declared nor a constant") from None
    return value


def evaluate_integer(text: str) -> int:
    value = evaluate(text)
    if isinstance(value, float):
        raise TranslationError(f"'{excerpt(text)}' is not an integer")
    return value


def encode(number: int | float, size: int, is_float: bool) -> bytes:
    """The bytes of a constant where a value of `size` bytes is expected."""
    if isinstance(number, int) and not is_float:
        return (number & (1 << 8 * size) - 1).to_bytes(size, "little")
    if isinstance(number, ExactFloat) and len(number.packed) == size:
        return number.packed
    layout = {2: "<e", 4: "<f", 8: "<d"}.get(size)
    if layout is None:
        raise TranslationError(f"a floating-point constant cannot have {8 * size} bits")
    try:
        return struct.pack(layout, number)
    except OverflowError:
        return struct.pack(layout, math.inf if number > 0 else -math.inf)


def _conditional(tokens: list[str]) -> int | float:
    condition: int | float = _binary(tokens, 0)
    if tokens[-1] != "?":
        return condition
    tokens.pop()
    chosen = _conditional(tokens)
    _expect(tokens, ":")
    otherwise = _conditional(tokens)
    return chosen if condition else otherwise


def _binary(tokens: list[str], level: int) -> Any:
    if level == len(_LOOSEST_FIRST):
        return _unary(tokens)
    operators = _LOOSEST_FIRST[level]
    value = _binary(tokens, level + 1)
    while tokens[-1] in operators:
        value = operators[tokens.pop()](value, _binary(tokens, level + 1))
    return value


def _unary(tokens: list[str]) -> Any:
    token = tokens.pop()
    if token in _UNARY:
        return _UNARY[token](_unary(tokens))
    if token != "(":
        return _literal(token)
    value = _conditional(tokens)
    _expect(tokens, ")")
    return value


def _literal(token: str) -> int | float:
    if token == "WARP_SZ":
        return 32
    if (token[:2].lower(), len(token)) in (("0f", 10), ("0d", 18)):
        return ExactFloat.from_hex(token[2:])
    digits = token.removesuffix("U")
    if digits.isdigit():
        return int(digits, 8 if digits[0] == "0" else 10)
    if digits[:2].lower() in ("0x", "0b"):
        return int(digits, 0)
    if token[0] not in "0123456789.":  # Python would read `inf` and `nan`.
        raise ValueError(token)
    return float(token)


def _expect(tokens: list[str], token: str) -> None:
    if tokens.pop() != token:
        raise ValueError(token)
