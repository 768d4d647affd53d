"""The disk cache: a folder private to its user, and entries that are intact or ignored.

`zluda-run` imports this before every program, so it imports next to nothing itself.
"""

import os
import sys
import time
from _blake2 import blake2b  # `hashlib` would load OpenSSL beside the application's own.
from _thread import get_ident

PRODUCT_ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
"""The folder that holds the product's packages."""

_DIGEST_BYTES = 16
_KERNEL_BYTES = 4 << 30
_DAY = 24 * 60 * 60


class CacheError(OSError):
    """The cache folder cannot be used."""


def location() -> str:
    """Where the cache belongs, whether or not it is there."""
    if chosen := os.environ.get("ZLUDA_CACHE_DIR"):
        return os.path.abspath(chosen)
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "zluda")


def folder() -> str:
    """The cache folder, made on demand. It holds code that will run, so only we may write it."""
    path = location()
    try:
        os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.stat(path)
    except OSError as error:
        raise CacheError(
            f"cannot use the cache folder {path}: {error.strerror}\n"
            "  help: set ZLUDA_CACHE_DIR to a folder of your own"
        ) from None
    if status.st_uid not in (os.geteuid(), 0) or status.st_mode & 0o022:
        raise CacheError(
            f"refusing the cache folder {path}: other users can write to it, and it holds code\n"
            "  help: make it yours alone (chmod go-w), or set ZLUDA_CACHE_DIR to another folder"
        )
    return path


def write_atomically(path: str, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old file or the new one, never a part."""
    parent = os.path.dirname(path)
    _make_private(parent)
    draft = f"{parent}/.{os.getpid()}-{get_ident()}-{os.urandom(4).hex()}"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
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


def installation() -> str:
    """Changes with any file of the product that goes into an application."""
    return _stamp(_sources("fatbin", "hooks", "interceptor", "runtime", "translator"))


def fingerprint() -> str:
    """Changes with the translator and with all that it imports, which decide what it answers.

    It reads the sources, so a kit keeps the value that it was built with.
    """
    import re

    statement = re.compile(r"^ *(?:from|import) ((?:runtime|fatbin)[\w.]*)(.*\([^)]*|.*)", re.M)
    files = _sources("translator")
    for path in files:  # The list grows meanwhile.
        with open(path, encoding="utf-8") as source:
            imports = statement.findall(source.read())
        for module, names in imports:
            stem = f"{PRODUCT_ROOT}/{module.replace('.', '/')}"
            for name in ("", "/__init__", *(f"/{word}" for word in re.findall(r"\w+", names))):
                if (file := f"{stem}{name}.py") not in files and os.path.exists(file):
                    files.append(file)
    return _stamp(files)


def processor() -> str:
    """What decides the machine code for this CPU."""
    facts = [os.environ.get("ZLUDA_CPU_ISA", "")]
    with open("/proc/cpuinfo", "rb") as description:
        for line in description:
            if line.startswith((b"vendor_id", b"cpu family", b"model", b"flags")):
                facts.append(line.decode())
            if line.isspace():
                break
    return digest(*facts)


def generations(part: str) -> list[str]:
    """The folders of `gate` or `kernels`, one for each build of the product that has run.

    They are known by their names, since ZLUDA_CACHE_DIR may name a folder that holds other things.
    """
    path = f"{folder()}/{part}"
    names = os.listdir(path) if os.path.isdir(path) else []
    return [f"{path}/{name}" for name in names if _is_digest(name.partition(".")[0])]


class Store:
    """The translator's answers, checksummed. Losing one costs time, never a result."""

    def __init__(self, fingerprint: str) -> None:
        self._path = f"{folder()}/kernels/{fingerprint}"

    def read(self, key: str) -> bytes | None:
        try:
            with open(f"{self._path}/{key}", "rb") as file:
                checksum, data = file.read(2 * _DIGEST_BYTES), file.read()
        except OSError:
            return None
        return data if checksum == digest(key, data).encode() else None

    def write(self, key: str, data: bytes) -> None:
        write_atomically(f"{self._path}/{key}", digest(key, data).encode() + data)
        stamp = f"{self._path}/.trimmed"
        if not os.path.exists(stamp) or os.stat(stamp).st_mtime < time.time() - _DAY:
            write_atomically(stamp, b"")
            _trim()


def _trim() -> None:
    """Drops the entries that were used longest ago, until the rest fit the limit."""
    files = [entry for path in generations("kernels") for entry in os.scandir(path)]
    excess = sum(file.stat().st_size for file in files) - _KERNEL_BYTES
    for file in sorted(files, key=lambda file: file.stat().st_atime):
        if excess <= 0:
            break
        os.unlink(file.path)
        excess -= file.stat().st_size


def _is_digest(name: str) -> bool:
    return len(name) == 2 * _DIGEST_BYTES and not name.strip("0123456789abcdef")


def _make_private(path: str) -> None:
    # `makedirs` gives its mode to the last folder only.
    if not os.path.isdir(path):
        _make_private(os.path.dirname(path))
        os.makedirs(path, mode=0o700, exist_ok=True)


def _sources(*folders: str) -> list[str]:
    files = []
    for name in folders:
        for entry in os.scandir(f"{PRODUCT_ROOT}/{name}"):
            if entry.name.endswith((".py", ".js")):
                files.append(entry.path)
            elif entry.name != "__pycache__" and entry.is_dir():
                files += _sources(f"{name}/{entry.name}")
    return files


def _stamp(files: list[str]) -> str:
    # Importing llvmlite to ask for its version would cost more than the rest of a warm start.
    candidates = (f"{entry}/llvmlite/_version.py" for entry in sys.path)
    files = sorted(files) + [path for path in candidates if os.path.exists(path)][:1]
    statuses = zip(files, map(os.stat, files), strict=True)
    return digest("".join(f"{path} {each.st_size} {each.st_mtime_ns} " for path, each in statuses))
