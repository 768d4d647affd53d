"""Loads and stores."""

import numpy as np

from tests.emulation.amdgpu.operands import HALVES, TYPES, U32, U64, operand, reader, writer
from tests.emulation.amdgpu.residents import Residents
from tests.emulation.amdgpu.steps import builds

_SPACES = "(global|flat|scratch|ds)"
_SEGMENTS = {"global": Residents.in_global, "scratch": Residents.in_scratch, "ds": Residents.in_lds}
_CACHE_POLICY = ("glc", "slc", "dlc", "sc0", "sc1", "nt", "th", "scope")


def locator(instruction, space, vector_address, scalar_address, width, offset=None):
    """A function of a `Waves` that gives the instruction's `Access`es.

    `scalar_address` is a list, which is empty for the spaces that have no such operand.
    """
    instruction.ignore(*_CACHE_POLICY)
    offset = instruction.number("offset") if offset is None else offset
    base = scalar_address[0] if scalar_address else "off"
    wide = space in ("global", "flat")
    offset = (U64 if wide else U32).type(offset % (2**64 if wide else 2**32))
    read_base = reader(operand(base), U64 if wide else U32)
    read_own = reader(operand(vector_address), U64 if wide and base == "off" else U32)

    def locate(waves):
        residents, own = waves.residents, read_own(waves)
        if space == "flat":
            return residents.in_flat(waves, waves.active, own, offset, width)
        return _SEGMENTS[space](
            residents, waves, waves.active, own + (read_base(waves) + offset), width
        )

    return locate


def read_words(waves, source, count, lanes):
    """The bytes of `count` registers, in one row for each of the `lanes`."""
    registers = waves.files[source.file]
    words = np.empty((np.count_nonzero(lanes), count), U32)
    for index in range(count):
        words[:, index] = registers[source.value + index][lanes]
    return words.view(np.uint8)


def write_words(waves, target, words, lanes):
    registers = waves.files[target.file]
    for index in range(words.shape[1]):
        registers[target.value + index][lanes] = words[:, index]


def _as_words(data, kind, bits):
    """Widens what is shorter than a word."""
    return data.view(U32) if bits >= 32 else data.view(TYPES[f"{kind}{bits}"]).astype(U32)


@builds(rf"{_SPACES}_load(_d16)?(_hi)?_([biu])(\d+)")
def load(instruction, space, into_half, high, kind, bits):
    data, vector_address, *scalar_address = instruction.operands
    target, bits = operand(data), int(bits)
    locate = locator(instruction, space, vector_address, scalar_address, bits // 8)
    lowest, _ = HALVES[bool(high)]

    def step(waves):
        for memory, lanes, addresses in locate(waves):
            words = _as_words(memory.gather(addresses, bits // 8), kind, bits)
            if into_half:
                other_half = read_words(waves, target, 1, lanes).view(U32) & 0xFFFF0000 >> lowest
                words = (words & 0xFFFF) << lowest | other_half
            write_words(waves, target, words, lanes)

    return step


@builds(rf"{_SPACES}_store(_d16_hi)?_b(\d+)")
def store(instruction, space, high, bits):
    vector_address, data, *scalar_address = instruction.operands
    width = int(bits) // 8
    locate = locator(instruction, space, vector_address, scalar_address, width)
    return _storer(locate, operand(data), 2 if high else 0, width)


def _storer(locate, source, first_byte, width):
    def step(waves):
        for memory, lanes, addresses in locate(waves):
            data = read_words(waves, source, -(-width // 4), lanes)
            memory.scatter(
                addresses, np.ascontiguousarray(data[:, first_byte : first_byte + width])
            )

    return step


def _two_locators(instruction, address, stride, width):
    unit = width * (64 if stride else 1)
    offsets = (unit * instruction.number(name) for name in ("offset0", "offset1"))
    return [locator(instruction, "ds", address, [], width, offset) for offset in offsets]


@builds(r"ds_load_2addr(_stride64)?_b(32|64)")
def load_two(instruction, stride, bits):
    data, address = instruction.operands
    width = int(bits) // 8
    locators = _two_locators(instruction, address, stride, width)
    targets = operand(data), operand(data).after(width // 4)

    def step(waves):
        for target, accesses in zip(targets, [locate(waves) for locate in locators], strict=True):
            for memory, lanes, addresses in accesses:
                write_words(waves, target, memory.gather(addresses, width).view(U32), lanes)

    return step


@builds(r"ds_store_2addr(_stride64)?_b(32|64)")
def store_two(instruction, stride, bits):
    address, *data = instruction.operands
    width = int(bits) // 8
    locators = _two_locators(instruction, address, stride, width)
    first, second = (_storer(locators[i], operand(data[i]), 0, width) for i in (0, 1))
    return lambda waves: first(waves) or second(waves)


@builds(r"s_load_([biu])(\d+)")
def scalar_load(instruction, kind, bits):
    instruction.ignore(*_CACHE_POLICY)
    target, base, offset = map(operand, instruction.operands)
    constant, bits = instruction.number("offset"), int(bits)
    if offset.file != "s":
        constant, offset = constant + offset.value, operand("null")
    read_base, read_offset, write = reader(base, U64), reader(offset, U32), writer(target, U32)
    alignment = min(4, bits // 8)

    def step(waves):
        addresses = (read_base(waves).astype(int) + read_offset(waves) + constant)[
            :, 0
        ] & -alignment
        if (addresses == addresses[0]).all():
            addresses = addresses[:1]
        write(waves, _as_words(waves.residents.memory.gather(addresses, bits // 8), kind, bits))

    return step
