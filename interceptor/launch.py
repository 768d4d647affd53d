"""Replaces this process with an application that has the gate preloaded."""

# The modules `signal` and `typing` would add a third to the launcher's time.
import _signal  # type: ignore[import-not-found]
import errno
import os

from interceptor import kit
from interceptor.errors import InterceptorError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def launch(argv: list[str], settings: dict[str, str]) -> "NoReturn":
    """The application gets the environment that we were given, with `settings` and the gate."""
    program = _find(argv[0])
    environment = _original_environment() | settings
    _add_gate(environment, kit.current())
    # Python ignores these two, and that would outlast `execve`.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    try:
        os.execve(program, argv, environment)
    except OSError as error:
        if error.errno == errno.ENOEXEC and _is_text(program):
            os.execve("/bin/sh", ["sh", program, *argv[1:]], environment)
        raise _cannot_run(argv[0], error) from None


def _find(name: str) -> str:
    if "/" in name:
        candidates = [name]
    else:
        candidates = [os.path.join(folder, name) for folder in os.get_exec_path()]
    files = [path for path in candidates if os.path.isfile(path)]
    if files:
        return next((path for path in files if os.access(path, os.X_OK)), files[0])
    if "/" in name and os.path.isdir(name):
        raise InterceptorError(f"cannot run {name!r}: it is a folder", status=126)
    advice = f"write ./{name} for the one in this folder" if os.path.isfile(name) else ""
    cause = "no such file" if "/" in name else "no such program on PATH"
    raise InterceptorError(f"cannot run {name!r}: {cause}", advice, status=127)


def _cannot_run(name: str, error: OSError) -> InterceptorError:
    cause, advice = error.strerror, ""
    if error.errno == errno.ENOENT:
        cause = "the interpreter that it names was not found"
        advice = "check its `#!` line, which must not end in a Windows line break"
    elif error.errno == errno.ENOEXEC:
        cause = "it is not a program for Linux on x86-64"
    elif error.errno == errno.EACCES:
        advice = "make it executable with `chmod +x`"
    return InterceptorError(f"cannot run {name!r}: {cause}", advice, status=126)


def _is_text(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" not in file.read(256)


def _original_environment() -> dict[str, str]:
    """`os.environ` may hold an LC_CTYPE that Python made up."""
    with open("/proc/self/environ", "rb") as file:
        pairs = [os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0")]
    return {name: value for name, equals, value in pairs if name and equals}


def _add_gate(environment: dict[str, str], files: kit.Kit) -> None:
    name = os.path.basename(files.preloaded_gate)
    # LD_PRELOAD splits at spaces and has no quoting; a bare name is found on the library path.
    gate = name if " " in files.preloaded_gate else files.preloaded_gate
    # One gate is enough under a nested `zluda-run`.
    preloads = environment.get("LD_PRELOAD", "").split(":")
    others = [each for each in preloads if each and os.path.basename(each) != name]
    # AddressSanitizer asks the first library that has any for its options, and needs the gate's.
    is_sanitized = any("asan" in os.path.basename(each) for each in others)
    environment["LD_PRELOAD"] = ":".join([gate, *others] if is_sanitized else [*others, gate])
    theirs = environment.get("LD_LIBRARY_PATH")
    environment["LD_LIBRARY_PATH"] = f"{files.libraries}:{theirs}" if theirs else files.libraries
