"""The applications that compile their kernels at run time, at the versions that are tested."""

from pathlib import Path

from tests.apps.installs import from_conda, from_debian, from_pypi

_NUMPY = "numpy==2.4.6"  # numba-cuda needs `row_stack`, which 2.5 has removed.
_NVRTC = "nvidia-cuda-nvrtc==13.0.88"


def array_libraries() -> Path:
    """The Python that has CuPy, Numba and tinygrad, which share 400 MB of NVIDIA's compilers."""
    subjects = "cupy-cuda13x==14.3.0", "numba-cuda==0.30.4", "numba==0.68.1", "tinygrad==0.14.0"
    bindings = "cuda-bindings==13.5.1", "cuda-core==1.3.1", "cuda-pathfinder==1.10.2"
    toolkit = "nvidia-nvjitlink==13.5.79", "nvidia-nvvm==13.0.88", _NVRTC
    headers = "nvidia-cuda-runtime==13.0.96", "nvidia-cuda-cccl==13.0.85"
    for_suite = "pytest==9.2.0", "filecheck==1.0.6", "cffi==2.1.1", "ml_dtypes==0.7.0"
    pins = *subjects, *bindings, *toolkit, *headers, *for_suite, "nvmath-python==1.1.0", _NUMPY
    return from_pypi("array-libraries", *pins) / "bin/python"


def taichi() -> Path:
    return from_pypi("taichi", "taichi==1.7.4", _NUMPY) / "bin/python"


def clang() -> Path:
    """The compiler that tinygrad's CPU back end runs."""
    return from_conda("clang", "clang 19.*") / "bin/clang"


def hashcat() -> Path:
    """The prefix. Its OpenCL driver is left out."""
    libraries = "libminizip1", "libxxhash0"
    return from_debian("hashcat", "hashcat", "hashcat-data", *libraries, alone=True)
