"""Formats a kernel's `printf`, whose arguments lie in a buffer, each aligned to its size."""

import ctypes
import struct
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from runtime import libc
from runtime.native import load, u64

_MODIFIERS = b"-+ #0123456789.*hlLzjt"
_WIDE = frozenset(b"lzjt")
_INT, _LONG, _DOUBLE = struct.Struct("i"), struct.Struct("q"), struct.Struct("d")
_LONGEST_TEXT = 1 << 20


def format_text(template: bytes, arguments: int) -> tuple[bytes, int]:
    """Gives the text, and how many arguments it took."""
    values = _Arguments(arguments)
    parts = _split(template)
    text = b"".join(_convert(part, values) if is_field else part for part, is_field in parts)
    return text, values.count


def write_output(text: bytes) -> None:
    """Through the application's own `stdout`, so that it follows what the host has printed."""
    if text:
        stream = load(u64, libc.stdout.address())
        libc.fwrite(text, 1, len(text), stream)
        libc.fflush(stream)


def read_text(start: int, read: Callable[[int, int], bytes] = libc.read_memory) -> bytes:
    """A C string at an address that a kernel chose. It ends early where memory does."""
    text = b""
    while len(text) < _LONGEST_TEXT:
        position = start + len(text)
        more = read(position, 256 - position % 256)
        text += more.partition(b"\0")[0]
        if not more or 0 in more:
            break
    return text


class _Arguments:
    def __init__(self, start: int) -> None:
        self._position = start
        self.count = 0

    def take(self, layout: struct.Struct) -> int:
        start = libc.round_up(self._position, layout.size)
        self._position = start + layout.size
        self.count += 1
        data = libc.read_memory(start, layout.size)
        value: int = layout.unpack(data.ljust(layout.size, b"\0"))[0]
        return value


@lru_cache(maxsize=256)
def _split(template: bytes) -> tuple[tuple[bytes, bool], ...]:
    return tuple(_parts(template))


def _parts(template: bytes) -> Iterator[tuple[bytes, bool]]:
    while template:
        plain, percent, rest = template.partition(b"%")
        length = len(rest) - len(rest.lstrip(_MODIFIERS)) + 1
        yield plain, False
        yield percent + rest[:length], bool(percent)
        template = rest[length:]


def _convert(field: bytes, values: _Arguments) -> bytes:
    letter = field[-1:]
    if field == b"%%":
        return letter
    stars = [ctypes.c_int(values.take(_INT)) for _ in range(field.count(b"*"))]
    bare = field.translate(None, b"hlLzjt")
    if letter in b"diouxX" and not _WIDE.isdisjoint(field):
        return _print(bare[:-1] + b"ll" + letter, *stars, ctypes.c_int64(values.take(_LONG)))
    if letter in b"diouxX":
        return _print(field, *stars, ctypes.c_int(values.take(_INT)))
    if letter in b"aAeEfFgG":
        return _print(bare, *stars, ctypes.c_double(values.take(_DOUBLE)))
    if letter == b"c":
        return _print(bare, *stars, ctypes.c_int(values.take(_INT)))
    if letter == b"p":
        return _print(bare, *stars, ctypes.c_int64(values.take(_LONG)))
    if letter == b"s":
        pointer = values.take(_LONG)
        return _print(bare, *stars, read_text(pointer) if pointer else b"(null)")
    return field  # Also `%n`, which would store wherever the kernel says.


def _print(field: bytes, *arguments: object) -> bytes:
    size = min(max(_snprintf()(None, ctypes.c_size_t(0), field, *arguments), 0), _LONGEST_TEXT)
    text = ctypes.create_string_buffer(size + 1)
    _snprintf()(text, ctypes.c_size_t(size + 1), field, *arguments)
    return text.raw[:size]


@cache
def _snprintf() -> "ctypes._CFunctionType":
    """`libc.snprintf` itself would pass a double as an integer."""
    return ctypes.CFUNCTYPE(ctypes.c_int)(libc.snprintf.address())
