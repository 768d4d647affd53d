"""Unpacks packages of Debian's, from the system's own mirror. The system is left as it is."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

from tests.emulation import prefixes
from tests.support.commands import assert_passed, run

_RELEASE = "forky"
"""Debian 13 has no `ocloc`, and that of Debian 12 is older than today's GPUs."""
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def install(
    name: str | Path, packages: list[str], alone: bool = False, release: str = _RELEASE
) -> Path:
    """A prefix that holds the packages and, unless they are wanted `alone`, all that they need."""
    return prefixes.provide(name, (packages, alone), partial(_unpack, packages, alone, release))


def mirror() -> str:
    targets = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    known = subprocess.check_output(targets, text=True).split()
    return next(address for address in known if address.endswith("/debian/"))


def _unpack(packages: list[str], alone: bool, release: str, prefix: Path) -> None:
    state = prefix / "apt"
    for folder in ("lists", "archives"):
        (state / folder / "partial").mkdir(parents=True)
    (state / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror()} {release} main\n")
    (state / "status").touch()
    settings = {
        "Dir::Etc::sourcelist": state / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    assert_passed(run(*apt, "update", timeout=600))
    fetch = ["download"] if alone else ["install", "--download-only", "--no-install-recommends"]
    assert_passed(run(*apt, *fetch, *packages, cwd=state / "archives", timeout=600))
    for package in state.glob("archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, prefix], check=True)
    shutil.rmtree(state)
