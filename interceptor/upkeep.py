"""Has a kit built, in a process that the user's settings do not reach, and removes old ones."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

from interceptor.errors import InterceptorError
from interceptor.kit import Kit
from runtime import cache

_KITS_KEPT = 8
_GRACE_SECONDS = 24 * 60 * 60
_BUILD = """import sys
sys.path[:] = sys.argv[2], *sys.path, *sys.argv[3:]
import interceptor.build
interceptor.build.main(sys.argv[1])
"""


def provide(kit: Kit) -> None:
    """Of several first runs one builds, and the others wait for it."""
    with cache.Turn(kit.folder, "kit"):
        if kit.is_intact():
            return
        builder = subprocess.run(
            [sys.executable, "-Ic", _BUILD, kit.folder, cache.PRODUCT_ROOT, *sys.path],
            env=_what_python_needs(),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="backslashreplace",
        )
    if builder.returncode:
        raise InterceptorError(builder.stderr.rstrip() or "the first run's build was killed")
    for folder in abandoned():
        rmtree(folder, ignore_errors=True)


def _what_python_needs() -> dict[str, str]:
    """The library path, but only for a Python that depends on it, as a cluster's module may."""
    environment = {"LD_PRELOAD": ""}
    if path := os.environ.get("LD_LIBRARY_PATH"):
        command = [sys.executable, "-ISc", "import ctypes, sys, zlib; print(sys.version, end='')"]
        trial = subprocess.run(command, env=environment, capture_output=True, text=True)
        if trial.stdout != sys.version:
            environment["LD_LIBRARY_PATH"] = path
    return environment


def abandoned() -> set[str]:
    """The kits that can go. A running program needs its own for each child that it starts."""
    launched = {}
    for folder in cache.generations("gate"):
        with suppress(OSError):
            finished = Kit(folder).finished
            launched[folder] = os.path.getmtime(finished if os.path.exists(finished) else folder)
    oldest = sorted(launched, key=launched.__getitem__)[:-_KITS_KEPT]
    unused = {folder for folder in oldest if launched[folder] < time.time() - _GRACE_SECONDS}
    for maps in Path("/proc").glob("[0-9]*/maps") if unused else ():
        with suppress(OSError):
            mapped = os.fsdecode(maps.read_bytes())
            unused = {folder for folder in unused if os.path.basename(folder) not in mapped}
    return unused
