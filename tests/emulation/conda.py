"""Installs vendors' runtimes from conda-forge."""

import asyncio
import fcntl
import shutil

from tests.support.toolkit import BUILD

FOLDER = BUILD / "emulation"


def install(name, specifications, only=None):
    """A prefix that holds the packages. `only` names those of their dependencies to take."""
    prefix = FOLDER / name
    done, wanted = prefix / ".installed", repr((specifications, only))
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists() or done.read_text() != wanted:
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install(prefix, specifications, only))
            done.write_text(wanted)
    return prefix


async def _install(prefix, specifications, only):
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specifications, virtual_packages=machine)
    kept = [record for record in records if only is None or record.name.normalized in only]
    await rattler.install(kept, prefix, show_progress=False)
