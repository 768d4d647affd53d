"""The applications that compile their kernels at run time, at the versions that are tested."""

import shutil
from pathlib import Path

from tests.apps.installs import from_conda, from_debian, from_pypi
from tests.apps.subjects import pytorch
from tests.support.toolkit import CUDA_HOME

HASHCAT_MODES = {"md5": "0", "sha256": "1400"}

_NUMPY = "numpy==2.4.6"  # numba-cuda needs `row_stack`, which 2.5 has removed.
_NVRTC = "nvidia-cuda-nvrtc==13.0.88"
_OLDER_COMPILERS = {
    "11.8": ["nvidia-cuda-nvrtc-cu11==11.8.89"],
    "12.0": ["nvidia-cuda-nvrtc-cu12==12.0.140", "nvidia-nvjitlink-cu12==12.0.140"],
    "12.9": ["nvidia-cuda-nvrtc-cu12==12.9.86", "nvidia-nvjitlink-cu12==12.9.86"],
}


def array_libraries() -> Path:
    """The Python that has CuPy, Numba and tinygrad, which share 400 MB of NVIDIA's compilers."""
    subjects = "cupy-cuda13x==14.3.0", "numba-cuda==0.30.4", "numba==0.68.1", "tinygrad==0.14.0"
    bindings = "cuda-bindings==13.5.1", "cuda-core==1.3.1", "cuda-pathfinder==1.10.2"
    toolkit = "nvidia-nvjitlink==13.5.79", "nvidia-nvvm==13.0.88", _NVRTC
    headers = "nvidia-cuda-runtime==13.0.96", "nvidia-cuda-cccl==13.0.85"
    for_suite = "pytest==9.2.0", "filecheck==1.0.6", "cffi==2.1.1", "ml_dtypes==0.7.0"
    pins = *subjects, *bindings, *toolkit, *headers, *for_suite, "nvmath-python==1.1.0", _NUMPY
    return from_pypi("array-libraries", *pins) / "bin/python"


def compilers(release: str) -> Path:
    """A folder that has NVRTC and nvJitLink, with their headers, somewhere inside."""
    if release in _OLDER_COMPILERS:
        prefix = from_pypi(f"compilers-{release}", *_OLDER_COMPILERS[release])
    else:
        prefix = array_libraries().parents[1]
    return next(prefix.glob("lib/*/site-packages/nvidia"))


def taichi() -> Path:
    return from_pypi("taichi", "taichi==1.7.4", _NUMPY) / "bin/python"


def hashcat() -> tuple[Path, dict[str, str]]:
    """The program, and the environment in which it finds its libraries and NVRTC."""
    packages = "hashcat", "hashcat-data", "libminizip1", "libxxhash0"
    prefix = from_debian("hashcat", *packages, alone=True)
    home, libraries = prefix / "usr/share/hashcat", prefix / "usr/lib/x86_64-linux-gnu"
    if not (home / "hashcat").exists():
        # Away from /usr/bin it looks for its kernels beside itself.
        (libraries / "libnvrtc.so").symlink_to(nvrtc_folder() / "libnvrtc.so.13")
        shutil.copy(prefix / "usr/bin/hashcat", home)
    return home / "hashcat", {"LD_LIBRARY_PATH": f"{libraries}:{nvrtc_folder()}"}


def tinygrad_environment() -> dict[str, str]:
    """It looks for NVRTC on the library path, and its CPU back end runs clang."""
    clang = from_conda("clang", "clang 19.*") / "bin/clang"
    return {"LD_LIBRARY_PATH": str(nvrtc_folder()), "CC": str(clang)}


def triton_environment() -> dict[str, str]:
    """conda-forge's build comes without the driver's header, and without ptxas's second name."""
    ptxas = str(pytorch() / "bin/ptxas")
    tools = {"TRITON_PTXAS_PATH": ptxas, "TRITON_PTXAS_BLACKWELL_PATH": ptxas}
    return {"CPATH": str(CUDA_HOME / "include"), **tools}


def nvrtc_folder() -> Path:
    return compilers("13") / "cu13/lib"
