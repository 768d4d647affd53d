"""Puts the gate back into an environment that a script or a launcher has replaced or cleared."""

from typing import Annotated

from interceptor.gate import constants
from interceptor.kit import PRELOAD_NAME
from runtime import libc
from runtime.native import (
    Array,
    Record,
    address,
    load,
    native,
    record,
    static,
    u8,
    u64,
)

_PRELOAD, _LIBRARY_PATH, _SETTING = b"LD_PRELOAD=", b"LD_LIBRARY_PATH=", b"ZLUDA_"
_GATE = PRELOAD_NAME.encode()
_MOST_VARIABLES, _MOST_SETTINGS = 2048, 32
_TEXT_BYTES = 16 << 10
_EQUALS = ord("=")
_READABLE = 4


@record
class Copy(Record):
    """It has its own room, because the child of `vfork` must not allocate."""

    count: int
    entries: Annotated[Array[int], _MOST_VARIABLES + _MOST_SETTINGS + 3]
    used: int
    text: Annotated[Array[u8], _TEXT_BYTES]


_SETTINGS = static(Copy, "zluda.settings")


@native
def remember_settings(environment: int) -> None:
    for index in range(length(environment)):
        entry = load(u64, environment + 8 * index)
        if _starts_with(entry, address(_SETTING)) and _SETTINGS.count < _MOST_SETTINGS:
            _append(_SETTINGS, entry, address(b""))  # A copy: programs write over the original.


@native
def length(environment: int) -> int:
    count = 0
    while environment != 0 and load(u64, environment + 8 * count) != 0:
        count += 1
    return count


@native
def _starts_with(text: int, start: int) -> bool:
    return libc.strncmp(text, start, libc.strlen(start)) == 0


@native
def _entry(environment: int, like: int) -> int:
    """The entry for the variable that the entry `like` sets, or else `like` itself."""
    compared = libc.strchrnul(like, _EQUALS) - like + 1
    for index in range(length(environment)):
        entry = load(u64, environment + 8 * index)
        if libc.strncmp(entry, like, compared) == 0:
            return entry
    return like


@native
def needs_mending(environment: int) -> bool:
    preload = _entry(environment, address(_PRELOAD))
    if preload != address(_PRELOAD) and libc.strcmp(preload, _PRELOAD) == 0:
        return False  # An empty one is how a program asks to run a child without us.
    ours = address(constants.LIBRARY_FOLDER)
    path = _entry(environment, address(_LIBRARY_PATH))
    if libc.strstr(preload, _GATE) != 0 and libc.strstr(path, ours) != 0:
        return False
    # Another user, or another root folder, would only get the loader's complaint.
    return length(environment) <= _MOST_VARIABLES and libc.access(ours, _READABLE) == 0


@native
def mend(environment: int, copy: Copy) -> None:
    preload = _entry(environment, address(_PRELOAD))
    path = _entry(environment, address(_LIBRARY_PATH))
    lost_gate = libc.strstr(preload, _GATE) == 0
    ours = address(constants.LIBRARY_FOLDER)
    preload_is_new = lost_gate and _append(copy, preload, address(_GATE))
    path_is_new = libc.strstr(path, ours) == 0 and _append(copy, path, ours)
    for index in range(length(environment)):
        entry = load(u64, environment + 8 * index)
        if not (preload_is_new and entry == preload) and not (path_is_new and entry == path):
            _keep(copy, entry)
    for index in range(_SETTINGS.count if lost_gate else 0):
        if _entry(environment, _SETTINGS.entries[index]) == _SETTINGS.entries[index]:
            _keep(copy, _SETTINGS.entries[index])


@native
def _keep(copy: Copy, entry: int) -> None:
    copy.entries[copy.count] = entry
    copy.count += 1


@native
def _append(copy: Copy, entry: int, element: int) -> bool:
    """Adds `entry` with one more element in its list, if there is room."""
    start, room = address(copy.text) + copy.used, _TEXT_BYTES - copy.used
    # An empty element would mean the current folder.
    has_both = load(u8, element) != 0 and load(u8, libc.strchrnul(entry, _EQUALS) + 1) != 0
    separator = address(b":") if has_both else address(b"")
    size = libc.snprintf(start, room, b"%s%s%s", entry, separator, element)
    if size < room:
        copy.used += size + 1
        _keep(copy, start)
    return size < room
