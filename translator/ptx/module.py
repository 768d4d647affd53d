"""Indexes a module's text: its header, its variables, and where each function lies.

Modules reach 70 MB and a program launches a few of their kernels, so bodies are only skipped here.
"""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from runtime.kernel_record import KernelRecord, ModuleRecord, Parameter, VariableRecord
from translator.errors import TranslationError, excerpt
from translator.ptx.body import Declare, parse_body
from translator.ptx.declarations import (
    LINKAGES,
    Declaration,
    Signature,
    function_name,
    lay_out,
    parse_declarations,
    parse_signature,
)
from translator.ptx.initializers import check_initial_bytes, variable_record
from translator.ptx.lexical import COMMENT, NAME, STRING, readable
from translator.ptx.limits import MAX_BODY_BYTES, MAX_MODULE_BYTES
from translator.ptx.skipping import BLANK, TO_BODY, TO_SEMICOLON, closing_brace, pattern, skip

_GAP = rf"(?>(?:\s+|{COMMENT})*)"
_UNTERMINATED = pattern(
    rf"\.version{_GAP}(?P<major>\d{{1,4}})\.(?P<minor>\d{{1,4}})"
    rf"|\.target{_GAP}(?P<target>\w+(?:{_GAP},{_GAP}\w+)*)"
    rf"|\.address_size{_GAP}(?P<address_size>\d+)"
    rf"|\.file{_GAP}\d+{_GAP}{STRING}(?:{_GAP},?{_GAP}(?:\d\w*|{STRING}))*"
    r"|(?:\.loc\b|@@DWARF|#[ \t]*(?:line\b|\d))[^\n]*"
)
_KIND = pattern(rf"(?:\.(?:visible|extern|weak|common)\b{_GAP})*\.(\w+)")
_SHARED_DECLARATION = re.compile(r"\.shared(?<![\w:]\.shared)\b[^;]*")
_STATIC_DECLARATIONS = [
    pattern(rf"\.{space}(?<![\w:]\.{space})\b") for space in ("global", "const")
]
_CALLEE = re.compile(rf"call(?:\.uni)?\s*(?:\([^()]*\)\s*,)?\s*({NAME})")
_NAMED_OPERAND = re.compile(r"[,\[]\s*([A-Za-z_$][\w$]*)")
_MOVED_NAME = pattern(rf"mov\.[bsu]64\s{_GAP}{NAME}{_GAP},{_GAP}([A-Za-z_$][\w$]*)")


@dataclass(eq=False)
class PtxFunction:
    """A kernel, a device function, or the prototype of one."""

    name: str
    is_kernel: bool
    line: int
    head: str
    extent: slice
    body: slice | None
    """What is between its braces."""

    @cached_property
    def signature(self) -> Signature:
        try:
            return parse_signature(self.head)
        except TranslationError as error:
            raise error.at(self.line) from None

    @property
    def linkage(self) -> str:
        return next((word for word in LINKAGES if self.head.startswith(word, 1)), "private")

    @property
    def body_line(self) -> int:
        return self.line + self.head.count("\n")


