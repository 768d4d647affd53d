"""cuBLASLt's descriptors, in our own layout. A program may keep one on its stack, and copy it.

`ATTRIBUTES` numbers their fields as cuBLASLt does.
"""

from typing import Annotated

from runtime.native import Array, Record, f32, i8, i32, i64, record, u16, u32, u64


@record
class Layout(Record):
    element: u32
    order: i32
    rows: u64
    columns: u64
    step: i64
    batch_step: i64
    plane_offset: i64
    batches: i32
    has_pointer_array: u32


@record
class Product(Record):
    compute: i32
    scale: i32
    pointer_mode: i32
    transa: i32
    transb: i32
    transc: i32
    fill: i32
    epilogue: u32
    processor_target: i32
    auxiliary_type: i32
    bias_type: i32
    fast_accumulation: i8
    bias: u64
    bias_stride: i64
    auxiliary: u64
    auxiliary_step: i64
    auxiliary_stride: i64
    alpha_stride: i64


@record
class Transform(Record):
    scale: i32
    pointer_mode: i32
    transa: i32
    transb: i32


@record
class Preference(Record):
    search: u32
    reductions: u32
    workspace: u64
    implementations: u64
    a_alignment: u32
    b_alignment: u32
    c_alignment: u32
    d_alignment: u32
    waves: f32


@record
class Algorithm(Record):
    """There is only one, so its settings are kept and change nothing."""

    number: i32
    tile: u32
    splits: i32
    reduction: u32
    swizzling: u32
    option: u32
    stages: u32
    inner_shape: u16
    cluster_shape: u16
    unused: Annotated[Array[u64], 4]


@record
class Choice(Record):
    """`cublasLtMatmulHeuristicResult_t`."""

    algorithm: Algorithm
    workspace: u64
    status: i32
    waves: f32
    reserved: Annotated[Array[i32], 4]


def _numbered(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), first))


ATTRIBUTES: dict[type[Record], dict[int, str]] = {
    Layout: _numbered(
        0, "element order rows columns step batches batch_step plane_offset has_pointer_array"
    ),
    Product: {
        **_numbered(0, "compute scale pointer_mode transa transb transc fill epilogue bias"),
        **_numbered(10, "bias_stride auxiliary auxiliary_step auxiliary_stride alpha_stride"),
        15: "processor_target",
        22: "auxiliary_type",
        25: "fast_accumulation",
        26: "bias_type",
    },
    Transform: _numbered(0, "scale pointer_mode transa transb"),
    Preference: {
        0: "search",
        1: "workspace",
        3: "reductions",
        12: "implementations",
        **_numbered(5, "a_alignment b_alignment c_alignment d_alignment waves"),
    },
    Algorithm: _numbered(
        0, "number tile splits reduction swizzling option stages inner_shape cluster_shape"
    ),
}
