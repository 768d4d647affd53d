"""`zluda attach`, on processes that have not used CUDA, run on zluda, or run on another driver."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from interceptor.attach.process import Process
from interceptor.errors import InterceptorError
from tests import subjects
from tests.subjects import STRIPPED
from tests.support.commands import ZLUDA, ZLUDA_RUN, assert_passed, run

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@contextmanager
def started(*command, **streams):
    with subprocess.Popen(command, text=True, bufsize=1, **{**PIPES, **streams}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def waiting(*command):
    """A subject that has said its first line, and waits for one."""
    with started(*command) as process:
        assert process.stdout.readline() in ("paused\n", "busy\n")
        yield process


@contextmanager
def watching(process, *options, **streams):
    with started(ZLUDA, "attach", str(process.pid), *options, **streams) as attach:
        assert attach.stderr.readline().startswith(f"zluda: process {process.pid} ")
        yield attach


def attach(process, *options):
    return run(ZLUDA, "attach", str(process.pid), "--duration", "0", *options, timeout=60)


def finish(process):
    stdout, stderr = process.communicate("\n\n", timeout=60)
    assert (process.returncode, stderr) == (0, "")
    return stdout.splitlines()


def events_of(trace, category):
    events = json.loads(trace.read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == category]


SEPARATE = ("-rdc=true",)
UNUSED_PROGRAMS = {
    "default": lambda: [subjects.program()],
    "stripped-12": lambda: [subjects.program(*STRIPPED, cuda=12)],
    "shared-cudart": lambda: [subjects.program(*subjects.real_cudart(13))],
    "separately-compiled": lambda: [subjects.program(*SEPARATE, *STRIPPED, compile_flags=SEPARATE)],
    "library": lambda: [subjects.opener(), f"open={subjects.library(*STRIPPED)}"],
}


@pytest.mark.parametrize("kind", UNUSED_PROGRAMS)
def test_kernels_registered_before_the_attach_run_after_it(kind):
    with waiting(*UNUSED_PROGRAMS[kind](), "pause", "squares") as process:
        result = attach(process)
        assert_passed(result)
        assert "now runs on zluda" in result.stderr
        assert finish(process) == ["squares 0"]


def test_constructor_that_does_other_work_is_not_run_again():
    merged = ("-Xcompiler", "-flto,-O2", "--no-device-link")
    with waiting(subjects.program(*merged, compile_flags=merged), "pause", "look-alike") as process:
        assert "does other work too" in refusal_of(process.pid)
        assert finish(process) == ["look-alike 42"]


def test_python_prompt_loads_cuda_after_the_attach():
    script = """
