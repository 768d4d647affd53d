"""Translates on all cores, by the runtime's own route: its choice of PTX, its cache, its worker."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from runtime import fingerprints
from runtime.backends.cpu.machine import usable_cores
from runtime.translation import TranslationFailure, Translator
from runtime.worker_client import Worker
from zluda import terminal
from zluda.settings import UsageError

if TYPE_CHECKING:
    from translator.targets.target import Target

T = TypeVar("T")


class Translators:
    """Each thread has a worker process, so that LLVM's abort fails one kernel and not the rest."""

    def __init__(self) -> None:
        self.translator = Translator(fingerprints.translator(), self._ask)
        self._threads = ThreadPoolExecutor(usable_cores())
        self._own = threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def __enter__(self) -> "Translators":
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()
            process.wait()

    def run(self, activity: str, jobs: Sequence[Callable[[], T]]) -> list[T | TranslationFailure]:
        with terminal.progress(activity, len(jobs)) as advance:

            def attempt(job: Callable[[], T]) -> T | TranslationFailure:
                try:
                    return job()
                except TranslationFailure as failure:
                    return failure
                finally:
                    advance()

            return list(self._threads.map(attempt, jobs))

    def _ask(self, question: bytes) -> bytes:
        if not hasattr(self._own, "worker"):
            self._own.worker = Worker(
                sys.executable, self._start, notice_after=None, cores=lambda: 1
            )
        worker: Worker = self._own.worker
        return worker.ask(question)

    def _start(self, command: list[str], environment: dict[bytes, bytes], channel: int) -> None:
        if self._closed:
            raise InterruptedError
        self._processes.append(
            subprocess.Popen(
                command,
                env=environment,
                stdin=channel,
                stdout=channel,
                stderr=channel,
                start_new_session=True,
            )
        )


def find_target(target: str) -> "Target":
    from translator.pipeline import TARGETS

    if target not in TARGETS:
        known = ", ".join(TARGETS)
        raise UsageError(f"this version cannot translate for {target!r}\n  help: it has {known}")
    return TARGETS[target]
