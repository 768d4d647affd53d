"""Other people's programs that tests run: the system's, or else conda-forge's."""

import shutil
from pathlib import Path

from tests.emulation import conda
from tests.support.toolkit import BUILD

FOLDER = BUILD / "tools"


def gdb() -> Path:
    return _find("gdb", "gdb")


def mpirun() -> Path:
    return _find("mpirun", "openmpi")


def _find(program: str, package: str) -> Path:
    return Path(
        shutil.which(program) or conda.install(FOLDER / package, [package]) / "bin" / program
    )
