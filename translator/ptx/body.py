"""Parses a function's body into a flat list of statements.

An operand stays text, without its spaces: nearly all are plain names, which one look-up resolves.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from translator.errors import TranslationError, excerpt
from translator.ptx.constants import evaluate_integer
from translator.ptx.declarations import (
    Declaration,
    Signature,
    parse_declarations,
    parse_signature,
    series,
)
from translator.ptx.lexical import NAME
from translator.ptx.limits import MAX_SCOPE_DEPTH

LABEL = r"[\w$%]++\s*+:(?!:)"
POSITION = r"\.(?:loc\b[ \t\d]*(?:,[^\n]*)?|file\b[^\n]*)|#[ \t]*(?:line\b|\d)[^\n]*"
"""The directives that end without a semicolon."""

_STATEMENT = re.compile(
    rf"(\s*+)(?:({LABEL})"
    r"|(@\s*!?\s*[\w$%]++\s*)?([a-z]\w*+(?:\s*\.[\w:]+)*)([^;]*);"
    rf"|({POSITION}|\.[^;]*;|[{{}};]|\S[^;]*|\Z))",
    re.ASCII,
)
_IGNORED = re.compile(r";?\Z|\.(?:loc|file|pragma)\b|#[ \t]*(?:line\b|\d)")
_OPERAND = re.compile(r"(?:[^,{\[(]+|\{[^}]*\}?|\[[^\]]*\]?|\([^)]*\)?)+")
_TARGET = re.compile(rf"({NAME})(?:\s*<\s*(\d{{1,9}})\s*>)?")
_OFFSET = re.compile(rf"({NAME})([-+].*)?")
# Each copy of a piece of inline assembly declares the same registers.
_declarations = lru_cache(maxsize=1024)(parse_declarations)


class Operation(NamedTuple):
    line: int
    guard: str
    """The predicate, perhaps after `!`; empty if there is none."""
    opcode: str
    """With its modifiers."""
    operands: list[str]

    def __str__(self) -> str:
        guard = f"@{self.guard} " if self.guard else ""
        return excerpt(f"{guard}{self.opcode} {', '.join(self.operands)}")


class Label(NamedTuple):
    line: int
    name: str


class Declare(NamedTuple):
    line: int
    declaration: Declaration

    @property
    def in_module(self) -> Declaration:
        """With a name that no variable of another line has."""
        return self.declaration._replace(name=f"{self.declaration.name}@{self.line}")


class Define(NamedTuple):
    """Names a `.callprototype`, or a list of `.branchtargets` or `.calltargets`."""

    line: int
    name: str
    meaning: Signature | list[str]


class Open(NamedTuple):
    """The start of a scope. Its labels can be used before they are placed."""

    line: int
    labels: list[str]


class Close(NamedTuple):
    line: int


Statement = Operation | Label | Declare | Define | Open | Close


def parse_body(text: str, line: int) -> list[Statement]:
    """`text` is what lies between the outer braces, free of comments, and starts on `line`.

    The list opens with the function's own scope, which it leaves open. Labels that nothing jumps to
    are left out: a debug build has one for each line of source.
    """
    scopes = [Open(line, [])]
    statements: list[Statement] = [scopes[0]]
    targets: set[str] = set()
    try:
        for space, label, guard, opcode, rest, other in _STATEMENT.findall(text):
            line += space.count("\n")
            if opcode:
                operands = split_operands("".join(rest.split()))
                predicate = guard and "".join(guard[1:].split())
                statements.append(Operation(line, predicate, opcode, operands))
                if opcode.startswith("bra"):
                    targets.update(operands)
                line += f"{guard}{opcode}{rest}".count("\n")
            elif label:
                statements.append(Label(line, name := label[:-1].rstrip()))
                scopes[-1].labels.append(name)
                line += label.count("\n")
            else:
                _structure(other, line, statements, scopes, targets)
                line += other.count("\n")
    except TranslationError as error:
        raise error.at(line) from None
    return [s for s in statements if type(s) is not Label or s.name in targets]


def split_operands(text: str) -> list[str]:
    if "{" in text or "(" in text:
        return _OPERAND.findall(text)
    return text.split(",") if text else []


def split_offset(text: str) -> tuple[str, int]:
    """The name and the number in `name+8`. The name is empty if there is only a number."""
    found = _OFFSET.fullmatch(text)
    if not found or found[1] == "WARP_SZ":
        return "", evaluate_integer(text)
    return found[1], evaluate_integer(found[2]) if found[2] else 0


def _structure(
    text: str, line: int, statements: list[Statement], scopes: list[Open], targets: set[str]
) -> None:
    """Take in a brace or a directive."""
    if _IGNORED.match(text):
        return
    if text == "{":
        if len(scopes) == MAX_SCOPE_DEPTH:
            raise TranslationError(f"scopes are nested more than {MAX_SCOPE_DEPTH} deep")
        scopes.append(Open(line, []))
        statements.append(scopes[-1])
    elif text == "}" and len(scopes) > 1:
        scopes.pop()
        statements.append(Close(line))
    elif text[0] != "." or text[-1] != ";":
        raise TranslationError(f"expected a statement and its ';', but found '{excerpt(text)}'")
    elif text.startswith((".callprototype", ".branchtargets", ".calltargets")):
        label = statements.pop()
        if not isinstance(label, Label):
            raise TranslationError(f"'{excerpt(text)}' needs a label")
        meaning: Signature | list[str]
        if text.startswith(".callprototype"):
            meaning = parse_signature(text[:-1])
        else:
            meaning = [
                each
                for name, count in _TARGET.findall(text)[1:]
                for each in (series(name, int(count)) if count else [name])
            ]
            targets.update(meaning)
        statements.append(Define(line, label.name, meaning))
    else:
        statements += (Declare(line, declaration) for declaration in _declarations(text[:-1]))
