"""What we declare of cuBLAS, cuBLASLt, cuRAND and NVML, against NVIDIA's headers."""

import ctypes
import re

import pytest

from runtime.api.declare import IMPLEMENTATIONS
from runtime.api.signature import parameters_of
from runtime.libraries.blas import records
from runtime.libraries.catalog import LIBRARIES, library_of
from runtime.libraries.symbols import symbols_of
from tests.support.libraries import blas_headers
from tests.support.toolkit import CUDA_HOME

HEADERS = {
    "cublas": "cublas_api.h",
    "cublasLt": "cublasLt.h",
    "curand": "curand.h",
    "nvml": "nvml.h",
}
WIDE = re.compile(r"\*|\[|int64_t|size_t|long|double|(Handle|Stream|Generator|Device)_t")
POINTER_TYPES = re.compile(r"cublasLt\w+(Desc|Layout|Preference)_t")


def header(library):
    folder = blas_headers() if "cublas" in library else CUDA_HOME / "include"
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", (folder / HEADERS[library]).read_text(), flags=re.S)


def prototypes(library):
    """The size of each parameter of each function."""
    found = re.findall(r"(?:WINAPI|CURANDAPI|DECLDIR)\s+(\w+)\s*\(([^)]*)\)\s*;", header(library))
    return {
        name: [
            8 if WIDE.search(each) or POINTER_TYPES.search(each) else 4
            for each in listed.split(",")
            if each.strip() not in ("", "void")
        ]
        for name, listed in found
    }


@pytest.mark.parametrize("name", HEADERS)
def test_parameters_have_the_sizes_that_the_headers_give(name):
    library = LIBRARIES[name]
    implemented = {s: sizes for s, sizes in prototypes(name).items() if library.implements(s)}
    assert len(implemented) >= {"cublas": 400, "cublasLt": 30, "curand": 15, "nvml": 20}[name]
    for symbol, sizes in implemented.items():
        parameters = parameters_of(IMPLEMENTATIONS[library.export(symbol).meaning])
        declared = [
            8 if each.is_indirect else ctypes.sizeof(each.word)
            for each in parameters
            if not each.is_implied
        ]
        # Only a function that ignores its last parameters may leave them out.
        assert declared == (sizes if "cublas" in name else sizes[: len(declared)]), symbol


@pytest.mark.parametrize("name", ["cublas", "cublasLt", "curand"])
def test_a_stand_in_has_every_function_of_its_header(name):
    assert prototypes(name).keys() - set(symbols_of(name)) == set()


def test_every_implementation_is_of_a_function_that_a_stand_in_has():
    exported = set()
    for library in LIBRARIES.values():
        library.load()
        symbols = symbols_of(library.name) if library.majors else []
        exported |= {library.export(symbol).meaning for symbol in symbols}
    ours = {name for name in IMPLEMENTATIONS if (owner := library_of(name)) and owner.majors}
    assert ours - exported == set()


@pytest.mark.parametrize(
    ("kind", "prefix", "fields"),
    [
        (records.Layout, "MATRIX_LAYOUT", "step=LD batches=BATCH_COUNT columns=COLS"),
        (records.Layout, "MATRIX_LAYOUT", "batch_step=STRIDED_BATCH_OFFSET order=ORDER"),
        (records.Product, "MATMUL_DESC", "transb=TRANSB epilogue=EPILOGUE bias=BIAS_POINTER"),
        (records.Product, "MATMUL_DESC", "auxiliary_step=EPILOGUE_AUX_LD bias_type=BIAS_DATA_TYPE"),
        (records.Preference, "MATMUL_PREF", "workspace=MAX_WORKSPACE_BYTES waves=MAX_WAVES_COUNT"),
    ],
)
def test_attributes_have_their_numbers(kind, prefix, fields):
    numbers = dict(re.findall(rf"CUBLASLT_{prefix}_(\w+)\s*=\s*(\d+)", header("cublasLt")))
    for field, name in (pair.split("=") for pair in fields.split()):
        assert records.ATTRIBUTES[kind][int(numbers[name])] == field
