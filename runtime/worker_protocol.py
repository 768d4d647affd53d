"""What the runtime asks of the translator's worker, and how questions and answers are stored."""

import marshal
from enum import IntEnum
from typing import Any, NamedTuple

from runtime import kernel_record

MARK = b"\0\xffzluda\xff"
"""Starts a message. The worker's own output, such as LLVM's last words, shares the stream."""
HEADER_BYTES = len(MARK) + 8
SEND_SOURCE = b""
"""The answer of a worker that does not hold the module that a question names."""


class Failure(IntEnum):
    """Why device code cannot run. The values are CUDA's error codes, in both of its APIs."""

    INVALID_IMAGE = 200
    NO_PTX = 209
    INVALID_PTX = 218
    NO_TRANSLATOR = 221


class Code(NamedTuple):
    """A fatbin entry as it is stored: PTX, or a cubin that may hold some."""

    kind: str
    compression: str
    size: int
    payload: bytes


class Question(NamedTuple):
    topic: str
    """The name of a function in `translator.worker.ANSWERS`."""
    source: tuple[Code, ...]
    """The units of one module: several only after a device link."""
    details: tuple[str | int, ...]
    key: str
    """Names the source. That can be megabytes, so it is sent only after `SEND_SOURCE`."""


class Refusal(NamedTuple):
    failure: int
    cause: str
    """Without the place, so that equal causes can be grouped."""
    help: str = ""
    line: int = 0
    instruction: str = ""


# `marshal` is built in, and its format 4 is the same in every Python that we run on.
_FORMAT = 4
_RECORDS = {
    kind.__name__: kind
    for kind in (Code, Question, Refusal, *vars(kernel_record).values())
    if hasattr(kind, "_fields")
}


def encode(value: object) -> bytes:
    """Takes plain values, tuples, and the named tuples of this module and of `kernel_record`."""
    return marshal.dumps(_flatten(value), _FORMAT)


def decode(data: bytes) -> Any:
    return _restore(marshal.loads(data))


def frame(data: bytes) -> bytes:
    return MARK + len(data).to_bytes(8, "little") + data


def framed_size(header: bytes | bytearray) -> int:
    return int.from_bytes(header[len(MARK) : HEADER_BYTES], "little")


def _flatten(value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    items = map(_flatten, value)
    return tuple(items) if type(value) is tuple else [type(value).__name__, *items]


def _restore(value: Any) -> Any:
    if type(value) is list:
        return _RECORDS[value[0]](*map(_restore, value[1:]))
    return tuple(map(_restore, value)) if type(value) is tuple else value
