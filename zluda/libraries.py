"""Finds a program's libraries as the dynamic loader would, without running any of its code."""

import os
import re
import subprocess
from functools import cache
from typing import NamedTuple

from elftools.elf.dynamic import DynamicSegment

from fatbin.files import File
from fatbin.sections import reading_elf

_SYSTEM_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")
_X86_64_LIBRARY = re.compile(rb"\x7fELF\x02.{13}\x3e\x00", re.S)


class Linkage(NamedTuple):
    """What an ELF file asks of the loader."""

    machine: str
    is_program: bool
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()


def linkage(file: File) -> Linkage:
    with reading_elf(file.data) as elf:
        is_program = elf["e_type"] == "ET_EXEC" or any(elf.iter_segments("PT_INTERP"))
        tags = [
            tag
            for segment in elf.iter_segments()
            if isinstance(segment, DynamicSegment)
            for tag in segment.iter_tags()
        ]
        origin = os.path.dirname(os.path.realpath(file.name) if is_program else file.name) or "."

        def values(name: str) -> list[str]:
            return [getattr(tag, name) for tag in tags if tag["d_tag"] == f"DT_{name.upper()}"]

        def folders(name: str) -> tuple[str, ...]:
            listed = (folder for value in values(name) for folder in value.split(":"))
            return tuple(re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: origin, f) for f in listed)

        machine = elf.get_machine_arch()
        return Linkage(
            machine, is_program, (*values("needed"),), folders("rpath"), folders("runpath")
        )


def find(name: str, rpath: tuple[str, ...], runpath: tuple[str, ...]) -> str | None:
    """`rpath` holds that of the library's loader, then those of the loaders above it."""
    if "/" in name:
        return name if _is_loadable(name) else None
    variable = os.environ.get("LD_LIBRARY_PATH")
    listed = re.split("[:;]", variable) if variable else []
    first = (*(() if runpath else rpath), *listed, *runpath)
    candidates = [
        *(os.path.join(folder, name) for folder in first),
        *_loader_cache().get(name, ()),
        *(os.path.join(folder, name) for folder in _SYSTEM_FOLDERS),
    ]
    return next(filter(_is_loadable, candidates), None)


def _is_loadable(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return bool(_X86_64_LIBRARY.match(file.read(20)))


@cache
def _loader_cache() -> dict[str, list[str]]:
    listing = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, check=False).stdout
    paths: dict[str, list[str]] = {}
    for name, path in re.findall(r"^\t(\S+) .* => (.*)$", os.fsdecode(listing), re.M):
        paths.setdefault(name, []).append(path)
    return paths
