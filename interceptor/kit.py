"""The kit: the files that go into an application, built at first use into the cache."""

import os
import sys

from runtime import cache

GATE_SONAME = "libzluda_gate.so"


class Kit:
    """Names the files of one kit. Only `plans` changes once it is built."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.libraries = f"{folder}/lib"
        """Goes on the library path: the stand-ins, and the gate in its two forms."""
        self.preloaded_gate = f"{self.libraries}/libzluda_preload.so"
        self.passive_gate = f"{self.libraries}/{GATE_SONAME}"
        """It starts no attacher and replaces nothing of libc's, so it can be loaded late."""
        self.runtime = f"{folder}/libzluda_runtime.so"
        self.python = f"{folder}/python"
        self.agent = f"{folder}/agent.js"
        self.plans = f"{folder}/plans"
        self.finished = f"{folder}/finished"

    @classmethod
    def of_gate(cls, path: str) -> "Kit":
        return cls(os.path.dirname(os.path.dirname(path)))


def current() -> Kit:
    """The kit for these sources and this Python."""
    root = f"{cache.folder()}/gate"
    kit = Kit(f"{root}/{cache.digest(cache.installation(), root, sys.executable, sys.version)}")
    if not os.path.exists(kit.finished):
        from interceptor.build import build

        build(kit)
    return kit
