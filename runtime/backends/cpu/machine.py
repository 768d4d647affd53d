"""Describes the CPU as a CUDA device, within the limits that this process runs under."""

import os
from collections.abc import Iterator
from functools import cache

from runtime import libc
from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.contract import Description, Unavailable
from runtime.cache import digest

MAX_DEVICES = 16
_SC_LEVEL2_CACHE_SIZE = 191

_ATTRIBUTES = {
    **LIMITS,
    Attribute.SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: 2,
    Attribute.CLOCK_RATE: 1_000_000,  # In kHz, of `clock()`, which counts nanoseconds.
    # Linux tells no ordinary user these two, and programs divide by them: dual-channel DDR4-3200.
    Attribute.MEMORY_CLOCK_RATE: 1_600_000,
    Attribute.GLOBAL_MEMORY_BUS_WIDTH: 128,
}
_FEATURES = (
    Attribute.CAN_MAP_HOST_MEMORY,
    Attribute.CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
    Attribute.COMPUTE_PREEMPTION_SUPPORTED,
    Attribute.CONCURRENT_KERNELS,
    Attribute.CONCURRENT_MANAGED_ACCESS,
    Attribute.COOPERATIVE_LAUNCH,
    Attribute.DIRECT_MANAGED_MEM_ACCESS_FROM_HOST,
    Attribute.GLOBAL_L1_CACHE_SUPPORTED,
    Attribute.GPU_OVERLAP,
    Attribute.HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED,
    Attribute.HOST_NATIVE_ATOMIC_SUPPORTED,
    Attribute.HOST_REGISTER_SUPPORTED,
    Attribute.LOCAL_L1_CACHE_SUPPORTED,
    Attribute.MANAGED_MEMORY,
    Attribute.MEMPOOL_SUPPORTED_HANDLE_TYPES,
    Attribute.READ_ONLY_HOST_REGISTER_SUPPORTED,
    Attribute.UNIFIED_ADDRESSING,
    Attribute.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
)


@cache
def describe() -> list[Description]:
    """Several devices divide the memory between them, and take turns on all the cores."""
    name = _fields("/proc/cpuinfo").get("model name", "x86-64 CPU")
    attributes = {
        **_ATTRIBUTES,
        **dict.fromkeys(_FEATURES, 1),
        Attribute.MULTIPROCESSOR_COUNT: usable_cores(),
        Attribute.L2_CACHE_SIZE: os.sysconf(_SC_LEVEL2_CACHE_SIZE),
    }
    indexes = range(_device_count())
    return [
        Description(
            name,
            bytes.fromhex(digest(name, os.uname().nodename, str(index)))[:16],
            _memory("MemTotal") // len(indexes),
            "cpu",
            {**attributes, Attribute.PCI_BUS_ID: index},
            peers=frozenset(indexes) - {index},
        )
        for index in indexes
    ]


def _device_count() -> int:
    text = libc.setting("ZLUDA_CPU_DEVICES") or "1"
    if not text.isdecimal() or not 1 <= int(text) <= MAX_DEVICES:
        raise Unavailable(f"ZLUDA_CPU_DEVICES is {text!r}\n  help: give 1 to {MAX_DEVICES}")
    return int(text)


def allowed_cores() -> set[int]:
    """The main thread's. The one that happens to start the device may be pinned to one of them."""
    return os.sched_getaffinity(os.getpid())


def usable_cores(root: str = "") -> int:
    cores = len(allowed_cores())
    for group in _control_groups("cpu", root):
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match " ".join(_read(f"{group}/{name}") for name in names).split():
            case [quota, period] if quota.isdigit():
                cores = min(cores, -(-int(quota) // int(period)))
    return cores


def available_memory() -> int:
    """What device allocations may take. The rest is for the application and the translator."""
    return _memory("MemAvailable") * 7 // 8


def _memory(field: str) -> int:
    limits = [
        _read(f"{group}/{name}").strip()
        for group in _control_groups("memory")
        for name in ("memory.max", "memory.limit_in_bytes")
    ]
    machine = int(_fields("/proc/meminfo")[field].removesuffix(" kB")) << 10
    return min([machine, *(int(limit) for limit in limits if limit.isdigit())])


def _control_groups(controller: str, root: str = "") -> Iterator[str]:
    """The folders of this process's control group and of those above it, in both versions."""
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            steps = path.rstrip("/").split("/")
            for depth in range(len(steps)):
                yield f"{root}/sys/fs/cgroup/{controllers}" + "/".join(steps[: depth + 1])


def _fields(path: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in _read(path).splitlines())
    return {name.strip(): value.strip() for name, colon, value in reversed(list(pairs)) if colon}


def _read(path: str) -> str:
    """The first page of a file, or nothing if it is not there."""
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read(4096))
    except OSError:
        return ""
