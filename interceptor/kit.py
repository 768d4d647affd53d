"""The kit: the files that go into an application, built at first use into the cache."""

import os
import sys

from runtime import cache, fingerprints

GATE_SONAME = "libzluda_gate.so"
PRELOAD_NAME = "libzluda_preload.so"


class Kit:
    """Names the files of one kit. Only `plans` changes once it is built."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.libraries = f"{folder}/lib"
        """Goes on the library path: the stand-ins, and the gate in its two forms."""
        self.preloaded_gate = f"{self.libraries}/{PRELOAD_NAME}"
        self.passive_gate = f"{self.libraries}/{GATE_SONAME}"
        """It starts no attacher and replaces nothing of libc's, so it can be loaded late."""
        self.runtime = f"{folder}/libzluda_runtime.so"
        self.python = f"{folder}/python"
        self.agent = f"{folder}/agent.js"
        self.plans = f"{folder}/plans"
        self.bytecode = f"{folder}/bytecode"
        self.finished = f"{folder}/finished"
        """Holds the seal. Its time of modification is that of the last launch."""
        self.cache = os.path.dirname(os.path.dirname(folder))

    @classmethod
    def of_gate(cls, path: str) -> "Kit":
        return cls(os.path.dirname(os.path.dirname(path)))

    def files(self) -> "list[os.DirEntry[str]]":
        """Those that were built. Refuses a kit that somebody else could change."""
        folders = (self.folder, self.libraries, self.python)
        entries = [each for folder in folders for each in os.scandir(folder) if each.name[0] != "."]
        entries = [each for each in entries if not each.is_symlink()]
        for entry in entries:
            cache.require_private(entry.path, entry.stat())
        return [each for each in entries if each.is_file() and each.path != self.finished]

    def seal(self) -> bytes:
        """Changes with any of its files. Reading them all would take a tenth of a warm start."""
        facts = (f"{it.name} {it.stat().st_size} {it.stat().st_mtime_ns}" for it in self.files())
        return cache.digest(*sorted(facts)).encode()

    def is_intact(self) -> bool:
        try:
            for folder in (os.path.dirname(self.folder), self.folder):
                cache.require_private(folder, os.stat(folder))
            with open(self.finished, "rb") as file:
                return file.read() == self.seal()
        except (FileNotFoundError, NotADirectoryError):
            return False


def current() -> Kit:
    """The kit for these sources and this Python. One that is missing or damaged is built."""
    cache.limit()  # A bad one is refused now, since the runtime would go on in silence.
    root = f"{cache.folder()}/gate"
    kit = Kit(
        f"{root}/{cache.digest(fingerprints.installation(), root, sys.executable, sys.version)}"
    )
    if not kit.is_intact():
        from interceptor.upkeep import provide

        provide(kit)
    cache.mark_used(kit.finished)
    return kit
