"""Installs PoCL, which beside Intel's is the OpenCL runtime that we are measured against."""

import asyncio
from pathlib import Path

from tests.support.toolkit import BUILD

POCL = BUILD / "peers/pocl"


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
    import rattler  # A GPU machine that runs only the NVIDIA benchmarks may lack it.

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
