"""NVIDIA GPUs, through the real driver: a reference that puts the GPU path on real hardware."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from runtime import libc
from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.contract import Backend, Description, Unavailable
from runtime.backends.gpu.abi import NVIDIA_TARGETS
from runtime.backends.gpu.driver.device import NATIVE, Device
from runtime.backends.gpu.driver.library import Library
from runtime.backends.gpu.driver.table import PORTABLE_AND_MAPPED, Call, Table
from runtime.backends.gpu.launches import Program
from runtime.backends.gpu.vendor import RTLD_NOW, Function, open_library, signals_blocked
from runtime.native import Routine, address
from runtime.status import Status

TABLE = Table(
    vendor="NVIDIA's driver",
    names={
        Call.INITIALIZE: "cuInit",
        Call.GET_VERSION: "cuDriverGetVersion",
        Call.COUNT_DEVICES: "cuDeviceGetCount",
        Call.GET_NAME: "cuDeviceGetName",
        Call.GET_UUID: "cuDeviceGetUuid_v2",
        Call.GET_TOTAL_MEMORY: "cuDeviceTotalMem_v2",
        Call.GET_ATTRIBUTE: "cuDeviceGetAttribute",
        Call.SELECT: "cuCtxSetCurrent",
        Call.SET_LIMIT: "cuCtxSetLimit",
        Call.GET_FREE_MEMORY: "cuMemGetInfo_v2",
        Call.ALLOCATE: "cuMemAlloc_v2",
        Call.ALLOCATE_PINNED: "cuMemHostAlloc",
        Call.ALLOCATE_MANAGED: "cuMemAllocManaged",
        Call.FREE: "cuMemFree_v2",
        Call.FREE_PINNED: "cuMemFreeHost",
        Call.FIND_ALLOCATION: "cuMemGetAddressRange_v2",
        Call.REGISTER: "cuMemHostRegister_v2",
        Call.UNREGISTER: "cuMemHostUnregister",
        Call.GET_DEVICE_POINTER: "cuMemHostGetDevicePointer_v2",
        Call.CAN_ACCESS_PEER: "cuDeviceCanAccessPeer",
        Call.ENABLE_PEER_ACCESS: "cuCtxEnablePeerAccess",
        Call.SHARE: "cuIpcGetMemHandle",
        Call.OPEN_SHARED: "cuIpcOpenMemHandle_v2",
        Call.CLOSE_SHARED: "cuIpcCloseMemHandle",
        Call.GET_GRANULARITY: "cuMemGetAllocationGranularity",
        Call.RESERVE_ADDRESSES: "cuMemAddressReserve",
        Call.FREE_ADDRESSES: "cuMemAddressFree",
        Call.CREATE_MEMORY: "cuMemCreate",
        Call.RELEASE_MEMORY: "cuMemRelease",
        Call.MAP: "cuMemMap",
        Call.UNMAP: "cuMemUnmap",
        Call.SET_ACCESS: "cuMemSetAccess",
        Call.LOAD_MODULE: "cuModuleLoadData",
        Call.UNLOAD_MODULE: "cuModuleUnload",
        Call.GET_FUNCTION: "cuModuleGetFunction",
        Call.CREATE_STREAM: "cuStreamCreate",
        Call.DESTROY_STREAM: "cuStreamDestroy_v2",
        Call.SYNCHRONIZE_STREAM: "cuStreamSynchronize",
        Call.QUERY_STREAM: "cuStreamQuery",
        Call.CREATE_EVENT: "cuEventCreate",
        Call.DESTROY_EVENT: "cuEventDestroy_v2",
        Call.RECORD_EVENT: "cuEventRecord",
        Call.AWAIT_EVENT: "cuStreamWaitEvent",
        Call.SYNCHRONIZE_EVENT: "cuEventSynchronize",
        Call.QUERY_EVENT: "cuEventQuery",
        Call.GET_ELAPSED_TIME: "cuEventElapsedTime",
        Call.ADD_CALLBACK: "cuStreamAddCallback",
        Call.LAUNCH: "cuLaunchKernel",
        Call.LAUNCH_COOPERATIVE: "cuLaunchCooperativeKernel",
        Call.COPY: "cuMemcpyAsync",
        Call.COPY_ROWS: "cuMemcpy2DAsync_v2",
        Call.FILL_8: "cuMemsetD8Async",
        Call.FILL_16: "cuMemsetD16Async",
        Call.FILL_32: "cuMemsetD32Async",
        Call.WRITE_32: "cuStreamWriteValue32_v2",
        Call.WRITE_64: "cuStreamWriteValue64_v2",
    },
    unified_memory=4,
    copy_direction=0,
    cached_pinned=PORTABLE_AND_MAPPED,
    most_threads_in_x=2**62,
)

_SONAME = b"libcuda.so.1"
_MAX_DYNAMIC_SHARED_BYTES = 8
_ATTRIBUTES = (
    *LIMITS,
    Attribute.CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
    Attribute.CLOCK_RATE,
    Attribute.CONCURRENT_MANAGED_ACCESS,
    Attribute.COOPERATIVE_LAUNCH,
    Attribute.GLOBAL_MEMORY_BUS_WIDTH,
    Attribute.INTEGRATED,
    Attribute.L2_CACHE_SIZE,
    Attribute.MEMORY_CLOCK_RATE,
    Attribute.MULTIPROCESSOR_COUNT,
    Attribute.PCI_BUS_ID,
    Attribute.PCI_DEVICE_ID,
    Attribute.PCI_DOMAIN_ID,
    Attribute.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
)
_open_untouched = Routine("zluda.open_untouched", "")
"""The gate's `dlopen` for the one driver that the hooks leave alone."""


