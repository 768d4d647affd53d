"""Which types a routine may mix, and what it then computes with."""

from runtime.library_records import Element
from runtime.status import CudaError, Status, require

_HALF, _SINGLE, _DOUBLE, _INTEGER = Element.F16, Element.F32, Element.F64, Element.I32
_COMPUTE_TYPES = {
    **dict.fromkeys([64, 65, Element.F16], _HALF),
    **dict.fromkeys([68, 69, 74, 75, 77, 78, Element.F32, Element.C32], _SINGLE),
    **dict.fromkeys([70, 71, 79, Element.F64, Element.C64], _DOUBLE),
    **dict.fromkeys([72, 73, Element.I32], _INTEGER),
}
"""`cublasComputeType_t`, and the data types that stood in its place before cuBLAS 11."""

_PRODUCTS: dict[tuple[int, int, int], Element] = {
    (_HALF, Element.F16, Element.F16): Element.F16,
    (_SINGLE, Element.F16, Element.F16): Element.F32,
    (_SINGLE, Element.F16, Element.F32): Element.F32,
    (_SINGLE, Element.BF16, Element.BF16): Element.F32,
    (_SINGLE, Element.BF16, Element.F32): Element.F32,
    (_SINGLE, Element.I8, Element.F32): Element.F32,
    (_SINGLE, Element.F32, Element.F32): Element.F32,
    (_SINGLE, Element.CI8, Element.C32): Element.C32,
    (_SINGLE, Element.C32, Element.C32): Element.C32,
    (_DOUBLE, Element.F64, Element.F64): Element.F64,
    (_DOUBLE, Element.C64, Element.C64): Element.C64,
    (_INTEGER, Element.I8, Element.I32): Element.I32,
}
"""The type of alpha and beta, by the precision, the type of the factors and that of the result."""

_WIDENED = dict.fromkeys([Element.F16, Element.BF16], Element.F32)
_FLOATS = Element.F16, Element.BF16, Element.F32, Element.F64, Element.C32, Element.C64


def precision_of(compute_type: int) -> Element:
    require(compute_type in _COMPUTE_TYPES, Status.NOT_SUPPORTED)
    return _COMPUTE_TYPES[compute_type]


def scale_of(compute_type: int, a: int, b: int, result: int) -> Element:
    """The type of a product's alpha and beta."""
    scale = _PRODUCTS.get((precision_of(compute_type), a, result))
    if scale is None or a != b:
        raise CudaError(Status.NOT_SUPPORTED)
    return scale


def widened(element: Element) -> Element:
    """Sums of 16-bit floats are always kept in 32 bits."""
    return _WIDENED.get(element, element)


def require_floats(*elements: Element) -> None:
    """Level 1 takes operands of one type."""
    require(len(set(elements)) == 1 and elements[0] in _FLOATS, Status.NOT_SUPPORTED)
