"""Installs PoCL, which beside Intel's is the OpenCL runtime that we are measured against."""

from pathlib import Path

from tests.emulation import conda


def pocl() -> Path:
    """Also holds the OpenCL headers and the loader that the host program is linked against."""
    return conda.install("pocl", ["pocl-cpu=7.1"])


def pocl_environment() -> dict[str, str | Path]:
    prefix = pocl()
    return {
        "OCL_ICD_VENDORS": prefix / "etc/OpenCL/vendors",
        "LD_LIBRARY_PATH": prefix / "lib",
        "POCL_CACHE_DIR": prefix / "cache",
    }
