"""Runs a program that speaks through programs/steady.py, and reads its results."""

import json
from collections.abc import Sequence
from pathlib import Path

from tests.apps.subjects import PROGRAMS
from tests.support.commands import ZLUDA_RUN, assert_passed, run

PATIENCE = 3600
"""Seconds. A framework's first run translates hundreds of kernels."""


def results(
    python: Path,
    program: str,
    device: str,
    *arguments: str,
    launcher: Sequence[str | Path] = (ZLUDA_RUN,),
) -> list[float]:
    """All that it reports. On the device `cpu` it runs without the launcher."""
    command = python, PROGRAMS / program, device, "untimed", *arguments
    process = run(*(launcher if device == "cuda" else ()), *command, timeout=PATIENCE)
    assert_passed(process)
    lines = (line.partition(" ") for line in process.stdout.splitlines())
    values = [value for word, _, rest in lines if word == "result" for value in json.loads(rest)]
    assert values, process.stdout
    return values
