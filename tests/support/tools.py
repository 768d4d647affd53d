"""Other people's programs that tests run, installed on first use if need be."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.emulation import conda, prefixes
from tests.support.toolkit import BUILD

FOLDER = BUILD / "tools"


def gdb() -> Path:
    return Path(shutil.which("gdb") or conda.install(FOLDER / "gdb", ["gdb"]) / "bin/gdb")


def mpirun() -> Path:
    return conda.install(FOLDER / "openmpi", ["openmpi=5"]) / "bin/mpirun"


def installers() -> Path:
    """The folder of `pipx` and `uv`."""

    def install(prefix: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
        subprocess.run([prefix / "bin/pip", "install", "--quiet", "pipx", "uv"], check=True)

    return prefixes.provide(FOLDER / "installers", sys.executable, install) / "bin"
