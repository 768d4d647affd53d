"""What the runtime does that NVIDIA's does not, or that depends on how a program is started."""

import os
import re
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.backends.cpu.machine import describe, usable_cores
from runtime.core.capability import choose_capability
from runtime.ranges import Ranges
from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import PROGRAMS, build, source_file

PROBE = r"""
#include "api.h"
#include <dirent.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

long sleeps() {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

__global__ void report(int value) { printf("kernel %d\n", value); }

int main(int, char **words) {
    int count = -1;
    cudaDeviceProp device = {};
    switch (words[1][0]) {
    case 'd':
        printf("%d ", cudaGetDeviceCount(&count));
        cudaGetDeviceProperties(&device, 0);
        printf("%d %d.%d %d\n", count, device.major, device.minor, device.multiProcessorCount);
        break;
    case 'u':
        REFUSED(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
        REFUSED(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
        break;
    case 'o':
        report<<<1, 1>>>(1);
        usleep(50000);
        puts("host");
        OK(cudaLaunchHostFunc(0, [](void *) { puts("callback"); }, nullptr));
        report<<<1, 1>>>(2);
        Array<int>(1).download();
        break;
    case 'r':
        store<<<1, 1>>>(nullptr, 1);
        OK(cudaGetLastError());
        REFUSED(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
        REFUSED(cudaFree(nullptr), cudaErrorIllegalAddress);
        OK(cudaDeviceReset());
        store<<<1, 1>>>(pinned(), 1);
        FINISH();
        break;
    case 'm': {
        size_t before, during, after, total, size = 64 << 20;
        void *pointer;
        OK(cudaMemGetInfo(&before, &total));
        OK(cudaMalloc(&pointer, size));
        OK(cudaMemGetInfo(&during, &total));
        OK(cudaFree(pointer));
        OK(cudaMemGetInfo(&after, &total));
        printf("%zu %zu %zu %zu\n", total, before, during, after);
        break;
    }
    case 'q': {
        size_t free, total;
        void *pointer;
        OK(cudaMemGetInfo(&free, &total));
        OK(cudaMalloc(&pointer, free / 4 * 3));
        REFUSED(cudaMalloc(&pointer, free / 2), cudaErrorMemoryAllocation);
        OK(cudaSetDevice(1));
        OK(cudaMalloc(&pointer, free / 2));
        break;
    }
    case 's': {
        cudaIpcMemHandle_t handle;
        void *pointer;
        if (words[2]) {
            CHECK(fread(&handle, sizeof handle, 1, fopen(words[2], "rb")));
            REFUSED(cudaIpcOpenMemHandle(&pointer, handle, 1), cudaErrorInvalidValue);
        } else {
            OK(cudaMalloc(&pointer, 4));
            OK(cudaIpcGetMemHandle(&handle, pointer));
            CHECK(fwrite(&handle, sizeof handle, 1, fopen(getenv("HANDLE"), "wb")));
        }
        break;
    }
    case 'h':
        static cudaEvent_t later = new_event();
        OK(cudaLaunchHostFunc(0, [](void *) {
            printf("%d %d\n", cudaDeviceSynchronize(), cudaEventSynchronize(later));
        }, nullptr));
        OK(cudaEventRecord(later));
        FINISH();
        break;
    case 'e':
        for (int i = 0; i < 2; i++)
            std::thread([] {
                for (int *target = pinned();;) store<<<4, 1>>>(target, 1), cudaDeviceSynchronize();
            }).detach();
        report<<<1, 1>>>(3);
        store<<<1, 1>>>(pinned(), 1);
        OK(cudaStreamSynchronize(0));
        break;
    case 'p':
        std::thread([] {
            cpu_set_t one = {};
            CPU_SET(sched_getcpu(), &one);
            OK(sched_setaffinity(0, sizeof one, &one));
            store<<<64, 1>>>(pinned(), 1);
            FINISH();
            for (DIR *tasks = opendir("/proc/self/task"); dirent *task = readdir(tasks);) {
                cpu_set_t cores = {};
                int id = atoi(task->d_name);
                if (id && id != gettid() && !sched_getaffinity(id, sizeof cores, &cores))
                    printf("%d\n", CPU_COUNT(&cores));
            }
        }).join();
        break;
    case 'i':
        store<<<64, 1>>>(pinned(), 1);
        FINISH();
        // Under load, the workers take their time to notice that there is nothing to do.
        for (long before = -9; sleeps() - before > 1;) before = sleeps(), usleep(200000);
        long start = clock();
        usleep(200000);
        printf("%ld\n", clock() - start);
    }
}
"""


