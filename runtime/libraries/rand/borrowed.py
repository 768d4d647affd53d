"""What needs tables of NVIDIA's is left to the host generators of the user's own cuRAND.

They give the numbers that a GPU would, and need no device. That library is loaded a second time,
into a namespace of its own, since the copy that the program may have loaded no longer runs.
"""

import ctypes
import os
from functools import cache
from typing import Annotated

from runtime import libc
from runtime.libraries.catalog import OwnStatus
from runtime.libraries.real import foreign
from runtime.messages import say_once
from runtime.native import Array, Extern, Record, address, i32, record, sizeof, u32, u64
from runtime.status import CudaError, Status, require

_SONAME = "libcurand.so.10"
_LARGEST_STAND_IN = 1 << 20
_NEW_NAMESPACE = -1
_SEARCH_PATH, _SEARCH_PATH_SIZE = 4, 5
_dlinfo = Extern("dlinfo", i32)


class Own(OwnStatus):
    NOT_INITIALIZED = 101
    ALLOCATION_FAILED = 102
    TYPE_ERROR = 103
    OUT_OF_RANGE = 104
    LENGTH_NOT_MULTIPLE = 105
    INITIALIZATION_FAILED = 203
    INTERNAL_ERROR = 999


@record
class _Folder(Record):
    name: int
    flags: u32


@record
class _SearchPath(Record):
    """`Dl_serinfo`."""

    size: u64
    count: u32
    folders: Annotated[Array[_Folder], 0]


def require_installed(feature: str) -> None:
    if not _library():
        advice = f"install cuRAND, and add the folder of {_SONAME} to LD_LIBRARY_PATH"
        say_once(f"{feature} needs NVIDIA's own cuRAND, which was not found\n  help: {advice}")
        raise CudaError(Status.NOT_SUPPORTED)


def call(name: str, *arguments: object) -> None:
    status = foreign(libc.dlsym(_library(), name.encode()))(*arguments)
    require(not status, Own(status) if status in set(Own) else Own.INTERNAL_ERROR)


def create(kind: int) -> int:
    generator = ctypes.c_uint64()
    call("curandCreateGeneratorHost", address(generator), kind)
    return generator.value


@cache
def _library() -> int:
    for path in _candidates():
        if os.path.isfile(path) and os.path.getsize(path) > _LARGEST_STAND_IN:
            return libc.dlmopen(_NEW_NAMESPACE, os.fsencode(path), libc.RTLD_NOW)
    return 0


def _candidates() -> list[str]:
    """The one that is loaded, those that the program would find without us, and the toolkit's."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        loaded = [line[line.index("/") : -1] for line in maps if "/libcurand" in line]
    program, head = libc.dlmopen(libc.LM_ID_BASE, 0, libc.RTLD_NOW), _SearchPath()
    _dlinfo(program, _SEARCH_PATH_SIZE, head)
    whole = _SearchPath.from_buffer(bytearray(head).ljust(head.size, b"\0"))
    _dlinfo(program, _SEARCH_PATH, whole)
    places = (address(whole.folders) + index * sizeof(_Folder) for index in range(head.count))
    folders = [libc.text_at(_Folder.at(place).name) for place in places]
    folders.append(f"{libc.setting('CUDA_HOME') or '/usr/local/cuda'}/lib64")
    return [*loaded, *(f"{folder}/{_SONAME}" for folder in folders)]
