"""`zluda-run --trace`."""

import json
import re

import pytest

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import build, source_file

PROGRAM = r"""
#include "api.h"
#include <fcntl.h>
#include <unistd.h>

int main(int count, char **words) {
    Array<int> array(25);
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 3; i++) store<<<dim3(2, 3), 1, 0, stream>>>(array.device, 5);
    OK(cudaMemset(array.device + 1, 0, 96));
    CHECK_EACH(array, i ? 0 : 5);
    REFUSED(cudaSetDevice(99), cudaErrorInvalidDevice);
    printf("%p\n", array.device);
    if (count > 1 && !strcmp(words[1], "crash")) abort();
    if (count > 2) {
        closefrom(3);
        while (open(words[2], O_WRONLY | O_CREAT, 0600) < 20) {}
        OK(cudaStreamDestroy(stream));
    }
}
"""


@pytest.fixture(scope="module")
def program():
    return build(source_file(PROGRAM))


def trace(path, *command):
    result = run(ZLUDA_RUN, "--trace", path, *command)
    return result, json.loads(path.read_text())["traceEvents"]


def named(events, name):
    return [event for event in events if event["name"] == name]


@pytest.fixture(scope="module")
def traced(program, tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "a tráce.json"
    path.write_text("what an earlier run left " * 10000)
    result, events = trace(path, program)
    assert_passed(result)
    return result, events


def test_calls_have_their_arguments_and_results(traced):
    result, events = traced
    (allocation,) = named(events, "cudaMalloc")
    assert allocation["args"] == {
        "out": result.stdout.strip(),
        "size": 100,
        "result": "cudaSuccess",
    }
    assert named(events, "cudaSetDevice")[0]["args"] == {
        "device": 99,
        "result": "cudaErrorInvalidDevice",
    }
    ways = [event["args"]["way"] for event in named(events, "cudaMemcpy")]
    assert ways == ["HOST_TO_DEVICE", "DEVICE_TO_HOST"]
    grids = [event["args"]["grid"] for event in named(events, "cudaLaunchKernel")]
    assert grids == [{"x": 2, "y": 3, "z": 1}] * 3


def test_work_lies_in_order_on_the_track_of_its_stream(traced):
    _, events = traced
    tracks = {event["tid"]: event["args"]["name"] for event in named(events, "thread_name")}
    work = sorted((e for e in events if e.get("cat", "call") != "call"), key=lambda e: e["ts"])
    stream = named(events, "cudaStreamCreateWithFlags")[0]["args"]["out"]
    assert [(event["name"], tracks[event["tid"]]) for event in work] == [
        ("copy host to device", "default stream"),
        *[("store(int*, int)", f"stream {stream}")] * 3,
        ("fill", "default stream"),
        ("copy device to host", "default stream"),
    ]
    assert work[1]["args"]["grid"] == [2, 3, 1] and work[4]["args"]["bytes"] == 96
    assert work[1]["ts"] >= named(events, "cudaLaunchKernel")[0]["ts"]


def test_the_summary_counts_each_kernel(traced):
    assert re.search(r"^ +3 +[\d.]+ +[\d.]+ +store\(int\*, int\)$", traced[0].stderr, re.M)


def test_child_processes_share_the_file(program, tmp_path):
    script = f"'{program}' & '{program}' & '{ZLUDA_RUN}' '{program}'; wait"
    _, events = trace(tmp_path / "trace.json", "sh", "-c", script)
    kernels = named(events, "store(int*, int)")
    assert len(kernels) == 9 and len({event["pid"] for event in kernels}) == 3


def test_a_crash_loses_no_call(program, tmp_path):
    result, events = trace(tmp_path / "trace.json", program, "crash")
    assert result.returncode < 0 and events[-1]["name"] == "cudaGetLastError"


def test_the_applications_files_are_never_written(program, tmp_path):
    _, events = trace(tmp_path / "trace.json", program, "reopen", tmp_path / "own")
    assert named(events, "cudaStreamDestroy") and not (tmp_path / "own").read_bytes()


def test_a_program_without_cuda_leaves_an_empty_trace(tmp_path):
    assert trace(tmp_path / "trace.json", "true")[1] == []