class PtxModule:
    def __init__(self, text: bytes) -> None:
        if len(text) > MAX_MODULE_BYTES:
            raise TranslationError(f"the module has more than {MAX_MODULE_BYTES >> 20} MiB of PTX")
        end = text.find(b"\0")  # A fatbin pads its PTX with NULs.
        self.text = text if end < 0 else text[:end]
        if b"\n" not in self.text:
            self.text = self.text.replace(b"\r", b"\n")
        self.version = (0, 0)
        self.target = 0
        self.architecture = ""
        """The target with its suffix, such as `sm_90a`."""
        self.is_debug = False
        """Whether it was built with `-G`, so that NVIDIA's compiler would not optimise it."""
        self.functions: dict[str, PtxFunction] = {}
        self.variables: dict[str, Declaration] = {}
        self._variable_lines: dict[str, int] = {}
        self._callees: dict[PtxFunction, list[str]] = {}
        self._address_size = 32
        self._index()

    def record(self) -> ModuleRecord:
        variables = tuple(self._variable_records())
        kernels = tuple(map(kernel_record, self.kernels()))
        return ModuleRecord(self.version, self.target, variables, kernels)

    def kernels(self) -> list[PtxFunction]:
        return [f for f in self.functions.values() if f.is_kernel and f.body]

    def kernel(self, name: str) -> PtxFunction:
        function = self.functions.get(name)
        if not (function and function.is_kernel and function.body):
            raise TranslationError(f"the module has no kernel named {excerpt(name)}")
        return function

    def kernel_text(self, name: str) -> str:
        return self.text[self.kernel(name).extent].decode(errors="replace")

    def body_text(self, function: PtxFunction) -> str:
        body = function.body or slice(0, 0)
        if body.stop - body.start > MAX_BODY_BYTES:
            problem = f"a function has more than {MAX_BODY_BYTES >> 20} MiB of PTX"
            raise TranslationError(problem, function.line, help="inline or unroll less")
        return readable(self.text[body])

    def shared_bytes(self, kernel: str) -> int:
        """The static shared memory of a kernel and of what it calls directly, without parsing."""
        found: dict[object, Declaration] = {}
        for function in (entry := self.kernel(kernel), *self.callees_of(entry)):
            body = self.body_text(function)
            for statement in _SHARED_DECLARATION.findall(body):
                found |= {(function, d.name): d for d in parse_declarations(statement)}
            if self._static_shared:
                names = _NAMED_OPERAND.findall(body)
                found |= {n: self._static_shared[n] for n in names if n in self._static_shared}
        return lay_out(found.values())[-1].stop if found else 0

    def callees_of(self, caller: PtxFunction) -> list[PtxFunction]:
        """What it reaches without a call through a pointer."""
        found: dict[PtxFunction, None] = {}
        pending = [caller]
        for function in pending:
            if function not in self._callees:
                self._callees[function] = _CALLEE.findall(self.body_text(function))
            callees = map(self.functions.get, self._callees[function])
            fresh = dict.fromkeys(each for each in callees if each and each not in found)
            found |= fresh
            pending += fresh
        return list(found)

    @cached_property
    def address_taken(self) -> list[PtxFunction]:
        """The device functions that a call through a pointer can reach."""
        names = {name.decode() for name in _MOVED_NAME.findall(self.text)}
        for variable in self.variables.values():
            names.update(re.findall(NAME, variable.initializer))
        named = dict.fromkeys(f for name, f in self.functions.items() if name in names)
        return [function for function in named if not function.is_kernel]

    @cached_property
    def _static_shared(self) -> dict[str, Declaration]:
        return {name: d for name, d in self.variables.items() if d.space == "shared" and d.size}

    def _variable_records(self) -> Iterator[VariableRecord]:
        allocated = {
            name: variable for name, variable in self.variables.items() if variable.is_static
        }
        own_names = {name: function.name for name, function in self.functions.items()}
        outer = (Declare(self._variable_lines[name], each) for name, each in allocated.items())
        initial_bytes = 0
        for line, variable in (*outer, *self._inner_variables()):
            try:
                yield (record := variable_record(variable, own_names, allocated))
                check_initial_bytes(initial_bytes := initial_bytes + len(record.initial))
            except TranslationError as error:
                raise error.at(line) from None

    def _inner_variables(self) -> Iterator[Declare]:
        """The `.global` and `.const` variables of functions. Compilers declare none there."""
        for function in dict.fromkeys(self.functions.values()):
            body = function.body or slice(0, 0)
            if any(each.search(self.text, body.start, body.stop) for each in _STATIC_DECLARATIONS):
                with suppress(TranslationError):  # Then its kernels fail, and no others.
                    for each in parse_body(self.body_text(function), function.body_line):
                        if isinstance(each, Declare) and each.declaration.is_static:
                            yield each._replace(declaration=each.in_module)

    def _index(self) -> None:
        text = self.text
        position = len(BOM_UTF8) if text.startswith(BOM_UTF8) else 0
        line, counted = 1, 0
        while (position := skip(BLANK, text, position)) < len(text):
            line, counted = line + text.count(b"\n", counted, position), position
            try:
                position = self._directive(position, line)
            except TranslationError as error:
                raise error.at(line) from None
        if not self.target:
            raise TranslationError("this is not PTX: it has no .version and .target", line)

    def _directive(self, start: int, line: int) -> int:
        """Take in the directive at `start`, and say where it ends."""
        text = self.text
        if header := _UNTERMINATED.match(text, start):
            self._header(header)
            return header.end()
        found = _KIND.match(text, start)
        if not found or not self.target:
            seen = excerpt(text[start : start + 40].decode("latin-1"))
            expected = "a directive" if self.target else "PTX's .version and .target"
            raise TranslationError(f"expected {expected}, but found '{seen}'")
        if found[1] in (b"entry", b"func"):
            return self._function(start, line, is_kernel=found[1] == b"entry")
        if found[1] == b"section":
            return closing_brace(text, skip(TO_BODY, text, start)) + 1
        end = skip(TO_SEMICOLON, text, start)
        if end == len(text):
            raise TranslationError("the text ends inside a declaration")
        if found[1] == b"alias":
            self._alias(readable(text[found.end() : end]))
        elif found[1] != b"pragma":
            for variable in parse_declarations(readable(text[start:end])):
                known = self.variables.get(variable.name)
                if known is None or _outranks(variable, known):
                    self.variables[variable.name] = variable
                    self._variable_lines[variable.name] = line
        return end + 1

    def _header(self, header: re.Match[bytes]) -> None:
        if header["major"]:
            self.version = max(self.version, (int(header["major"]), int(header["minor"])))
        elif header["address_size"]:
            self._address_size = int(header["address_size"])
        elif header["target"]:
            number = re.search(rb"(?:sm|compute)_(\d{2,4})[a-z]?", header["target"])
            if not number or self.version == (0, 0):
                raise TranslationError("expected .version, then a .target such as sm_80")
            self.is_debug |= b"debug" in header["target"]
            if int(number[1]) > self.target:
                self.target, self.architecture = int(number[1]), number[0].decode()

    def _function(self, start: int, line: int, is_kernel: bool) -> int:
        text = self.text
        # Before PTX 2.3 there was no directive, and addresses were as wide as the host's.
        if self._address_size != 64 and self.version >= (2, 3):
            raise TranslationError(
                "PTX with 32-bit addresses is not supported", help="add .address_size 64"
            )
        end = skip(TO_BODY, text, start)
        head = readable(text[start:end])
        name = function_name(head)
        if end == len(text):
            raise TranslationError(f"cannot read the declaration '{excerpt(head)}'")
        body = None
        if text[end] == ord("{"):
            body = slice(end + 1, end := closing_brace(text, end))
        function = PtxFunction(name, is_kernel, line, head, slice(start, end + 1), body)
        known = self.functions.get(function.name)
        if known is None or known.body is None or (body and _outranks(function, known)):
            self.functions[function.name] = function
        return end + 1

    def _alias(self, names: str) -> None:
        alias, _, original = (name.strip() for name in names.partition(","))
        if original not in self.functions:
            raise TranslationError(f"{excerpt(original)} is not defined in this module")
        self.functions[alias] = self.functions[original]


def kernel_record(kernel: PtxFunction) -> KernelRecord:
    _, parameters, directives = kernel.signature
    x, y, z, *_ = (*directives.get("reqntid", ()), 1, 1, 1)
    return KernelRecord(
        kernel.name,
        tuple(Parameter(place.start, place.stop - place.start) for place in lay_out(parameters)),
        max_threads=math.prod(directives.get("maxntid", (0,))),
        required_block=(x, y, z) if "reqntid" in directives else None,
    )


def _outranks(new: Declaration | PtxFunction, known: Declaration | PtxFunction) -> bool:
    return LINKAGES.index(new.linkage) < LINKAGES.index(known.linkage)
