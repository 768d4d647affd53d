"""The matrix units' `D = A * B + C` for 16 x 16 results, on the processor's own width of wave.

Lane l holds some of row l % 16 of A, and of column l % 16 of B, C and D. The layouts are those that
AMD's Matrix Instruction Calculator prints. Floats are summed in f64 and rounded once.
"""

import numpy as np

from tests.emulation.amdgpu.errors import DeviceError, IllegalInstruction
from tests.emulation.amdgpu.operands import F32, U32, operand, reader
from tests.emulation.amdgpu.processors import CDNA3, RDNA3, RDNA4
from tests.emulation.amdgpu.steps import builds

SIDE = 16


def _factor_place(generation, size, k):
    """For element k of `size` bytes: which 16 lanes hold it, and at which index."""
    if generation == RDNA3:
        return 0 * k, k
    if generation == RDNA4 and size == 2:
        return k // 4 % 2, k // 8 * 4 + k % 4
    return divmod(k, 8 // size)


def _result_place(generation, row):
    if generation == RDNA3:
        return row % 2, row // 2
    return divmod(row, 4 if generation == CDNA3 else 8)


def _registers(text, count):
    """A function that gives them by wave, group of 16 lanes, lane and register."""
    first = operand(text)
    sources = [first if first.file == "inline" else first.after(i) for i in range(count)]
    readers = [reader(source, U32) for source in sources]

    def read(waves):
        words = np.stack([waves.spread(read(waves)) for read in readers], axis=-1)
        return words.reshape(len(words), -1, SIDE, count)

    return read


def _numbers(words, kind, signed):
    if kind == "bf16":
        return (words.view("u2").astype(U32) << 16).view(F32).astype(float)
    if kind == "f16":
        return words.view("f2").astype(float)
    return words.view("i1" if signed else "u1").astype(int)


@builds(r"v_(?:wmma|mfma)_(f32|i32)_16x16x(16|32)_(f16|bf16|iu8|i8)")
def multiply(instruction, result, depth, kind):
    generation, size = instruction.processor.generation, 2 if result == "f32" else 1
    if instruction.lanes != (64 if generation == CDNA3 else 32):
        raise IllegalInstruction("unknown form")
    target, *sources, addend = instruction.operands
    signs = instruction.numbers("neg_lo", [0, 0, 0]) if kind == "iu8" else [1, 1]
    group, index = _factor_place(generation, size, np.arange(int(depth)))
    row_group, row_register = _result_place(generation, np.arange(SIDE))
    factors = [_registers(each, (index.max() + 1) * size // 4) for each in sources]
    count, first = row_register.max() + 1, operand(target)
    addends, dtype = _registers(addend, count), F32 if result == "f32" else np.int32

    def lines(waves, read, signed):
        """By element, wave and line."""
        words = read(waves)
        if generation == RDNA3 and (words[:, 0] != words[:, 1]).any():
            raise DeviceError("the two halves of the wave hold different factors")
        return _numbers(words, kind, signed)[:, group, :, index]

    def step(waves):
        if not waves.active.all():
            raise DeviceError("a matrix instruction would overwrite inactive lanes")
        a, b = (lines(waves, *each) for each in zip(factors, signs, strict=False))
        values = addends(waves).view(dtype)
        places = np.s_[:, row_group, :, row_register]
        values[places] = (np.einsum("kwi,kwj->iwj", a, b) + values[places]).astype(dtype)
        by_register = values.view(U32).reshape(-1, waves.lanes, count).transpose(2, 0, 1)
        waves.files[first.file][first.value + np.arange(count)] = by_register

    return step
