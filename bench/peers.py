"""Installs the two OpenCL runtimes that we are measured against, each in its own folder."""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler

from tests.support.toolkit import BUILD

INTEL = BUILD / "peers/intel"
POCL = BUILD / "peers/pocl"


def intel_environment() -> dict[str, str | Path]:
    icd = INTEL / "vendors/intel.icd"
    if not icd.exists():
        # The runtime links libsvml from the second package, but does not ask for it.
        packages = ["intel-opencl-rt==2026.2.*", "intel-cmplr-lib-rt==2026.2.*"]
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "-I", "--prefix", str(INTEL), *packages], check=True)
        # The wheel's own .icd file names a placeholder path.
        icd.parent.mkdir(exist_ok=True)
        icd.write_text(f"{INTEL}/lib/libintelocl.so\n")
    return {"OCL_ICD_VENDORS": icd.parent, "LD_LIBRARY_PATH": INTEL / "lib"}


def pocl_environment() -> dict[str, str | Path]:
    """Also brings the OpenCL headers and the loader that the host program is linked against."""
    done = POCL / ".installed"
    if not done.exists():
        asyncio.run(_install_from_conda_forge("pocl-cpu=7.1", POCL))
        done.touch()
    return {
        "OCL_ICD_VENDORS": POCL / "etc/OpenCL/vendors",
        "LD_LIBRARY_PATH": POCL / "lib",
        "POCL_CACHE_DIR": POCL / "cache",
    }


async def _install_from_conda_forge(package: str, prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
