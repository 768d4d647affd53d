"""What /proc tells about a running process: what it has loaded, and how to attach to it."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from interceptor.errors import InterceptorError
from interceptor.frida_link import forbidden
from interceptor.kit import Kit

# These end with EINTR when their thread is stopped: epoll_wait and its kin, sigtimedwait, semop.
_NOT_RESTARTED = {"232", "281", "441", "128", "65", "220"}
_SAMPLE_SECONDS = 0.01
_SAMPLES = 5
_LONGEST_WAIT_SECONDS = 2
_RUN_NANOSECONDS = 100_000


class _Mapping(NamedTuple):
    start: int
    end: int
    access: str
    offset: int
    path: str


class _Sleep(NamedTuple):
    ordinal: str
    """Tells this sleep from the thread's next."""
    ends_when_stopped: bool


class Process:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.folder = Path(f"/proc/{pid}")
        try:
            status = _status(self.folder)
            self.name = status["Name"]
            self.user, self.group = (int(status[key].split()[1]) for key in ("Uid", "Gid"))
            self._check(status)
            self.modules = self._read_modules()
        except (FileNotFoundError, ProcessLookupError):
            raise InterceptorError("it has just ended") from None
        except PermissionError:
            raise forbidden() from None
        if not any(Path(path).name.startswith("libc.so.6") for path in self.modules):
            raise InterceptorError("it does not use glibc's shared library, as CUDA programs do")

    @property
    def gate(self) -> str | None:
        """The path of the gate that it has loaded."""
        for path in (each.removesuffix(" (deleted)") for each in self.modules):
            kit = Kit.of_gate(path)
            if path in (kit.preloaded_gate, kit.passive_gate):
                return path
        return None

    @property
    def driver(self) -> str | None:
        """The path of the libcuda that it has loaded."""
        return next((each for each in self.modules if "/libcuda.so" in each), None)

    def threads(self) -> list[int]:
        return [int(thread.name) for thread in self._threads()]

    def code(self, pattern: re.Pattern[str]) -> list[range]:
        """The addresses of the code of the files whose paths match."""
        mappings = (each for each in self._mappings() if "x" in each.access)
        return [range(each.start, each.end) for each in mappings if pattern.search(each.path)]

    def sleeper(self) -> int | None:
        """A thread that is in a long sleep."""
        asleep: dict[int, _Sleep] = {}
        for _ in range(_SAMPLES):
            before, asleep = asleep, self._sleepers()
            if still := [thread for thread in asleep if asleep[thread] == before.get(thread)]:
                return min(still, key=lambda thread: asleep[thread].ends_when_stopped)
            time.sleep(_SAMPLE_SECONDS)
        return None

    def await_progress(self) -> None:
        """Until each thread has slept or run, and so has left any hook that was just removed."""
        goals = {thread: ran + _RUN_NANOSECONDS for thread, ran in self._run_times().items()}
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while goals and time.monotonic() < deadline:
            time.sleep(_SAMPLE_SECONDS)
            now = self._run_times()
            goals = {thread: goal for thread, goal in goals.items() if now.get(thread, goal) < goal}

    def _threads(self) -> list[Path]:
        with suppress(OSError):
            return list((self.folder / "task").iterdir())
        return []

    def _run_times(self) -> dict[str, int]:
        """The nanoseconds that each runnable thread has had."""
        times = {}
        for thread in self._threads():
            with suppress(OSError):
                if _status(thread)["State"][0] == "R":
                    times[thread.name] = int((thread / "schedstat").read_text().split()[0])
        return times

    def _check(self, status: dict[str, str]) -> None:
        if int(status["Tgid"]) != self.pid:
            raise InterceptorError("that is a thread", f"its process is {status['Tgid']}")
        if status["State"][0] in "ZX" or self.pid == os.getpid():
            raise InterceptorError("it has already ended")
        if status["State"][0] == "T":
            raise InterceptorError("it is stopped", f"let it go on with `kill -CONT {self.pid}`")
        if os.geteuid() not in (0, self.user):
            raise InterceptorError("it belongs to another user", "attach as that user, or as root")

    def _read_modules(self) -> dict[str, int]:
        """Where each file that has code mapped begins in memory."""
        mappings = self._mappings()
        with_code = {each.path for each in mappings if "x" in each.access}
        # A file may also be mapped as data, as Frida does to read symbols; its code comes next.
        modules = {}
        for each in mappings:
            if each.path in with_code and each.offset == 0:
                modules[each.path] = each.start
            if "x" in each.access:
                with_code.discard(each.path)
        return modules

    def _mappings(self) -> list[_Mapping]:
        """Those of files, in rising order."""
        lines = os.fsdecode((self.folder / "maps").read_bytes()).split("\n")
        rows = (line.replace("-", " ", 1).split(maxsplit=6) for line in lines if " /" in line)
        return [
            _Mapping(int(start, 16), int(end, 16), access, int(offset, 16), path)
            for start, end, access, offset, _, _, path in rows
        ]

    def _sleepers(self) -> dict[int, _Sleep]:
        sleepers = {}
        for thread in self._threads():
            with suppress(OSError):
                status = _status(thread)
                if status["State"][0] == "S":
                    count = status.get("voluntary_ctxt_switches", "")
                    sleepers[int(thread.name)] = _Sleep(count, _call(thread) in _NOT_RESTARTED)
        return sleepers


def _call(thread: Path) -> str:
    """The number of the system call in which a thread waits, if the kernel tells."""
    with suppress(OSError):
        return (thread / "syscall").read_text().split()[0]
    return ""


def _status(folder: Path) -> dict[str, str]:
    lines = os.fsdecode((folder / "status").read_bytes()).split("\n")
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}
