"""The libraries that are taken over: how each is named, and how it numbers its errors."""

import re
from enum import IntEnum
from typing import NamedTuple

from runtime.api.declare import IMPLEMENTATIONS
from runtime.api.table import Export
from runtime.status import Status

_ABSENT = "runtime.libraries.absent"


class OwnStatus(IntEnum):
    """The base of the codes that a library raises as a `CudaError`, where CUDA has none like it."""


class Errors(NamedTuple):
    """A library's own codes for what can go wrong anywhere in the runtime."""

    not_supported: int
    invalid_value: int
    invalid_handle: int
    out_of_memory: int
    failure: int


class Library(NamedTuple):
    name: str
    """What its functions' names start with, and its file's after `lib`."""
    title: str
    errors: Errors
    majors: tuple[int, ...] = ()
    """The numbers in the sonames that get a stand-in."""
    package: str = _ABSENT
    """Importing it declares the functions that are implemented."""
    wrapped: str = ""
    """If NVIDIA's own library is to run, a pattern for those of its functions that come to us."""
    file: str = ""
    """Where its file has another name."""

    @property
    def stem(self) -> str:
        return f"lib{self.file or self.name}"

    @property
    def only_loads(self) -> bool:
        return self.package == _ABSENT

    @property
    def taken_functions(self) -> str:
        """A pattern for the symbols that lead to the runtime."""
        return self.wrapped or rf"p?{self.name}[A-Z_]\w*"

    def load(self) -> None:
        __import__(self.package)

    def implements(self, symbol: str) -> bool:
        """A function that only words its refusal, and so never returns, does not count."""
        self.load()
        function = IMPLEMENTATIONS.get(self.export(symbol).meaning)
        return function is not None and function.__annotations__["return"] != "NoReturn"

    def export(self, symbol: str, major: int = 0, entry: int = 0) -> Export:
        meaning = _DECORATION.sub("", symbol)
        return Export(entry, symbol, self.name, 1000 * major, 1000 * (major + 1), meaning, False)

    def error(self, status: int) -> int:
        """Its code for one of CUDA's. One of its own is left as it is."""
        if isinstance(status, OwnStatus):
            return status
        field = _FIELDS.get(status, "failure")
        return int(getattr(self.errors, field))


_FIELDS: dict[int, str] = {
    Status.NOT_SUPPORTED: "not_supported",
    Status.INVALID_VALUE: "invalid_value",
    Status.INVALID_HANDLE: "invalid_handle",
    Status.NOT_INITIALIZED: "invalid_handle",
    Status.NO_DEVICE: "invalid_handle",
    Status.OUT_OF_MEMORY: "out_of_memory",
}
# cuBLAS's `_v2` marks no change of signature, and nvJitLink has a name for every release.
_DECORATION = re.compile(r"(?<=[a-zA-Z0-9])_v2(?=(?:_64)?$)|^__|_1\d_\d$")
_AFTER_STEM = r"(?:-[0-9a-f]{8}|\.alt)?\.so"

_BLAS_ERRORS = Errors(15, 7, 1, 3, 13)
_SPARSE_ERRORS = Errors(10, 3, 1, 2, 6)
_COMPILERS = "runtime.compilers"
_NVRTC = r"nvrtc(?:CompileProgram|DestroyProgram|Get(?:PTX|CUBIN)(?:Size)?)"
_NVJITLINK = (
    r"(?:__)?nvJitLink(?:Create|Destroy|AddData|AddFile|Complete"
    r"|GetLinked(?:Cubin|CubinSize|LTOIRSize))(?:_\d+_\d+)?"
)

LIBRARIES = {
    library.name: library
    for library in (
        Library("cublas", "cuBLAS", _BLAS_ERRORS, (13, 12, 11), "runtime.libraries.blas"),
        Library("cublasLt", "cuBLASLt", _BLAS_ERRORS, (13, 12, 11), "runtime.libraries.blas"),
        Library(
            "curand", "cuRAND", Errors(103, 104, 101, 102, 201), (10,), "runtime.libraries.rand"
        ),
        Library(
            "nvml",
            "NVML",
            Errors(3, 2, 2, 20, 999),
            (1,),
            "runtime.libraries.nvml",
            file="nvidia-ml",
        ),
        Library("cudnn", "cuDNN", Errors(3000, 2000, 1001, 4003, 5000), (9,)),
        Library("cufft", "cuFFT", Errors(16, 4, 1, 2, 6), (12, 11, 10)),
        Library("cusolver", "cuSOLVER", Errors(9, 3, 1, 2, 6), (12, 11)),
        Library("cusparse", "cuSPARSE", _SPARSE_ERRORS, (12, 11)),
        Library("cusparseLt", "cuSPARSELt", _SPARSE_ERRORS),
        Library("cudss", "cuDSS", Errors(4, 3, 1, 2, 5)),
        Library("nccl", "NCCL", Errors(5, 4, 4, 2, 3), (2,)),
        Library("nvrtc", "NVRTC", Errors(11, 3, 4, 1, 11), (), _COMPILERS, _NVRTC),
        Library("nvJitLink", "nvJitLink", Errors(6, 3, 3, 6, 6), (), _COMPILERS, _NVJITLINK),
    )
}


def library_named(soname: str) -> Library | None:
    """auditwheel puts a hash after the stem, as in `libcublas-0f21a4c3.so.12`."""
    stems = (each for each in LIBRARIES.values() if re.match(rf"{each.stem}{_AFTER_STEM}", soname))
    return next(stems, None)


def library_of(symbol: str) -> Library | None:
    owners = (
        each for each in LIBRARIES.values() if re.match(f"(?:__|p)?{each.name}[A-Z_]", symbol)
    )
    return max(owners, key=lambda each: len(each.name), default=None)


def replaced_library(soname: str) -> Library | None:
    """One of which no code of NVIDIA's runs."""
    library = library_named(soname)
    return library if library and not library.wrapped else None
