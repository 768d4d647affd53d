"""Runs the product's commands, and anything else, with a time limit."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ZLUDA = Path(sys.executable).with_name("zluda")
ZLUDA_RUN = Path(sys.executable).with_name("zluda-run")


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
