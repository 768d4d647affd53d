"""Runs commands and test programs on emulated GPUs."""

import sys

from tests.support.commands import ZLUDA_RUN
from tests.support.toolkit import ROOT

BACKENDS = {"gfx1100": "rocm", "gfx1201": "rocm", "gfx942": "rocm", "level-zero": "level-zero"}
"""The back end that drives each emulated device."""


def emulate(device, count=1):
    """What to write before a command."""
    return [ROOT / "tests/emulate", device, "--count", str(count), "--"]


def emulate_altered(device, code):
    """Like `emulate`, but the emulator first runs some Python that changes it."""
    start = "import runpy; runpy.run_module('tests.emulation', run_name='__main__')"
    return [sys.executable, "-c", f"{code}\n{start}", device, "--"]


def launcher(device, *options, count=1):
    """What to write before a CUDA program."""
    return [*emulate(device, count), ZLUDA_RUN, "--backend", BACKENDS[device], *options]
