"""Folders under build/ that hold other people's software, each installed on its first use."""

import fcntl
import shutil
from collections.abc import Callable
from pathlib import Path

from tests.support.toolkit import BUILD

FOLDER = BUILD / "emulation"


def provide(name: str, wanted: object, install: Callable[[Path], object]) -> Path:
    """The folder of that name. `install` fills it afresh whenever `wanted` has changed."""
    prefix = FOLDER / name
    done = prefix / ".installed"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != repr(wanted):
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix)
            done.write_text(repr(wanted))
    return prefix
