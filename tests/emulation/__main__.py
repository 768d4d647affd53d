"""Run a command with an emulated GPU present, beneath its vendor's real runtime."""

import os
import signal
import sys
from argparse import ArgumentParser
from contextlib import suppress
from importlib import import_module

DEVICES = {"gfx1100": "kfd", "gfx1201": "kfd", "gfx942": "kfd", "level-zero": "level_zero"}
"""The package that emulates each. Its `run(device, count, command)` gives the command's status."""


def main():
    parser = ArgumentParser("tests/emulate", description=__doc__)
    parser.add_argument("device", choices=DEVICES)
    parser.add_argument("--count", type=int, default=1, help="how many such devices there are")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="write -- before it")
    arguments = parser.parse_args()
    emulation = import_module(f"tests.emulation.{DEVICES[arguments.device]}")
    try:
        status = emulation.run(arguments.device, arguments.count, arguments.command)
    except (FileNotFoundError, PermissionError) as error:
        parser.exit(127, f"emulate: {error}\n")
    if status < 0:  # End by the signal that ended the command.
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status


sys.exit(main())
