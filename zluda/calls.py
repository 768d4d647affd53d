"""Finds which CUDA functions a file calls, also where cudart is linked into it whole."""

import os
import re
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from elftools.elf.sections import SymbolTableSection

from fatbin.container import FormatError
from fatbin.files import File
from fatbin.sections import reading_elf
from interceptor.errors import InterceptorError
from interceptor.locate import find_library
from interceptor.locate.binary import Binary
from interceptor.locate.stripped import code_pieces
from runtime.libraries.catalog import LIBRARIES

# nvcc's device link defines the functions that are left out here.
_PREFIXES = "|".join(["cuda", "cu", *(name for name, it in LIBRARIES.items() if not it.wrapped)])
_NAME = rf"(?!__cudaRegisterLinkedBinary)(?:__cuda|{_PREFIXES})[A-Z]\w+"


class Symbols(NamedTuple):
    imported: set[str]
    defined: set[str]


def mentions_cuda(file: File) -> bool:
    """A quick test that spares the system's libraries a closer look."""
    return bool(re.search(rf"(?:{_PREFIXES})[A-Z]\w{{3}}".encode(), file.data))


def opens_driver(file: File) -> bool:
    return bool(re.search(rb"libcuda\.so", file.data) and re.search(rb"\0dlsym\0", file.data))


def symbols(file: File) -> Symbols:
    """Those that are named as CUDA's are."""
    found = Symbols(set(), set())
    with reading_elf(file.data) as elf:
        table = elf.get_section_by_name(".symtab" if elf["e_type"] == "ET_REL" else ".dynsym")
        for symbol in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            if re.fullmatch(_NAME, symbol.name):
                is_import = symbol["st_shndx"] == "SHN_UNDEF"
                (found.imported if is_import else found.defined).add(symbol.name)
    return found


def static_calls(file: File) -> set[str] | None:
    """The functions of the file's own cudart that its other code uses. None if it has none."""
    try:
        return _static_calls(_binary(file))
    except (InterceptorError, OSError):
        raise
    except Exception:  # The locator is written for files that the loader has accepted.
        raise FormatError(0, "the ELF file's program headers or symbols are corrupt") from None


def _static_calls(binary: Binary) -> set[str] | None:
    library = find_library(binary)
    if library is None:
        return None
    names = {address: name for name, address in library.functions.items()}
    # cudart is one object file, so all that lies between its functions is its own.
    own = range(min(names), max(names) + binary.size(max(names)) + 1)
    used = {
        target
        for site, target in _references(binary, list(names))
        if site not in own and _is_instruction(binary, site, target)
    }
    stored = names.keys() & binary.relative_pointers.values()
    return {names[address] for address in used | stored}


def _references(binary: Binary, targets: list[int]) -> Iterator[tuple[int, int]]:
    """Each place in code where four bytes, read as a displacement, lead to one of `targets`."""
    for start, size in code_pieces(binary):
        code = binary.read(start, size + 3)
        # One row for each byte, since instructions are not aligned.
        words = np.ndarray((max(len(code) - 3, 0),), "<i4", code, strides=(1,))
        reached = words + np.arange(start + 4, start + 4 + len(words))
        for index in np.flatnonzero(np.isin(reached, targets)).tolist():
            yield start + index, int(reached[index])


def _is_instruction(binary: Binary, site: int, target: int) -> bool:
    function = binary.function_around(site)
    if function is None:
        return binary.read(site - 1, 1) in (b"\xe8", b"\xe9")  # call, jmp
    instructions = binary.instructions(function, site + 4 - function)
    return any(target in (each.target, each.variable) for each in instructions)


def _binary(file: File) -> Binary:
    if os.path.isfile(file.name):
        return Binary(file.name)
    with tempfile.NamedTemporaryFile() as copy:  # It is a member of a wheel.
        copy.write(file.data)
        copy.flush()
        return Binary(copy.name)
