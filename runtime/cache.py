"""The disk cache: a folder private to its user, and entries that are intact or ignored.

`zluda-run` imports this before every program, so it imports next to nothing itself.
"""

import os
import time
from _blake2 import blake2b  # `hashlib` would load OpenSSL beside the application's own.
from _thread import get_ident

PRODUCT_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
"""The folder that holds the product's packages."""

_DIGEST_BYTES = 16
_BLOCK_BYTES = 4096
_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_SLACK = 8
"""Trimming frees an eighth of the limit, and is due again when as much has been written."""
_STALE_USE_SECONDS = 3600
_PATIENCE_SECONDS, _RETRY_SECONDS = 60, 0.01

pinned = ""
"""In an application, the cache that it was started from, whatever became of its environment."""


class CacheError(OSError):
    """The cache folder cannot be used."""


def location() -> str:
    """Where the cache belongs, whether or not it is there."""
    if chosen := pinned or os.environ.get("ZLUDA_CACHE_DIR"):
        return os.path.abspath(chosen)
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "zluda")


def limit() -> int:
    """How many bytes the entries may take."""
    text = os.environ.get("ZLUDA_CACHE_LIMIT") or "4G"
    number, unit = text[:-1], text[-1].upper()
    if not number.isdecimal() or unit not in _UNITS:
        raise CacheError(f"ZLUDA_CACHE_LIMIT: {text!r} is not a size\n  help: write 500M or 20G")
    return int(number) * _UNITS[unit]


def folder() -> str:
    """The cache folder, made on demand."""
    path = location()
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.stat(path)
    except OSError as error:
        raise CacheError(
            f"cannot use the cache folder {path}: {error.strerror}\n"
            "  help: set ZLUDA_CACHE_DIR to a folder of your own"
        ) from None
    require_private(path, status)
    return path


def require_private(path: str, status: os.stat_result) -> None:
    if not _is_private(status):
        raise CacheError(
            f"refusing the cache: other users can write to {path}, and it holds code\n"
            "  help: remove it, or set ZLUDA_CACHE_DIR to a folder that is yours alone"
        )


def write_atomically(path: str, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    parent = os.path.dirname(path)
    make_private(parent)
    draft = f"{parent}/.{os.getpid()}-{get_ident()}-{os.urandom(4).hex()}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def digest(*parts: bytes | memoryview | str) -> str:
    hasher = blake2b(digest_size=_DIGEST_BYTES)
    for part in parts:
        data = os.fsencode(part) if isinstance(part, str) else part
        hasher.update(len(data).to_bytes(8, "little"))
        hasher.update(data)
    return hasher.hexdigest()


def generations(part: str) -> list[str]:
    """The folders of `gate` or `kernels`, one for each build of the product that has run.

    They are known by their names, since ZLUDA_CACHE_DIR may name a folder that holds other things.
    """
    path = f"{folder()}/{part}"
    names = os.listdir(path) if os.path.isdir(path) else []
    return [f"{path}/{name}" for name in names if _is_digest(name.partition(".")[0])]


class Turn:
    """A lock between processes, so that one does a piece of work and the others find it done.

    It only saves time. Whoever cannot lock, or has waited long for a stopped process, goes ahead.
    """

    def __init__(self, folder: str, key: str) -> None:
        self._folder, self._key = folder, key
        self._descriptor = -1

    def __enter__(self) -> None:
        try:
            make_private(self._folder)
            self._descriptor = os.open(f"{self._folder}/.turns", os.O_RDWR | os.O_CREAT, 0o600)
            # Each key has a byte of this one empty file. A forked child inherits no such lock.
            os.lseek(self._descriptor, int(digest(self._key)[:7], 16), os.SEEK_SET)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not self._try() and time.monotonic() < deadline:
                time.sleep(_RETRY_SECONDS)
        except OSError:
            return

    def __exit__(self, *_: object) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def _try(self) -> bool:
        try:
            os.lockf(self._descriptor, os.F_TLOCK, 1)
        except (BlockingIOError, PermissionError):
            return False
        return True


class Store:
    """The translator's answers, checksummed. Losing one costs time, never a result."""

    def __init__(self, fingerprint: str) -> None:
        self._path = f"{folder()}/kernels/{fingerprint}"

    def read(self, key: str) -> bytes | None:
        try:
            with open(f"{self._path}/{key}", "rb") as file:
                status = os.fstat(file.fileno())
                checksum, data = file.read(2 * _DIGEST_BYTES), file.read()
        except OSError:
            return None
        if not _is_private(status) or checksum != digest(key, data).encode():
            return None
        if status.st_mtime < time.time() - _STALE_USE_SECONDS:
            mark_used(f"{self._path}/{key}")
        return data

    def write(self, key: str, data: bytes) -> None:
        add_entry(f"{self._path}/{key}", digest(key, data).encode() + data)

    def turn(self, key: str) -> Turn:
        return Turn(self._path, key)


def mark_used(path: str) -> None:
    """Sets the time of modification, since many file systems keep no time of access."""
    try:
        os.utime(path)
    except OSError:
        return  # The cache is read-only.


def add_entry(path: str, data: bytes) -> None:
    """Writes a file that counts towards the limit, and that may be evicted."""
    allowed = limit()
    write_atomically(path, data)
    # A byte for each block that was written since the last trim. Any process can append to it.
    with open(f"{os.path.dirname(path)}/.written", "ab", buffering=0) as tally:
        is_first = not tally.tell()
        tally.write(bytes(_blocks(len(data))))
        if is_first or tally.tell() * _BLOCK_BYTES > allowed // _SLACK:
            tally.truncate(1)
            _trim(allowed - allowed // _SLACK)


def _trim(allowed: int) -> None:
    """Evicts the entries that were used longest ago. Others may be doing the same."""
    from contextlib import suppress

    folders = generations("kernels") + [f"{kit}/plans" for kit in generations("gate")]
    entries = []
    for path in folders:
        with suppress(OSError), os.scandir(path) as listing:
            for entry in listing:
                with suppress(OSError):
                    entries.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        allowed -= _blocks(size) * _BLOCK_BYTES
        if allowed < 0:
            with suppress(OSError):
                os.unlink(path)
                os.rmdir(os.path.dirname(path))  # If that was its last.


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & 0o022


def _is_digest(name: str) -> bool:
    return len(name) == 2 * _DIGEST_BYTES and not name.strip("0123456789abcdef")


def make_private(path: str) -> None:
    # `makedirs` gives its mode to the last folder only.
    if not os.path.isdir(path):
        make_private(os.path.dirname(path))
        os.makedirs(path, mode=0o700, exist_ok=True)
