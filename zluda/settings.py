"""The settings of a run. Each is an option with a twin in the environment, which children see."""

import os

BACKENDS = ("auto", "cpu", "rocm", "level-zero", "cuda")
STAGES = ("ptx", "ir", "llvm", "asm")
_OLDEST_CAPABILITY = 50
_MOST_DEVICES = 16


class UsageError(Exception):
    """The command line or the environment asks for something that cannot be."""


def _backend_name(name: str) -> str:
    if name not in BACKENDS:
        raise UsageError(f"unknown back end {name!r}\n  help: use {', '.join(BACKENDS)}")
    return name


def _capability_text(text: str) -> str:
    major, _, minor = text.partition(".")
    digits = major + minor
    well_formed = len(major) in (1, 2) and len(minor) == 1 and digits.isascii() and digits.isdigit()
    if not well_formed or int(digits) < _OLDEST_CAPABILITY:
        raise UsageError(f"{text!r} is not a compute capability\n  help: give 5.0 or later, as X.Y")
    return text


def _switch(text: str) -> str:
    if text not in ("0", "1"):
        raise UsageError(f"{text!r} is neither 0 nor 1")
    return text.strip("0")


def _device_count(text: str) -> str:
    if text not in map(str, range(1, _MOST_DEVICES + 1)):
        raise UsageError(f"{text!r} is not a number from 1 to {_MOST_DEVICES}")
    return text


def trace_file(path: str) -> str:
    path = _absolute(path)
    existing = path if os.path.exists(path) else os.path.dirname(path)
    if not os.access(existing, os.W_OK):
        raise UsageError(f"cannot write the trace to {path}")
    if existing == path and not os.path.isfile(path):
        raise UsageError(f"cannot write the trace to {path}, which is not a regular file")
    if existing == path and _is_program(path):
        raise UsageError(f"{path} is a program\n  help: name the trace's file before the program")
    return path


def _is_program(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4).startswith((b"\x7fELF", b"#!"))


def _absolute(path: str) -> str:
    """The application may change its folder."""
    return os.path.abspath(path)


OPTIONS = {
    "--backend": ("ZLUDA_BACKEND", _backend_name),
    "--compute-capability": ("ZLUDA_COMPUTE_CAPABILITY", _capability_text),
    "--cpu-devices": ("ZLUDA_CPU_DEVICES", _device_count),
    "--check-memory": ("ZLUDA_CHECK_MEMORY", _switch),
    "--verify": ("ZLUDA_VERIFY", _switch),
    "--trace": ("ZLUDA_TRACE", trace_file),
    "--cache-dir": ("ZLUDA_CACHE_DIR", _absolute),
}
FLAGS = ("--check-memory", "--verify")
"""The options that take no value."""


def resolve(given: dict[str, str | None]) -> dict[str, str]:
    """The checked environment variables for these options. One that is None takes its twin."""
    variables = {}
    for option, value in given.items():
        variable, check = OPTIONS[option]
        try:
            if chosen := value or os.environ.get(variable):
                variables[variable] = check(chosen)
        except UsageError as error:
            raise UsageError(f"{option if value else variable}: {error}") from None
    return variables


def capability(given: str | None) -> int | None:
    """86 for 8.6, from the option or its twin. None leaves the choice to the runtime."""
    text = resolve({"--compute-capability": given}).get("ZLUDA_COMPUTE_CAPABILITY")
    return int(text.replace(".", "")) if text else None


def backend(given: str | None) -> str:
    return resolve({"--backend": given}).get("ZLUDA_BACKEND", "auto")
