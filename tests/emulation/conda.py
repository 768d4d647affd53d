"""Installs packages from conda-forge."""

import asyncio
from pathlib import Path

from tests.emulation import prefixes


def install(name: str | Path, specifications: list[str], only: list[str] | None = None) -> Path:
    """A prefix that holds the packages. `only` names those of their dependencies to take."""
    wanted = specifications, only
    return prefixes.provide(name, wanted, lambda prefix: asyncio.run(_install(prefix, *wanted)))


async def _install(prefix, specifications, only):
    import rattler

    # CUDA builds are offered only to a machine that claims a driver.
    driver = rattler.VirtualPackageOverrides(cuda=rattler.Override.string("12.9"))
    machine = rattler.VirtualPackage.detect(driver)
    records = await rattler.solve(["conda-forge"], specifications, virtual_packages=machine)
    kept = [record for record in records if only is None or record.name.normalized in only]
    await rattler.install(kept, prefix, show_progress=False)
