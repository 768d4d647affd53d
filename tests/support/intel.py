"""The judges of SPIR-V modules: Khronos's validator, and Intel's compiler for its GPUs."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.emulation import conda, debian
from tests.support.commands import assert_passed, run

CONSUMER_GPU, DATA_CENTRE_GPU = "bmg", "pvc"
_HEADER_BYTES = 20


class Code(NamedTuple):
    """What Intel's compiler made of a kernel."""

    simd_width: int
    spilled_bytes: int


def validate(module: Path) -> None:
    assert_passed(run(_spirv_tools() / "bin/spirv-val", module))


def assemble(listing: str) -> bytes:
    command = _spirv_tools() / "bin/spirv-as", "--target-env", "spv1.3", "-o", "-", "-"
    return subprocess.check_output(command, input=listing.encode())


def canonical(module: bytes) -> bytes:
    """The same for modules that differ only in their headers and in how they number things."""
    command = _spirv_tools() / "bin/spirv-opt", "--skip-validation", "--compact-ids", "-o", "-", "-"
    return subprocess.check_output(command, input=module)[_HEADER_BYTES:]


def compile_for(gpu: str, source: Path, options: str = "") -> Code:
    """`source` is a SPIR-V module, or OpenCL C, with one kernel."""
    libraries = _ocloc() / "usr/lib/x86_64-linux-gnu"
    (program,) = _ocloc().glob("usr/bin/ocloc-*")
    # It needs a newer C library than this system may have.
    command = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, program, "compile"]
    command += ["-q", "-device", gpu, "-options", options, "-file", source]
    command += ["-spirv_input"] if source.suffix == ".spv" else []
    with tempfile.TemporaryDirectory() as folder:
        assert_passed(run(*command, cwd=Path(folder), timeout=600))
        (binary,) = Path(folder).glob("*.bin")
        facts = dict(re.findall(rb"(simd_size|spill_size): +(\d+)", binary.read_bytes())[::-1])
    return Code(int(facts[b"simd_size"]), int(facts.get(b"spill_size", 0)))


@cache
def _spirv_tools() -> Path:
    return Path(conda.install("spirv-tools", ["spirv-tools=2026.4"]))


@cache
def _ocloc() -> Path:
    return debian.install("ocloc", ["intel-ocloc", "libigc2", "libigdfcl2"])
