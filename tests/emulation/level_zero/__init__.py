"""Intel GPUs: a driver of ours beneath the real Level Zero loader and its validation layer.

The driver lives in the command's process, and runs kernels on Intel's OpenCL runtime for CPUs.
"""

import re
import tempfile
from pathlib import Path

from tests.emulation import child, conda, debian, intel_opencl
from tests.support.toolkit import build, host_library

_FIRST_RENDER_NODE = 128


def install_headers():
    """conda-forge has the loader only."""
    return debian.install("level-zero-headers", ["libze-dev"], alone=True) / "usr/include"


def run(device, count, command):
    loaders = conda.install("level-zero", ["level-zero=1.33.1", "ocl-icd", "opencl-headers"])
    opencl = intel_opencl.environment()
    settings = {
        "EMULATED_COUNT": str(count),
        "CL_DISABLE_STACK_TRACE": "1",
        "OCL_ICD_VENDORS": opencl["OCL_ICD_VENDORS"],
        "ZE_ENABLE_ALT_DRIVERS": _build_driver(loaders),
        "ZE_ENABLE_VALIDATION_LAYER": "1",
        "ZE_ENABLE_PARAMETER_VALIDATION": "1",
    }
    cores = host_library(Path(__file__).with_name("cores.c"))
    with tempfile.TemporaryDirectory(prefix="emulate-") as root:
        _write_kernel_files(Path(root), count)
        libraries = loaders / "lib", opencl["LD_LIBRARY_PATH"]
        with child.started(command, root, settings, libraries, [cores]) as process:
            return process.wait()


def _build_driver(loaders):
    sources = sorted(Path(__file__).parent.glob("*.cpp"))
    headers = install_headers()
    # The loader wants every table of every API.
    declared = "".join(path.read_text() for path in headers.glob("level_zero/ze*_ddi.h"))
    tables = set(re.findall(r"^ze\w?Get\w+ProcAddrTable", declared, re.MULTILINE))
    for name in re.findall(r"^TABLE\((\w+)", "".join(map(Path.read_text, sources)), re.MULTILINE):
        tables.remove(f"zeGet{name}ProcAddrTable")
    flags = ["-std=c++20", "-shared", "-Xcompiler=-fPIC", "-cudart=none"]
    flags += [f"-I{headers}", f"-I{loaders}/include", f"-L{loaders}/lib", "-lOpenCL"]
    flags += [f"-Xlinker=--defsym={name}=empty_table" for name in sorted(tables)]
    return build(*sources, flags=flags, name="libze_emulated.so")


def _write_kernel_files(root, count):
    for folder in ("sys/module/xe", "dev/dri"):
        (root / folder).mkdir(parents=True)
    for number in range(_FIRST_RENDER_NODE, _FIRST_RENDER_NODE + count):
        (root / f"dev/dri/renderD{number}").touch()
        facts = root / f"sys/class/drm/renderD{number}/device"
        facts.mkdir(parents=True)
        (facts / "vendor").write_text("0x8086\n")
        (facts / "device").write_text("0xe000\n")
