"""Works out the initial bytes of module variables, and the addresses among them."""

import hashlib
import math
import re
from collections.abc import Container, Iterator, Mapping

from runtime.kernel_record import Relocation, VariableRecord
from translator.errors import TranslationError
from translator.ptx.constants import encode, evaluate, evaluate_integer
from translator.ptx.declarations import Declaration
from translator.ptx.lexical import NAME
from translator.ptx.limits import MAX_INITIAL_BYTES

_DECIMAL_BYTES = re.compile(r"\{(?!.*\b(?:0\d|\d{4}))([\d\s,]+)\}", re.S)
_ITEM = re.compile(r"[{}]|[^{},]+")
_MASKED = re.compile(r"0[xX][fF]{2}((?:00)*)\((.*)\)")
_ADDRESS = re.compile(rf"(?!WARP_SZ)(?:generic\()?({NAME})\)?([-+][^)]*)?\)?")


def function_address(name: str) -> int:
    """What a pointer to the function holds, in every kernel and in every initial value.

    It is aligned, since C++ marks a pointer to a virtual member with the lowest bit.
    """
    digest = hashlib.blake2b(name.encode(), digest_size=7).digest()
    return 1 << 60 | int.from_bytes(digest, "little") << 4


def variable_record(
    declaration: Declaration, functions: Mapping[str, str], variables: Container[str]
) -> VariableRecord:
    """`functions` maps each name of a function, aliases included, to the one that it was given."""
    initial, relocations = _initial_value(declaration, functions, variables)
    size = declaration.size or len(initial)  # `[]` takes its length from the initial value.
    if len(initial) > size:
        raise TranslationError(f"the initial value of {declaration.name} is too long")
    return VariableRecord(
        declaration.name,
        size,
        declaration.align,
        constant=declaration.space == "const",
        managed="managed" in declaration.qualifiers,
        initial=initial,
        relocations=tuple(relocations),
    )


def check_initial_bytes(count: int) -> None:
    if count > MAX_INITIAL_BYTES:
        raise TranslationError(f"initial values take more than {MAX_INITIAL_BYTES >> 20} MiB")


def _initial_value(
    declaration: Declaration, functions: Mapping[str, str], variables: Container[str]
) -> tuple[bytes, list[Relocation]]:
    size = declaration.element_size
    if size == 1 and (table := _DECIMAL_BYTES.fullmatch(declaration.initializer)):
        return bytes(int(item) & 0xFF for item in table[1].replace(",", " ").split()), []
    initial, relocations = bytearray(), []
    address_bytes = 0
    for index, item in _items(declaration):
        check_initial_bytes(index * size)
        initial += bytes(max(0, index * size - len(initial)))
        masked = _MASKED.fullmatch(item)  # `0xFF00(x)` is the second byte of x.
        byte, item = (len(masked[1]) // 2, masked[2]) if masked else (0, item)
        value: int | float = 0
        address = _ADDRESS.fullmatch(item)
        if address is None:
            value = evaluate_integer(item) if masked else evaluate(item)
        elif address[1] in functions:
            value = function_address(functions[address[1]])
        elif address[1] in variables:
            address_bytes += size
            if byte == 0:
                addend = evaluate_integer(address[2] or "0")
                relocations.append(Relocation(len(initial), address[1], addend))
        else:
            raise TranslationError(f"{address[1]} is not defined in this module")
        if masked:
            value = int(value) >> 8 * byte & 0xFF
        initial += encode(value, size, is_float=declaration.type in ("f32", "f64"))
    if address_bytes != 8 * len(relocations):
        raise TranslationError(f"{declaration.name} starts as only a part of an address")
    return bytes(initial), relocations


def _items(declaration: Declaration) -> Iterator[tuple[int, str]]:
    """Each scalar with its index in the flattened array. An inner list may stop short."""
    shape = (*declaration.dimensions, declaration.vector)
    index, starts = 0, []
    for item in _ITEM.findall("".join(declaration.initializer.split())):
        if item == "{":
            starts.append(index)
        elif item != "}":
            yield index, item
            index += 1
        elif starts:
            start = starts.pop()
            index = max(index, start + math.prod(shape[len(starts) :]))
