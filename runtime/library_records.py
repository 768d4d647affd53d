"""What the libraries tell their kernels: `Forms` when one is translated, `Work` at each launch."""

from enum import IntEnum
from typing import Annotated, NamedTuple

from runtime.native import Array, Record, f64, record, u32, u64


class Element(IntEnum):
    """Numbered as `cudaDataType` is."""

    F32 = 0
    F64 = 1
    F16 = 2
    I8 = 3
    C32 = 4
    C64 = 5
    CI8 = 7
    I32 = 10
    BF16 = 14
    I64 = 24
    BIT = 63
    """Ours, for the mask that a ReLU leaves."""


ELEMENT_BYTES = {
    **dict.fromkeys([Element.I8, Element.BIT], 1),
    **dict.fromkeys([Element.F16, Element.BF16, Element.CI8], 2),
    **dict.fromkeys([Element.F32, Element.I32], 4),
    **dict.fromkeys([Element.F64, Element.C32, Element.I64], 8),
    Element.C64: 16,
}


class Form:
    """The bits of a number that says how a matrix is stored. It is 0 if there is no matrix."""

    ELEMENT = 0x3F
    SIZE_SHIFT = 24
    """From here on it holds the bytes of an element."""
    CONJUGATED = 1 << 6
    INDIRECT = 1 << 7
    """It starts with an array of pointers, one for each batch. The batch step is added to each."""
    INLINE = 1 << 8
    """A scalar that came from the host. Its bytes take the place of the `Matrix` record."""
    COLUMN_MAJOR = 1 << 9
    """Its row step is 1."""
    ROW_MAJOR = 1 << 10
    BANDED = 1 << 11
    """Only some diagonals are stored, as in a triangle. The rest are zero, unless mirrored."""
    MIRRORED = 1 << 12
    HERMITIAN = 1 << 13
    UNIT_DIAGONAL = 1 << 14
    PACKED_UPPER = 1 << 15
    PACKED_LOWER = 1 << 16
    DIRECT = 1 << 17
    """OpenBLAS can take it as it is."""


class Epilogue:
    """Bits of `Forms.options` for a product, as in `cublasLtEpilogue_t`."""

    RELU = 2
    BIAS = 4
    RELU_GRADIENT = 8
    BIAS_GRADIENT = 16
    GELU = 32
    GELU_GRADIENT = 64
    AUXILIARY = 128
    A_GRADIENT = 256
    B_GRADIENT = 512


class Reduction(IntEnum):
    """`Forms.options` for a reduction."""

    DOT = 0
    ABSOLUTE_SUM = 1
    NORM = 2
    LARGEST = 3
    SMALLEST = 4


class Forms(NamedTuple):
    """A kernel is translated once for each of these. All but two fields are a `Form`."""

    compute: int = Element.F32
    options: int = 0
    a: int = 0
    b: int = 0
    c: int = 0
    d: int = 0
    alpha: int = 0
    beta: int = 0
    bias: int = 0
    auxiliary: int = 0

    @property
    def is_complex(self) -> bool:
        return self.compute in (Element.C32, Element.C64)

    @property
    def number_bytes(self) -> int:
        return ELEMENT_BYTES[Element(self.compute)]


@record
class Matrix(Record):
    """Also a vector or a scalar, which are repeated where a step is 0. Steps count elements."""

    start: int
    row_step: int
    column_step: int
    batch_step: int
    below: int
    """How many diagonals a banded matrix has under the main one."""
    above: int


@record
class Work(Record):
    """Most often d = alpha a b + beta c + bias, where d has so many rows and columns."""

    rows: int
    columns: int
    depth: int
    batches: int
    a: Matrix
    b: Matrix
    c: Matrix
    d: Matrix
    alpha: Matrix
    beta: Matrix
    bias: Matrix
    auxiliary: Matrix


@record
class HostWork(Record):
    """`Work` for OpenBLAS, cut into tiles."""

    work: Work
    tile_rows: int
    tile_columns: int
    tile_depth: int
    routine: int
    """The address of a function with Fortran's convention."""
    letters: int
    """The side, triangle, operation and diagonal of a triangular routine, a byte each."""


THREADS = 128
"""In a block, unless it makes a tile or reduces."""
ROWS_PER_BLOCK = 1024
"""Of the kernels that work on one entry at a time."""
TILE = 64
TILE_THREADS = 256
PARTIAL_BYTES = 32
"""What one block of a reduction leaves for the next launch."""
HOST_TILE_BYTES = 4 << 20
"""The most that a tile of one operand may take, if OpenBLAS needs it converted."""


class Engine(IntEnum):
    """`Forms.a` for random numbers, as `curandRngType_t` numbers them."""

    XORWOW = 101
    MRG32K3A = 121
    PHILOX = 161


class Distribution(IntEnum):
    """`Forms.options` for random numbers."""

    BITS = 0
    UNIFORM = 1
    NORMAL = 2
    LOG_NORMAL = 3


STATE_WORDS = 6
XORWOW_BITS = 160
XORWOW_STEP = 362437
MRG_MODULI = 2**32 - 209, 2**32 - 22853
MRG_FACTORS = (-810728, 1403580, 0), (-1370589, 0, 527612)
"""Of the last three numbers of each of its two recurrences, the oldest first."""


@record
class Draw(Record):
    """A generator has many sequences, which take turns. Word i of each is at i * `sequences`."""

    states: int
    sequences: int
    turn: int
    """Whose turn it is. Each of Philox's takes four."""
    output: int
    count: int
    shape: Annotated[Array[f64], 2]
    """The mean and the deviation, side by side in the type of the output."""
    key: u64
    jumps: int
    """For each bit of a sequence's number, the matrix that leads so many sequences on."""
    first: Annotated[Array[u32], STATE_WORDS]
    """Where sequence 0 stands, if it has yet to take its turn."""