import ctypes, sys
input("paused\\n")
print([ctypes.CDLL(path).squares() for path in sys.argv[1:]], ctypes.CDLL("libcuda.so").cuInit(0))
"""
    libraries = subjects.library(*STRIPPED), subjects.library(*subjects.SHARED, cuda=12)
    with waiting(sys.executable, "-uc", script, *libraries) as process:
        assert_passed(attach(process, "--backend", "cpu"))
        assert "runs on zluda" in attach(process).stderr
        assert finish(process) == ["[0, 0] 0"]


def test_a_process_that_was_taken_over_still_dies_of_a_signal():
    with waiting(subjects.program(), "pause", f"raise={signal.SIGTRAP:d}") as process:
        assert_passed(attach(process))
        process.communicate("\n", timeout=60)
        assert process.returncode == -signal.SIGTRAP


def test_library_opened_after_watching_a_process_that_had_no_agent():
    words = ["pause", f"open={subjects.library(*STRIPPED)}", "squares"]
    with waiting(ZLUDA_RUN, subjects.opener(), *words) as process:
        assert_passed(attach(process))
        assert finish(process) == ["squares 0"]


@pytest.mark.parametrize("launcher", [[], [ZLUDA_RUN]], ids=["taken-over", "zluda-run"])
def test_trace_and_summary_reach_to_the_end_of_the_process(launcher, tmp_path):
    trace = tmp_path / "trace.json"
    with (
        waiting(*launcher, subjects.program(), "pause", "squares", "squares") as process,
        watching(process, "--trace", trace, "--dump", tmp_path / "out") as watcher,
    ):
        assert finish(process) == ["squares 0"] * 2
        summary = watcher.communicate(timeout=60)[0]
    assert watcher.returncode == 0
    assert [line.split()[0] for line in summary.splitlines() if "square(int*)" in line] == ["2"]
    assert [event["name"] for event in events_of(trace, "kernel")] == ["square(int*)"] * 2
    assert [event["name"] for event in events_of(trace, "call")].count("cudaMalloc") == 2
    (ptx,) = (tmp_path / "out").glob("*.ptx")
    assert ".entry _Z6squarePi" in ptx.read_text()


def test_dump_has_a_module_made_at_run_time(tmp_path):
    with waiting(ZLUDA_RUN, subjects.driver_program(), "libcuda.so.1", "pause") as process:
        process.stdin.write("\n")
        assert process.stdout.readline() == "driver 42\n"
        assert_passed(attach(process, "--dump", tmp_path))
    (ptx,) = tmp_path.glob("*.ptx")
    assert ".entry made_at_run_time" in ptx.read_text()


def test_live_view_on_a_terminal():
    controller, terminal = pty.openpty()
    with waiting(ZLUDA_RUN, subjects.program(), "busy") as process:
        with watching(process, stdout=terminal) as watcher:
            os.close(terminal)
            screen = b""
            while b"square(int*)" not in screen:
                screen += os.read(controller, 4096)
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(60) == 0
        assert finish(process) == []
    os.close(controller)
    assert b"per second" in screen
    assert b"device memory" in screen


def test_a_busy_process_outlives_many_attaches_and_their_deaths(request):
    cycles = 100 if request.config.getoption("--thorough") else 4
    with waiting(ZLUDA_RUN, subjects.program(), "busy", "squares") as process:
        for cycle in range(cycles):
            with started(ZLUDA, "attach", str(process.pid)) as doomed:
                time.sleep(0.05 + 0.3 * cycle / cycles)
                doomed.kill()
            result = attach(process)
            assert process.poll() is None, process.stderr.read()
            assert_passed(result)
        mappings = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
        assert sum("frida-agent" in each and "xp " in each for each in mappings) == 1
        assert finish(process) == ["squares 0"]


def test_a_process_whose_threads_never_sleep(request):
    with waiting(ZLUDA_RUN, subjects.program(), "never-sleep", "squares") as process:
        for _ in range(30 if request.config.getoption("--thorough") else 2):
            assert_passed(attach(process))
        process.terminate()
        assert finish(process) == ["squares 0"]


def test_another_driver_is_watched_but_not_replaced(tmp_path):
    trace = tmp_path / "trace.json"
    with waiting(subjects.driver_program(), subjects.other_driver(), "pause") as process:
        refusal = attach(process, "--backend", "cpu")
        with watching(process, "--trace", trace, "--dump", tmp_path / "out") as watcher:
            assert finish(process) == ["driver 41", "paused"]
            summary = watcher.communicate(timeout=60)[0]
    assert refusal.returncode == 1
    assert "already on NVIDIA's driver" in refusal.stderr
    assert "device memory 5.0 GB of 8.0 GB" in summary
    (kernel,) = events_of(trace, "kernel")
    assert (kernel["name"], kernel["dur"]) == ("made_at_run_time", pytest.approx(1500))
    assert [event["args"]["bytes"] for event in events_of(trace, "copy")] == [4]
    (allocation,) = (each for each in events_of(trace, "call") if "Alloc" in each["name"])
    assert 4 in allocation["args"].values()
    (ptx,) = (tmp_path / "out").glob("*.ptx")
    assert ".entry made_at_run_time" in ptx.read_text()


def refusal_of(pid):
    result = run(ZLUDA, "attach", str(pid), timeout=60)
    assert result.returncode == 1
    assert result.stderr.startswith(f"zluda: cannot attach to process {pid}: ")
    return result.stderr


def test_process_that_does_not_exist():
    assert "no such process" in refusal_of(1 << 23)  # Above the kernel's largest id.


def test_process_that_is_stopped_or_already_watched():
    with waiting(ZLUDA_RUN, subjects.program(), "pause") as process, watching(process):
        assert "another `zluda attach`" in refusal_of(process.pid)
    with waiting(subjects.opener(), "pause") as process:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        assert "kill -CONT" in refusal_of(process.pid)


def test_process_of_another_user(monkeypatch):
    with waiting(subjects.opener(), "pause") as process:
        other = os.geteuid() + 1
        monkeypatch.setattr(os, "geteuid", lambda: other)
        with pytest.raises(InterceptorError, match="belongs to another user"):
            Process(process.pid)


def test_a_watched_process_accepts_no_local_connection():
    with waiting(ZLUDA_RUN, subjects.program(), "pause") as process, watching(process):
        folder = Path(f"/proc/{process.pid}")
        held = {os.path.realpath(each).rpartition("/")[2] for each in (folder / "fd").iterdir()}
        unix = [line.split() for line in (folder / "net/unix").read_text().splitlines()]
    accepting = {f"socket:[{row[6]}]" for row in unix if row[3] == "00010000"}
    assert any(each.startswith("socket:") for each in held)
    assert not held & accepting
