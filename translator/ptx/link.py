"""Joins the PTX of separately compiled files into one module's text."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from translator.errors import TranslationError
from translator.ptx.module import PtxModule


def link_ptx(texts: Sequence[bytes]) -> bytes:
    """The texts in order, with their lines kept.

    `PtxModule` lets a definition stand for an `.extern` declaration, and keeps one of several weak
    definitions. What is left to do is to rename the private names that several files use.
    """
    modules = [PtxModule(text) for text in texts]
    linkages = [_linkages(module) for module in modules]
    strong = Counter(name for names in linkages for name in names if names[name] == "visible")
    for name, count in strong.items():
        if count > 1:
            raise TranslationError(f"{name} is defined in {count} of the linked files")
    taken = {name for names in linkages for name in names if names[name] != "private"}
    parts = []
    for number, (module, names) in enumerate(zip(modules, linkages, strict=True)):
        clashing = {name.encode() for name in names if names[name] == "private" and name in taken}
        parts.append(_rename(module.text.removeprefix(BOM_UTF8), clashing, b"$%d" % number))
        taken.update(names)
    return b"\n".join(parts)


def needed_spares(
    texts: Sequence[bytes], spares: Sequence[bytes], wanted: Iterable[str] = ()
) -> list[bytes]:
    """Those that a linker takes from a library: for `wanted` kernels, and for undefined ones."""
    candidates = {text: _symbols(text) for text in spares}
    defined: set[str] = set()
    kernels = set(wanted)
    named = set(kernels)
    taken: list[bytes] = []
    joining = list(map(_symbols, texts))
    while True:
        for symbols in joining:
            defined |= symbols.defined
            named |= symbols.undefined
        missing = named - defined
        useful = next((text for text in candidates if candidates[text].defined & missing), None)
        if useful is None:
            break
        taken.append(useful)
        joining = [candidates.pop(useful)]
    if lost := sorted(kernels - defined):
        raise TranslationError(
            f"{lost[0]} came as machine code only", help="rebuild the linker's inputs with PTX"
        )
    return taken


class _Symbols(NamedTuple):
    defined: set[str]
    """What other files, or the host, can refer to."""
    undefined: set[str]


def _symbols(text: bytes) -> _Symbols:
    module = PtxModule(text)
    linkages = _linkages(module)
    shared = {name for name in linkages if linkages[name] not in ("private", "extern")}
    undefined = {name for name in linkages if linkages[name] == "extern"}
    return _Symbols(shared | {kernel.name for kernel in module.kernels()}, undefined)


def _linkages(module: PtxModule) -> dict[str, str]:
    functions = {name: function.linkage for name, function in module.functions.items()}
    return functions | {name: variable.linkage for name, variable in module.variables.items()}


def _rename(text: bytes, names: set[bytes], suffix: bytes) -> bytes:
    if not names:
        return text
    choices = b"|".join(map(re.escape, sorted(names)))
    return re.sub(rb"(?<![\w$%.])(?:" + choices + rb")(?![\w$.])", rb"\g<0>" + suffix, text)
