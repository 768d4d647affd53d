"""Starts the command that an emulated device is present for."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.toolkit import host_library


@contextmanager
def started(command, root, settings, libraries, preloads=()):
    """`root` holds the kernel driver's files, and `libraries` are folders for the library path."""
    preloads = [host_library(Path(__file__).with_name("files.c")), *preloads]
    # LD_PRELOAD has no quoting, and the checkout's path may hold a space.
    for preload in preloads:
        Path(root, preload.name).symlink_to(preload)
    environment = {
        **os.environ,
        **settings,
        "EMULATED_ROOT": root,
        "LD_PRELOAD": _prepend([Path(root, preload.name) for preload in preloads], "LD_PRELOAD"),
        "LD_LIBRARY_PATH": _prepend(libraries, "LD_LIBRARY_PATH"),
    }
    with subprocess.Popen(command, env=environment, close_fds=False) as child:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: child.send_signal(number))
        try:
            yield child
        finally:
            child.kill()


def _prepend(paths, variable):
    return ":".join(filter(None, [*map(str, paths), os.environ.get(variable)]))
