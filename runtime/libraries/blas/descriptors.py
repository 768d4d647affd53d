"""Making cuBLASLt's descriptors, and getting and setting their attributes."""

from __future__ import annotations

import ctypes

from runtime import libc
from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import OptionalRef, Out, Pointer
from runtime.libraries.blas import precisions
from runtime.libraries.blas.records import (
    ATTRIBUTES,
    Algorithm,
    Layout,
    Preference,
    Product,
    Transform,
)
from runtime.libraries.blas.views import Fill
from runtime.native import Record, address, i32, i64, u32, u64
from runtime.status import Status, require, unsupported

AS_RESULT = -1
"""For the type of a bias or of the auxiliary matrix."""

_KINDS: dict[str, type[Record]] = {
    "cublasLtMatrixLayout": Layout,
    "cublasLtMatmulDesc": Product,
    "cublasLtMatrixTransformDesc": Transform,
    "cublasLtMatmulPreference": Preference,
    "cublasLtMatmulAlgoConfig": Algorithm,
}
_NO_EPILOGUE = 1
_ALIGNMENT = 256
_SCALING = set(range(17, 38)) - ATTRIBUTES[Product].keys()
_ROOM = 256
"""The size of the largest in the headers."""


@api
def cublasLtMatrixLayoutCreate(element: u32, rows: u64, columns: u64, step: i64) -> Out[Pointer]:
    return _new(_layout(element, rows, columns, step))


@api
def cublasLtMatrixLayoutInit_internal(
    place: Pointer, size: u64, element: u32, rows: u64, columns: u64, step: i64
) -> None:
    _put(place, size, _layout(element, rows, columns, step))


@api
def cublasLtMatmulDescCreate(compute: i32, scale: i32) -> Out[Pointer]:
    return _new(_product(compute, scale))


@api
def cublasLtMatmulDescInit_internal(place: Pointer, size: u64, compute: i32, scale: i32) -> None:
    _put(place, size, _product(compute, scale))


@api
def cublasLtMatrixTransformDescCreate(scale: i32) -> Out[Pointer]:
    return _new(Transform(scale))


@api
def cublasLtMatrixTransformDescInit_internal(place: Pointer, size: u64, scale: i32) -> None:
    _put(place, size, Transform(scale))


@api
def cublasLtMatmulPreferenceCreate() -> Out[Pointer]:
    return _new(_preference())


@api
def cublasLtMatmulPreferenceInit_internal(place: Pointer, size: u64) -> None:
    _put(place, size, _preference())


@also(*(f"{name}Destroy" for name, kind in _KINDS.items() if kind is not Algorithm))
def destroy(descriptor: Pointer) -> None:
    libc.free(descriptor)


@also(*(f"{name}SetAttribute" for name in _KINDS))
def set_attribute(
    caller: Caller, descriptor: Pointer, attribute: i32, value: Pointer, size: u64
) -> None:
    require(value)
    place, expected = _field(caller, descriptor, attribute)
    require(size == expected)
    ctypes.memmove(place, value, size)


@also(*(f"{name}GetAttribute" for name in _KINDS))
def get_attribute(
    caller: Caller,
    descriptor: Pointer,
    attribute: i32,
    value: Pointer,
    size: u64,
    written: OptionalRef[u64],
) -> None:
    place, expected = _field(caller, descriptor, attribute)
    require(value and size == expected if size else written)
    ctypes.memmove(value, place, size)
    written.set(expected)


def _field(caller: Caller, descriptor: int, attribute: int) -> tuple[int, int]:
    """Its address and its size."""
    require(descriptor)
    kind = _KINDS[caller.export.meaning[: -len("GetAttribute")]]
    if kind is Product and attribute in _SCALING:
        raise unsupported("cuBLASLt's scaling for 8-bit floats")
    require(attribute in ATTRIBUTES[kind])
    field = getattr(kind, ATTRIBUTES[kind][attribute])
    return descriptor + field.offset, field.size


def _layout(element: int, rows: int, columns: int, step: int) -> Layout:
    return Layout(element=element, rows=rows, columns=columns, step=step, batches=1)


def _product(compute: int, scale: int) -> Product:
    precisions.precision_of(compute)
    types = {"bias_type": AS_RESULT, "auxiliary_type": AS_RESULT}
    return Product(compute, scale, fill=Fill.FULL, epilogue=_NO_EPILOGUE, **types)


def _preference() -> Preference:
    return Preference(0, 7, 0, 2**64 - 1, *[_ALIGNMENT] * 4)


def _new(descriptor: Record) -> int:
    place = libc.calloc(1, _ROOM)
    require(place, Status.OUT_OF_MEMORY)
    _put(place, _ROOM, descriptor)
    return place


def _put(place: int, size: int, descriptor: Record) -> None:
    require(place)
    require(size >= ctypes.sizeof(descriptor), Status.OUT_OF_MEMORY)
    ctypes.memmove(place, address(descriptor), ctypes.sizeof(descriptor))
