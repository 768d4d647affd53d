"""Installs an application under build/apps/NAME, on first use and whenever its pins change."""

import sys
import venv
from pathlib import Path

from tests.emulation import conda, debian, prefixes
from tests.support.commands import assert_passed, run
from tests.support.toolkit import BUILD

FOLDER = BUILD / "apps"


def from_pypi(name: str, *requirements: str) -> Path:
    """A virtual environment that holds these and nothing of the product's."""

    def install(prefix: Path) -> None:
        venv.create(prefix, symlinks=True)
        pip = sys.executable, "-m", "pip", "--python", prefix / "bin/python"
        assert_passed(run(*pip, "install", "--no-compile", *requirements, timeout=1800))

    return prefixes.provide(FOLDER / name, (sys.version, requirements), install)


def from_conda(name: str, *specifications: str) -> Path:
    """An environment from conda-forge. A specification reads `name ==version build`."""
    return conda.install(FOLDER / name, list(specifications))


def from_debian(name: str, *packages: str, alone: bool = False) -> Path:
    """Debian 12's packages, unpacked with all that they need unless they are wanted `alone`."""
    return debian.install(FOLDER / name, list(packages), alone, release="bookworm")