def probe(case, *prefix, **env):
    result = run(*prefix, ZLUDA_RUN, build(source_file(PROBE)), case, env=env, timeout=60)
    assert_passed(result)
    return result


def one_core():
    return "taskset", "-c", str(min(os.sched_getaffinity(0)))


def test_a_device_has_a_multiprocessor_for_each_usable_core():
    assert probe("devices").stdout == f"0 1 8.6 {usable_cores()}\n"
    assert probe("devices", *one_core()).stdout == "0 1 8.6 1\n"


def test_streams_are_concurrent_on_one_core_too():
    assert_passed(run(*one_core(), ZLUDA_RUN, build(PROGRAMS / "api_streams.cu")))


@pytest.mark.parametrize(
    ("listed", "answer"),
    [("", "100 0"), ("-1,0", "100 0"), ("0,7", "0 1"), ("0,0", "101"), ("0x", "0 1")],
)
def test_visible_devices_end_at_the_first_unknown_one(listed, answer):
    assert probe("devices", CUDA_VISIBLE_DEVICES=listed).stdout.startswith(answer)


def test_the_cpu_can_be_split_into_devices_that_divide_its_memory():
    assert probe("devices", ZLUDA_CPU_DEVICES="3").stdout.startswith("0 3 ")
    chosen = probe("devices", ZLUDA_CPU_DEVICES="3", CUDA_VISIBLE_DEVICES="2, 0")
    assert chosen.stdout.startswith("0 2 ")
    whole = int(probe("memory").stdout.split()[0])
    total, before, during, after = map(int, probe("memory", ZLUDA_CPU_DEVICES="4").stdout.split())
    assert total == whole // 4 >= before == after == during + (64 << 20)


def test_one_device_can_be_full_while_another_has_room():
    probe("quota", ZLUDA_CPU_DEVICES="8")


def test_a_handle_of_a_process_that_has_ended_is_refused_with_the_reason(tmp_path):
    probe("share", HANDLE=tmp_path / "handle")
    result = run(ZLUDA_RUN, build(source_file(PROBE)), "share", tmp_path / "handle")
    assert_passed(result)
    assert "it must still run" in result.stderr


def test_a_visible_device_can_be_named_by_the_start_of_its_uuid():
    name = f"GPU-{describe()[0].uuid.hex()[:8]}"
    assert probe("devices", CUDA_VISIBLE_DEVICES=name).stdout.startswith("0 1 ")


def test_workers_have_the_cores_of_the_process_whichever_thread_starts_them():
    assert set(probe("pinned").stdout.split()) == {str(len(os.sched_getaffinity(0)))}
    assert set(probe("pinned", *one_core()).stdout.split()) == {"1"}


def test_a_million_launches_and_100000_cycles_take_no_more_memory():
    assert_passed(run(ZLUDA_RUN, build(PROGRAMS / "api_stress.cu"), "100000", timeout=600))


def test_the_capability_can_be_set():
    assert " 7.5 " in probe("devices", ZLUDA_COMPUTE_CAPABILITY="7.5").stdout


@pytest.mark.parametrize(
    ("targets", "capability"), [([], 86), ([52, 0], 86), ([90, 0, 120], 90), ([80, 121], 86)]
)
def test_the_capability_rises_only_if_all_ptx_is_newer(targets, capability):
    assert choose_capability(targets) == capability


