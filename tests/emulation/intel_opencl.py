"""Installs Intel's OpenCL runtime for CPUs: the emulated Intel GPU, and a peer of benchmarks."""

import sys
from pathlib import Path

from tests.emulation import prefixes
from tests.support.commands import assert_passed, run

# The runtime links libsvml from the second package, but does not ask for it.
_PACKAGES = ["intel-opencl-rt==2026.2.*", "intel-cmplr-lib-rt==2026.2.*"]


def environment() -> dict[str, str | Path]:
    """What makes an OpenCL loader find it, and nothing else."""
    prefix = prefixes.provide("intel-opencl", _PACKAGES, _install)
    return {"OCL_ICD_VENDORS": prefix / "vendors", "LD_LIBRARY_PATH": prefix / "lib"}


def _install(prefix: Path) -> None:
    pip = sys.executable, "-m", "pip", "install", "--ignore-installed", "--prefix"
    assert_passed(run(*pip, prefix, *_PACKAGES, timeout=600))
    # The wheel's own .icd file names a placeholder path.
    (prefix / "vendors").mkdir()
    (prefix / "vendors/intel.icd").write_text(f"{prefix}/lib/libintelocl.so\n")
