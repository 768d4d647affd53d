"""The product, installed in each way and on each Python, does its main job for an ordinary user.

This takes minutes and needs root, so it runs only when it is named: `make test-install`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from itertools import cycle
from pathlib import Path

import pytest

from tests import subjects
from tests.emulation import conda, debian
from tests.support import tools
from tests.support.commands import assert_passed, run
from tests.support.toolkit import ROOT

NOBODY = 65534
AS_NOBODY = "setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"
PYENV = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))

PYTHONS = [
    *(f"conda-3.{minor}" for minor in (14, 13, 12, 11)),
    *map(str, Path("/usr/bin").glob("python3.1[1-9]")),
    *map(str, sorted(PYENV.glob("versions/3.1[1-9].*/bin/python3"))),
]
WAYS = ["pipx-git", "uv-wheel", "pip-git", "uv-git", "pip-wheel", "pipx-wheel"]


def succeed(*command, **options):
    assert_passed(result := run(*command, timeout=1200, **options))
    return result.stdout


@pytest.fixture(scope="module")
def place():
    """Unlike pytest's own folders, this one is open to other users."""
    with tempfile.TemporaryDirectory(prefix="zluda-install-") as name:
        os.chmod(name, 0o755)
        shutil.copy(subjects.program(*subjects.STRIPPED), f"{name}/app")
        yield Path(name)


@cache
def wheel(place):
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", place, ROOT)
    return next(place.glob("*.whl"))


def install(way, python, folder):
    """Gives the folder of the commands. Nothing is compiled to bytecode."""
    installer, kind = way.split("-")
    source = wheel(folder.parent) if kind == "wheel" else f"git+{ROOT.as_uri()}"
    commands = folder / "bin"
    if installer == "pip":
        succeed(python, "-m", "venv", folder)
        succeed(commands / "python", "-m", "pip", "install", "--no-compile", source)
    elif installer == "uv":
        homes = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": commands}
        succeed(tools.installers() / "uv", "tool", "install", "--python", python, source, env=homes)
    else:
        homes = {"PIPX_HOME": folder / "tools", "PIPX_BIN_DIR": commands, "PIP_NO_COMPILE": "0"}
        succeed(tools.installers() / "pipx", "install", "--python", python, source, env=homes)
    return commands


@pytest.mark.parametrize(("python", "way"), list(zip(PYTHONS, cycle(WAYS))))
def test_installed(python, way, place):
    folder = place / ("installed" if way.startswith("pipx") else "installé ici")
    if python.startswith("conda-"):
        python = conda.install(place / python, [f"python={python[6:]}", "pip"]) / "bin/python"
    commands, home = install(way, python, folder), folder / "my home"
    home.mkdir()
    # A Python in root's home is out of an ordinary user's reach.
    is_shared = run(*AS_NOBODY, "test", "-x", python).returncode == 0
    if is_shared:
        os.chown(home, NOBODY, NOBODY)
    user = *(AS_NOBODY if is_shared else ()), "env", "-i", "-C", place, f"HOME={home}"
    try:
        assert succeed(*user, commands / "zluda-run", "./app", "squares") == "squares 0\n"
        assert "will run" in succeed(*user, commands / "zluda", "check", "./app")
        if way.startswith("pipx"):
            words = "PYTHONHOME=/nonexistent", commands / "zluda-run", "./app", "squares"
            assert succeed(*user, *words) == "squares 0\n"
    finally:
        shutil.rmtree(folder)


def test_the_readme_in_a_clean_debian(place):
    """The root has no network, so the wheels are fetched beforehand."""
    root = place / "debian"
    packages = "--variant=minbase", "--include=pipx,libpython3.11"
    succeed("debootstrap", *packages, "bookworm", root, debian.mirror())
    home = root / "home/user"
    subprocess.run(["git", "clone", "--quiet", ROOT, home / "zluda"], check=True)
    shutil.copy(place / "app", home / "zluda")
    builders = "hatchling", "pip", "setuptools", "wheel"
    succeed("/usr/bin/python3", "-m", "venv", place / "fetcher")
    succeed(place / "fetcher/bin/pip", "download", "-d", root / "wheels", wheel(place), *builders)
    succeed("chown", "-R", f"{NOBODY}:{NOBODY}", home)
    script = "cd ~/zluda && pipx install . >&2 && zluda-run ./app squares"
    settings = "HOME=/home/user", "PATH=/usr/bin:/home/user/.local/bin"
    settings += "PIP_NO_INDEX=1", "PIP_FIND_LINKS=/wheels"
    inside = "unshare", f"--root={root}", "--mount-proc", *AS_NOBODY, "env", "-i", *settings
    assert succeed(*inside, "sh", "-c", script) == "squares 0\n"