@pytest.mark.parametrize("cuda", [11, 12])
def test_older_releases_get_their_own_structures_and_errors(cuda):
    assert_passed(run(ZLUDA_RUN, build(PROGRAMS / "api_devices.cu", cuda=cuda)))


@pytest.mark.parametrize("name", ["contexts", "graph_nodes", "modules", "pools", "transfers"])
def test_python_agrees_with_the_native_shortcuts_which_a_trace_closes(name, tmp_path):
    program = build(PROGRAMS / f"api_{name}.cu")
    assert_passed(run(ZLUDA_RUN, "--trace", tmp_path / "trace.json", program))


def test_an_unimplemented_call_names_itself_once():
    assert probe("unimplemented").stderr == (
        "zluda: cudaGraphicsUnregisterResource is not implemented\n"
    )


def test_a_kernels_output_waits_for_the_host():
    assert probe("output").stdout == "host\nkernel 1\ncallback\nkernel 2\n"


def test_a_fault_is_explained_once_and_a_reset_recovers():
    message = r"zluda: kernel store\(int\*, int\) failed in block \(0, 0, 0\), .* at 0x0\n.*\n"
    assert re.fullmatch(message, probe("reset").stderr)


def test_a_host_function_cannot_wait_for_itself():
    assert probe("host function").stdout == "800 800\n"


def test_free_memory_follows_allocations():
    total, before, during, after = map(int, probe("memory").stdout.split())
    assert total >= before == after and 64 << 20 <= before - during <= 66 << 20


def test_a_program_can_exit_while_its_threads_launch():
    assert probe("exit").stdout == "kernel 3\n"


def test_a_library_starts_afresh_each_time_it_is_loaded():
    plugin = r"""
    #include "api.h"
    __device__ int counts[1 << 20] = {7};
    __global__ void take(int *target) { *target = counts[0]++; }
    extern "C" int use(size_t *free) {
        int *result = pinned();
        size_t total;
        take<<<1, 1>>>(result);
        FINISH();
        OK(cudaMemGetInfo(free, &total));
        return *result;
    }
    """
    script = """if True:
        import _ctypes, ctypes, sys
        for _ in range(5):
            library, free = ctypes.CDLL(sys.argv[1]), ctypes.c_size_t()
            print(library.use(ctypes.byref(free)), free.value)
            _ctypes.dlclose(library._handle)
    """
    library = build(source_file(plugin), flags=["-shared", "-Xcompiler=-fPIC"], name="plugin.so")
    result = run(ZLUDA_RUN, sys.executable, "-c", script, library)
    assert_passed(result)
    values, free = zip(
        *(map(int, line.split()) for line in result.stdout.splitlines()), strict=True
    )
    assert values == (7,) * 5 and free[0] - free[-1] < 1 << 20


def test_no_thread_runs_while_the_application_is_idle():
    microseconds = int(probe("idle").stdout)
    assert microseconds < 20_000


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/one", {"jobs/cpu.max": "50000 100000", "jobs/one/cpu.max": "max 100000"}),
        ("0::/", {"cpu.max": "100000 100000"}),
        (
            "5:memory:/x\n4:cpu,cpuacct:/x",
            {"cpu,cpuacct/x/cpu.cfs_quota_us": "900", "cpu,cpuacct/x/cpu.cfs_period_us": "1000"},
        ),
    ],
)
def test_a_control_groups_quota_limits_the_cores(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**files, "proc/self/cgroup": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(str(tmp_path)) == 1


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.integers(-20, 20).filter(bool)))
def test_ranges_never_overlap_and_merge_again(steps):
    ranges, taken = Ranges(), []
    ranges.give(1, 100)
    for step in steps:
        if step > 0 and (start := ranges.take(step)):
            taken.append((start, step))
        elif taken:
            ranges.give(*taken.pop(step % len(taken)))
        used = [byte for start, size in taken for byte in range(start, start + size)]
        assert len(used) == len(set(used)) and set(used) <= set(range(1, 101))
    for piece in taken:
        ranges.give(*piece)
    assert ranges.take(100) == 1
