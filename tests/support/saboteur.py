"""Runs a command, kills one of the processes that it gives rise to, and waits for all the rest.

    python saboteur.py WORD SECONDS COMMAND...

The victim is the first whose command line holds WORD, or the command itself if WORD is `self`, or
its tracer if WORD is `tracer`. It is killed SECONDS after it appears. This process adopts every
orphan, so it sees the helpers as its own children, and ends only when the last of them has. Its
exit status is the command's.
"""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_SET_CHILD_SUBREAPER = 36


def _find_victim(word, program):
    if word == "self":
        return program
    if word == "tracer":
        status = Path(f"/proc/{program}/status").read_text()
        if "TracerPid:\t0\n" in status:
            return None
        word = "attach"
    for name in set(filter(str.isdigit, os.listdir("/proc"))) - {str(program)}:
        with suppress(OSError):
            # The id of a child that has not been waited for cannot pass to another process.
            os.waitid(os.P_PID, int(name), os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if word.encode() in Path("/proc", name, "cmdline").read_bytes():
                return int(name)
    return None


def main(word, seconds, *command):
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, ctypes.c_long(1))
    program = os.posix_spawnp(command[0], command, os.environ)
    victim = None
    while not victim and not os.waitid(os.P_PID, program, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        time.sleep(0.0005)
        victim = _find_victim(word, program)
    if victim:
        time.sleep(float(seconds))
        os.kill(victim, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
