"""Shortens a function's body to one that is refused if the whole one is, for `zluda check`.

Compiled code says the same few things over and over, about other registers, offsets and labels.
Regular expressions find those repeats many times faster than they could be lowered.
"""

import re
from collections import Counter
from functools import lru_cache

from translator.ptx.body import LABEL, POSITION

_REGISTERS = re.compile(r"\.reg\b[^;]*")
_SERIES = re.compile(r"(%[a-z]+)<(\d{1,9})>")
_LOCAL_ARRAY = re.compile(r"\.local(?<![\w:]\.local)\b")
_POSITION = re.compile(POSITION)
_OFFSET = r"\+-?[1-9]\d{0,9}(?=\])"
_BRANCH = re.compile(r"((?:@\S+\s+)?bra(?:\.uni)?)\s+(\S+);")
_MAX_SERIES = 32
_SCOPE_DEPTH = 4


def _piece(depth: int) -> str:
    """A label, a statement, or a scope with all that is in it."""
    scope = rf"|\{{(?>(?:\s*+(?:{_piece(depth - 1)}))*)\s*+\}}" if depth else ""
    return rf"{LABEL}|;|[^;{{}}\s][^;]*+;{scope}"


_PIECE = re.compile(rf"\s*+({_piece(_SCOPE_DEPTH)}|(?s:.+)|\Z)", re.ASCII)


@lru_cache(maxsize=64)  # Kernels share the functions that they call.
def abridge(body: str) -> str:
    """`body` is free of comments. The result computes nonsense, and its lines have moved."""
    pieces = Counter(_PIECE.findall(_without_numbers(_POSITION.sub("", body))))
    labels = {piece[:-1] for piece in pieces if piece.endswith(":")}
    shapes: dict[str, str] = {}
    for piece, count in pieces.items():
        if count > 1 and (piece.endswith(":") or _LOCAL_ARRAY.search(piece)):
            return body  # A second one of these is no mere repeat.
        branch = _BRANCH.fullmatch(piece)
        shapes.setdefault(branch[1] if branch and branch[2] in labels else piece, piece)
    return "\n".join(shapes.values())


def _without_numbers(body: str) -> str:
    """`%r0` for each `%r7` or `%r7+16`, unless one lies outside `%r<900>` or is declared again."""
    declared = " ".join(_REGISTERS.findall(body))
    for prefix, count in _SERIES.findall(declared)[:_MAX_SERIES]:
        use = re.compile(rf"{prefix}(\d{{1,9}})(?![\w$])(?:{_OFFSET})?")
        highest = max(map(int, use.findall(body)), default=0)
        if highest < int(count) and len(re.findall(rf"{prefix}[\d<]", declared)) == 1:
            body = use.sub(f"{prefix}0", body)
    return body
