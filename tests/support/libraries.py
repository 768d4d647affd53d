"""What a program needs in order to be built against cuBLAS, cuRAND or NVML.

cuBLAS is 600 MB, so only its headers are installed, and the linker gets libraries of empty names.
"""

from pathlib import Path

from runtime.libraries.catalog import LIBRARIES
from runtime.libraries.symbols import symbols_of
from tests.emulation import conda
from tests.support.toolkit import CUDA_HOME, host_library, source_file


def blas_headers() -> Path:
    if (CUDA_HOME / "include/cublas_v2.h").exists():
        return CUDA_HOME / "include"
    prefix = conda.install("cublas-headers", ["libcublas-dev 12.9.*"], only=["libcublas-dev"])
    return prefix / "targets/x86_64-linux/include"


def build_flags(names: list[str]) -> list[str]:
    """The program finds NVIDIA's own in the toolkit, unless `zluda-run` offers stand-ins."""
    headers = [f"-I{blas_headers()}"] if any("cublas" in name for name in names) else []
    linked = [f"-Xlinker={_empty_library(name)}" for name in names]
    return [*headers, *linked, f"-Xlinker=--enable-new-dtags,-rpath,{CUDA_HOME}/lib"]


def _empty_library(name: str) -> Path:
    library = LIBRARIES[name]
    text = "".join(f"void {symbol}(void) {{}}\n" for symbol in symbols_of(name))
    versions = "" if name == "nvml" else ",--default-symver"
    soname = f"-Wl,-soname,{library.stem}.so.{library.majors[0]}{versions}"
    return host_library(source_file(text, f"{name}.c"), "-O0", soname)
