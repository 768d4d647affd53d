"""Folders under build/ that hold other people's software, each installed on its first use."""

import fcntl
import shutil
from collections.abc import Callable
from pathlib import Path

from tests.support.toolkit import BUILD

FOLDER = BUILD / "emulation"


def provide(name: str | Path, wanted: object, install: Callable[[Path], object]) -> Path:
    """The folder of that name or path. `install` fills it afresh whenever `wanted` has changed."""
    prefix = FOLDER / name
    done = prefix / ".installed"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != repr(wanted):
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            done.write_text(repr(wanted))
    return prefix
