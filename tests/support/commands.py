"""Runs the product's commands, and anything else, with a time limit."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ZLUDA = Path(sys.executable).with_name("zluda")
ZLUDA_RUN = Path(sys.executable).with_name("zluda-run")

_FILTERED = """
import ctypes, os, struct, sys
call, action = map(int, sys.argv[1:3])
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, action), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_long
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[3], sys.argv[3:])
"""


def run(
    *command: str | Path,
    env: Mapping[str, str | Path] | None = None,
    stdin: str = "",
    cwd: Path | None = None,
    timeout: float = 120,
) -> subprocess.CompletedProcess[str]:
    """Runs `command` with `env` added to ours. Past `timeout`, kills its whole process group."""
    with subprocess.Popen(
        command,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def assert_passed(result: subprocess.CompletedProcess[str]) -> None:
    """Fails, with all that the command said, unless its exit status is 0."""
    assert result.returncode == 0, f"status {result.returncode}\n{result.stdout}{result.stderr}"


def failing(call: int, error: int) -> tuple[str, ...]:
    """Goes before a command in which that system call gives that error, as in a container."""
    return sys.executable, "-c", _FILTERED, str(call), str(0x50000 | error)
