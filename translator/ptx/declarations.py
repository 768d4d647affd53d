"""Parses declarations: of variables, registers and parameters, and the heads of functions."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from translator.errors import TranslationError, excerpt
from translator.ptx.constants import evaluate_integer
from translator.ptx.lexical import NAME
from translator.ptx.limits import MAX_DIMENSIONS, MAX_SERIES

TYPE_BITS = {f"{kind}{bits}": bits for kind in "bsu" for bits in (8, 16, 32, 64)} | {
    "pred": 1,
    "b128": 128,
    "f16": 16,
    "f16x2": 32,
    "bf16": 16,
    "bf16x2": 32,
    "f32": 32,
    "f64": 64,
    "texref": 64,
    "samplerref": 64,
    "surfref": 64,
}
SPACES = ("reg", "param", "local", "shared", "const", "global", "tex")
LINKAGES = ("visible", "private", "weak", "common", "extern")
"""Of several declarations of one name, the one whose linkage comes first here counts."""

_ATTRIBUTE = r"attribute\s*+\(((?>(?:[^()]+|\([^()]*\))*))\)"
_QUALIFIER = re.compile(rf"\s*+\.(?:align\s+(\w+)|{_ATTRIBUTE}|(\w+(?:::\w+)?))")
_DECLARATOR = re.compile(rf"\s*+({NAME})\s*+(?:<\s*(\d{{1,9}})\s*>)?((?:\s*+\[[^\]]*\])*)\s*")
_DIMENSION = re.compile(r"\[\s*([^\]]*)\]")
_BRACES_AND_COMMAS = re.compile(r"[{},]")
_HEAD = re.compile(
    rf"\s*+(?:\.\w+\s*+)*?\.(?:entry|func|callprototype)\s*+(?:\.{_ATTRIBUTE}\s*+)?"
    rf"(?:\((?P<results>[^()]*+)\)\s*+)?(?P<name>(?>{NAME}))\s*+"
    r"(?:\((?P<parameters>[^()]*+)\))?(?P<directives>(?s:.*))"
)
_TUNING = re.compile(r"\.(\w+)([^.;]*)")


class Declaration(NamedTuple):
    name: str
    space: str
    type: str
    vector: int
    """2 for `.v2`, and so on; 1 for a scalar."""
    dimensions: tuple[int, ...]
    """0 stands for `[]`."""
    align: int
    qualifiers: frozenset[str]
    """`extern`, `visible`, `managed` and the like."""
    registers: int | None
    """The number in `%r<8>`."""
    initializer: str

    @property
    def element_size(self) -> int:
        return (TYPE_BITS[self.type] + 7) // 8

    @property
    def stride(self) -> int:
        return self.element_size * self.vector

    @property
    def size(self) -> int:
        return self.stride * math.prod(self.dimensions)

    @property
    def linkage(self) -> str:
        return next((word for word in LINKAGES if word in self.qualifiers), "private")

    @property
    def is_variadic(self) -> bool:
        """Whether it is a function's last parameter, of any length. It travels as an address."""
        return self.space == "param" and self.dimensions == (0,)

    @property
    def is_opaque(self) -> bool:
        return self.space == "tex" or (self.type.endswith("ref") and not self.is_reference)

    @property
    def is_reference(self) -> bool:
        """Whether it is a variable in which the runtime keeps a texture or a surface object."""
        return self.space == "global" and self.type in ("texref", "surfref")

    @property
    def is_static(self) -> bool:
        """Whether the runtime allocates it when the module is loaded."""
        allocated = self.space in ("global", "const") and not self.is_opaque
        return allocated and "extern" not in self.qualifiers


class Signature(NamedTuple):
    results: tuple[Declaration, ...]
    parameters: tuple[Declaration, ...]
    directives: dict[str, tuple[int, ...]]
    """`.maxntid 128, 1, 1` and the like."""


def parse_declarations(text: str) -> list[Declaration]:
    """One statement without its semicolon, such as `.reg .b32 a, b`."""
    position, align, words = 0, 0, dict[str, None]()
    while qualifier := _QUALIFIER.match(text, position):
        position = qualifier.end()
        if "ptr" in words:  # What follows `.ptr` describes the pointee.
            continue
        if qualifier[1]:
            align = evaluate_integer(qualifier[1])
        else:
            words |= dict.fromkeys(re.findall(r"\w+", qualifier[2] or qualifier[3] or ""))
    space = next((word for word in words if word in SPACES), None)
    type = next((word for word in words if word in TYPE_BITS), None)
    if space is None or type is None or align & align - 1:
        raise _malformed(text)
    vector = next((int(word[1]) for word in words if word in ("v2", "v4", "v8")), 1)
    align = align or (TYPE_BITS[type] + 7) // 8 * vector
    declarations = []
    for part in _split_declarators(text[position:]):
        declarator, _, initializer = part.partition("=")
        found = _DECLARATOR.fullmatch(declarator)
        if not found:
            raise _malformed(text)
        dimensions = tuple(evaluate_integer(size or "0") for size in _DIMENSION.findall(found[3]))
        if any(size < 0 for size in dimensions):
            raise _malformed(text)
        if len(dimensions) > MAX_DIMENSIONS:
            raise TranslationError(f"an array has more than {MAX_DIMENSIONS} dimensions")
        registers = int(found[2]) if found[2] else None
        shape = (space, type, vector, dimensions, align)
        declared = Declaration(found[1], *shape, frozenset(words), registers, initializer.strip())
        if registers is None or space == "reg":
            declarations.append(declared)
        else:
            declarations += (declared._replace(name=name) for name in series(found[1], registers))
    return declarations


def series(prefix: str, count: int) -> list[str]:
    """The names that `prefix<count>` stands for. Registers are too many to list."""
    if not 0 < count <= MAX_SERIES:
        raise TranslationError(f"{excerpt(prefix)}<{count}> must give 1 to {MAX_SERIES} names")
    return [f"{prefix}{number}" for number in range(count)]


def function_name(head: str) -> str:
    found = _HEAD.match(head)
    if not found:
        raise _malformed(head)
    return found["name"]


def parse_signature(text: str) -> Signature:
    """The head of a kernel, a function or a `.callprototype`."""
    head = _HEAD.match(text)
    if not head or "(" in head["directives"]:
        raise _malformed(text)
    results, parameters = (
        tuple(parse_declarations(part)[0] for part in listed.split(",") if part.strip())
        for listed in (head["results"] or "", head["parameters"] or "")
    )
    directives = {
        name: tuple(evaluate_integer(part) for part in numbers.split(",") if part.strip())
        for name, numbers in _TUNING.findall(head["directives"])
    }
    return Signature(results, parameters, directives)


def lay_out(declarations: Iterable[Declaration]) -> list[range]:
    """The bytes that each takes when they follow one another, aligned, from offset 0."""
    extents, end = [], 0
    for declaration in declarations:
        start = end + -end % declaration.align
        end = start + declaration.size
        extents.append(range(start, end))
    return extents


def _split_declarators(text: str) -> list[str]:
    if "{" not in text:
        return text.split(",")
    if text.count("=") == 1 and "," not in text[: text.find("=")] and text.rstrip()[-1] == "}":
        return [text]  # A table can be megabytes long; do not visit its commas.
    parts, start, depth = [], 0, 0
    for mark in _BRACES_AND_COMMAS.finditer(text):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if mark[0] == "," and not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def _malformed(text: str) -> TranslationError:
    return TranslationError(f"cannot read the declaration '{excerpt(text)}'")
