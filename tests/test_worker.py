"""The translator's worker process, as an application and its surroundings can notice it."""

import contextlib
import os
import pty
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from runtime import fingerprints
from runtime.worker_client import Worker, WorkerLost
from tests.support.commands import ZLUDA_RUN
from translator import lookahead

# Evaluates a line at a time. `load` gives CUDA's code for a module that no cache has seen.
APPLICATION = r"""
import ctypes, os, signal, sys, uuid
from concurrent.futures import ThreadPoolExecutor
signals = []
for number in (signal.SIGCHLD, signal.SIGINT):
    signal.signal(number, lambda number, _: signals.append(number))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)

def load(_=None, kernels=1):
    text, name = ".version 8.0\n.target sm_80\n.address_size 64\n", uuid.uuid4().hex
    text += "".join(f".entry k{name}{n}() {{ret;}}\n" for n in range(kernels))
    cuda.cuCtxSetCurrent(context)
    return cuda.cuModuleLoadData(ctypes.byref(ctypes.c_void_p()), text.encode())

def has_child():
    try:
        return bool(os.waitpid(-1, os.WNOHANG))
    except ChildProcessError:
        return False

for line in sys.stdin:
    print(eval(line), flush=True)
"""


class Application:
    def __init__(self, stderr=subprocess.PIPE):
        self.mark = uuid.uuid4().hex
        self.process = subprocess.Popen(
            [ZLUDA_RUN, sys.executable, "-c", APPLICATION],
            env={**os.environ, "TEST_MARK": self.mark},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
        )

    def send(self, expression):
        print(expression, file=self.process.stdin, flush=True)

    def reply(self):
        return self.process.stdout.readline().strip()

    def evaluate(self, expression):
        self.send(expression)
        return self.reply()

    def workers(self):
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_worker = b"translator.worker" in (folder / "cmdline").read_bytes()
                if is_worker and self.mark.encode() in (folder / "environ").read_bytes():
                    found.append(int(folder.name))
        return found

    def end(self):
        for worker in self.workers():
            os.kill(worker, signal.SIGKILL)
        self.process.kill()
        return self.process.communicate()[1]


@pytest.fixture
def app():
    application = Application()
    assert application.evaluate("load()") == "0"
    yield application
    application.end()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_one_worker_serves_all_threads_and_is_no_child(app):
    [worker] = app.workers()
    assert app.evaluate("set(ThreadPoolExecutor(8).map(load, range(32)))") == "{0}"
    assert app.workers() == [worker]
    os.kill(worker, signal.SIGKILL)
    assert eventually(lambda: not app.workers())
    assert app.evaluate("load(), has_child(), signals") == "(0, False, [])"


def test_it_holds_nothing_of_the_application(app):
    [worker] = app.workers()
    os.kill(worker, signal.SIGKILL)
    assert eventually(lambda: not app.workers())
    assert app.evaluate("os.set_inheritable(os.pipe()[1], True) or load()") == "0"
    [worker] = app.workers()
    held = {os.readlink(link) for link in Path(f"/proc/{worker}/fd").iterdir()}
    assert [name.partition(":")[0] for name in held] == ["socket"]
    assert b"LD_PRELOAD" not in Path(f"/proc/{worker}/environ").read_bytes()


def test_it_outlives_ctrl_c_but_not_the_application(app):
    workers = app.workers()
    os.killpg(app.process.pid, signal.SIGINT)
    assert app.evaluate("load(), signals") == f"(0, [{signal.SIGINT}])"
    assert app.workers() == workers
    app.process.kill()
    assert eventually(lambda: not app.workers())


def test_the_application_may_reuse_the_descriptor(app, tmp_path):
    [worker] = app.workers()
    sockets = "[n for n in range(3, 64) if 'socket' in os.path.realpath(f'/proc/self/fd/{n}')]"
    file = f"os.open({str(tmp_path / 'mine')!r}, os.O_CREAT | os.O_RDWR)"
    app.evaluate(f"[os.dup2({file}, n) for n in {sockets}]")
    assert app.evaluate("load()") == "0"
    assert (tmp_path / "mine").read_bytes() == b""
    assert eventually(lambda: worker not in app.workers())


def clock_ticks(pid):
    """Of user time."""
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


def test_a_long_wait_is_announced_and_a_death_explained():
    ours, theirs = pty.openpty()
    app = Application(stderr=theirs)
    try:
        assert app.evaluate("load()") == "0"
        [worker] = app.workers()
        os.kill(worker, signal.SIGSTOP)
        app.send("load()")
        assert b"zluda: translating" in os.read(ours, 4096)
        os.kill(worker, signal.SIGKILL)
        assert app.reply() == "0"  # It had not read the question, so another is asked.
        [worker] = app.workers()
        idle = clock_ticks(worker)
        app.send("load(kernels=500_000)")
        assert eventually(lambda: clock_ticks(worker) > idle + 40)
        os.kill(worker, signal.SIGKILL)
        assert app.reply() == "221"
        assert app.evaluate("load()") == "0"
        assert b"the translator stopped" in os.read(ours, 4096)
    finally:
        app.end()
        os.close(ours)
        os.close(theirs)


def test_idle_cores_translate_ahead(monkeypatch):
    monkeypatch.setattr(lookahead, "_has_idle_core", lambda: True)
    monkeypatch.setattr(os, "sched_setscheduler", lambda *_: None)
    (begun, begins), (never, _) = os.pipe(), os.pipe()

    def translate(name):
        if name == "endless":
            os.write(begins, b"!")
            os.read(never, 1)
        return name.upper().encode() if name != "bad" else 1 / 0

    ahead = lookahead.Lookahead(["unreached", "endless", "good", "bad"], translate, helpers=1)
    os.read(begun, 1)
    answers = [ahead.take(name) for name in ("good", "bad", "endless", "unreached", "unknown")]
    ahead.close()
    assert answers == [b"GOOD", None, None, None, None]


def test_a_worker_of_another_release_does_not_answer(tmp_path, monkeypatch):
    (tmp_path / "runtime").mkdir()
    (tmp_path / "runtime/__init__.py").touch()
    monkeypatch.setattr(fingerprints, "PRODUCT_ROOT", str(tmp_path))
    worker = Worker(sys.executable, start_plainly, notice_after=None)
    os.utime(tmp_path / "runtime/__init__.py", (0, 0))
    with pytest.raises(WorkerLost, match="reinstalled"):
        worker.ask(b"")


def start_plainly(command, environment, channel):
    subprocess.run(command, env=environment, stderr=channel)