class Cuda(Library):
    def selector(self, ordinal: int) -> int:
        context = ctypes.c_int64()
        with signals_blocked():
            error = Function(self.handle, "cuDevicePrimaryCtxRetain")(address(context), ordinal)
        if error:
            raise Unavailable(f"cannot open NVIDIA GPU {ordinal}: {self.name_error(error)}")
        return context.value

    def name_error(self, error: int) -> str:
        name = ctypes.c_char_p()
        Function(self.handle, "cuGetErrorName")(error, address(name))
        return os.fsdecode(name.value or b"error %d" % error)

    def resident_blocks(self, program: Program, threads: int, shared: int) -> int:
        blocks = ctypes.c_int()
        ask = Function(self.handle, "cuOccupancyMaxActiveBlocksPerMultiprocessor")
        ask(address(blocks), program.function, threads, shared)
        return blocks.value

    def allow_shared_memory(self, function: int, size: int) -> None:
        Function(self.handle, "cuFuncSetAttribute")(function, _MAX_DYNAMIC_SHARED_BYTES, size)

    def target(self, ordinal: int) -> str:
        """PTX for an older architecture runs on a newer one."""
        major = self.get(Call.GET_ATTRIBUTE, Attribute.COMPUTE_CAPABILITY_MAJOR, ordinal)
        minor = self.get(Call.GET_ATTRIBUTE, Attribute.COMPUTE_CAPABILITY_MINOR, ordinal)
        usable = [number for number in NVIDIA_TARGETS if number <= major * 10 + minor]
        if not usable:
            raise Unavailable(
                f"NVIDIA GPU {ordinal} has compute capability {major}.{minor}, which is too old\n"
                "  help: hide it with CUDA_VISIBLE_DEVICES"
            )
        return f"sm_{max(usable)}"

    def attributes(self, ordinal: int) -> dict[Attribute, int]:
        return {each: self.get(Call.GET_ATTRIBUTE, each, ordinal) for each in _ATTRIBUTES}


def _driver_files() -> Iterator[bytes]:
    """Where the loader would look. Our stand-in has the same name, but is no link to a release."""
    folders = os.fsencode(libc.setting("LD_LIBRARY_PATH") or "").split(b":")
    paths = [folder + b"/" + _SONAME for folder in folders if folder]
    with suppress(OSError), open("/etc/ld.so.cache", "rb") as index:
        paths += [text for text in index.read().split(b"\0") if text.endswith(b"/" + _SONAME)]
    return (path for path in map(os.path.realpath, paths) if not path.endswith(_SONAME))


def _open_driver(path: bytes) -> int:
    try:
        _open_untouched.address()
    except LookupError:  # This is a command, not an application.
        return open_library(path)
    open_library(_SONAME)  # The stand-in must take the name first, for the application to find.
    return _open_untouched(path, RTLD_NOW)


@cache
def _cuda() -> Cuda:
    for path in _driver_files():
        with suppress(OSError):
            if handle := _open_driver(path):
                return Cuda(TABLE, handle)
    raise Unavailable(
        "NVIDIA's driver was not found\n"
        "  help: this back end is a reference for machines that have an NVIDIA GPU"
    )


@cache
def _describe() -> list[Description]:
    cuda = _cuda()
    error = cuda.attempt(Call.INITIALIZE, 0)
    if error == Status.NO_DEVICE and libc.setting("CUDA_VISIBLE_DEVICES") is not None:
        return []
    if error:
        raise Unavailable(
            f"NVIDIA's driver finds no GPU that it can use ({cuda.name_error(error)})\n"
            "  help: see what `nvidia-smi` says"
        )
    ordinals = range(cuda.get(Call.COUNT_DEVICES))
    return [cuda.describe(each, cuda.target(each), ordinals) for each in ordinals]


def _open(index: int) -> Device:
    return Device(_cuda(), dict(enumerate(_describe())), index)


BACKEND = Backend("cuda", _describe, _open, NATIVE, selects=True)
