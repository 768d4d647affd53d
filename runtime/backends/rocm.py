"""AMD GPUs, through the user's HIP 6 or 7."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from runtime import libc
from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.contract import Backend, Description, Unavailable
from runtime.backends.gpu.abi import AMD_TARGETS
from runtime.backends.gpu.driver.device import NATIVE, Device
from runtime.backends.gpu.driver.library import Library
from runtime.backends.gpu.driver.table import Call, Table
from runtime.backends.gpu.launches import Program
from runtime.backends.gpu.vendor import Function, library_stamp, open_library
from runtime.native import address, i64
from runtime.status import Status

DEVICE_FILE = "/dev/kfd"
TABLE = Table(
    vendor="HIP",
    names={
        Call.INITIALIZE: "hipInit",
        Call.GET_VERSION: "hipRuntimeGetVersion",
        Call.COUNT_DEVICES: "hipGetDeviceCount",
        Call.GET_NAME: "hipDeviceGetName",
        Call.GET_UUID: "hipDeviceGetUuid",
        Call.GET_TOTAL_MEMORY: "hipDeviceTotalMem",
        Call.GET_ATTRIBUTE: "hipDeviceGetAttribute",
        Call.SELECT: "hipSetDevice",
        Call.SET_LIMIT: "hipDeviceSetLimit",
        Call.GET_FREE_MEMORY: "hipMemGetInfo",
        Call.ALLOCATE: "hipMalloc",
        Call.ALLOCATE_PINNED: "hipHostMalloc",
        Call.ALLOCATE_MANAGED: "hipMallocManaged",
        Call.FREE: "hipFree",
        Call.FREE_PINNED: "hipHostFree",
        Call.FIND_ALLOCATION: "hipMemGetAddressRange",
        Call.REGISTER: "hipHostRegister",
        Call.UNREGISTER: "hipHostUnregister",
        Call.GET_DEVICE_POINTER: "hipHostGetDevicePointer",
        Call.CAN_ACCESS_PEER: "hipDeviceCanAccessPeer",
        Call.ENABLE_PEER_ACCESS: "hipDeviceEnablePeerAccess",
        Call.SHARE: "hipIpcGetMemHandle",
        Call.OPEN_SHARED: "hipIpcOpenMemHandle",
        Call.CLOSE_SHARED: "hipIpcCloseMemHandle",
        Call.GET_GRANULARITY: "hipMemGetAllocationGranularity",
        Call.RESERVE_ADDRESSES: "hipMemAddressReserve",
        Call.FREE_ADDRESSES: "hipMemAddressFree",
        Call.CREATE_MEMORY: "hipMemCreate",
        Call.RELEASE_MEMORY: "hipMemRelease",
        Call.MAP: "hipMemMap",
        Call.UNMAP: "hipMemUnmap",
        Call.SET_ACCESS: "hipMemSetAccess",
        Call.LOAD_MODULE: "hipModuleLoadData",
        Call.UNLOAD_MODULE: "hipModuleUnload",
        Call.GET_FUNCTION: "hipModuleGetFunction",
        Call.CREATE_STREAM: "hipStreamCreateWithFlags",
        Call.DESTROY_STREAM: "hipStreamDestroy",
        Call.SYNCHRONIZE_STREAM: "hipStreamSynchronize",
        Call.QUERY_STREAM: "hipStreamQuery",
        Call.CREATE_EVENT: "hipEventCreateWithFlags",
        Call.DESTROY_EVENT: "hipEventDestroy",
        Call.RECORD_EVENT: "hipEventRecord",
        Call.AWAIT_EVENT: "hipStreamWaitEvent",
        Call.SYNCHRONIZE_EVENT: "hipEventSynchronize",
        Call.QUERY_EVENT: "hipEventQuery",
        Call.GET_ELAPSED_TIME: "hipEventElapsedTime",
        Call.ADD_CALLBACK: "hipStreamAddCallback",
        Call.LAUNCH: "hipModuleLaunchKernel",
        Call.LAUNCH_COOPERATIVE: "hipModuleLaunchCooperativeKernel",
        Call.COPY: "hipMemcpyAsync",
        Call.COPY_ROWS: "hipMemcpyParam2DAsync",
        Call.FILL_8: "hipMemsetD8Async",
        Call.FILL_16: "hipMemsetD16Async",
        Call.FILL_32: "hipMemsetD32Async",
        Call.WRITE_32: "hipStreamWriteValue32",
        Call.WRITE_64: "hipStreamWriteValue64",
    },
    unified_memory=11,
    copy_direction=4,
    cached_pinned=0x80000001,
    most_threads_in_x=2**32 - 1,
)
ATTRIBUTES = {
    Attribute.CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM: (4, "CanUseHostPointerForRegisteredMem"),
    Attribute.CLOCK_RATE: (5, "ClockRate"),
    Attribute.CONCURRENT_MANAGED_ACCESS: (9, "ConcurrentManagedAccess"),
    Attribute.COOPERATIVE_LAUNCH: (10, "CooperativeLaunch"),
    Attribute.INTEGRATED: (16, "Integrated"),
    Attribute.L2_CACHE_SIZE: (19, "L2CacheSize"),
    Attribute.MAX_THREADS_PER_MULTIPROCESSOR: (57, "MaxThreadsPerMultiProcessor"),
    Attribute.GLOBAL_MEMORY_BUS_WIDTH: (59, "MemoryBusWidth"),
    Attribute.MEMORY_CLOCK_RATE: (60, "MemoryClockRate"),
    Attribute.MULTIPROCESSOR_COUNT: (63, "MultiprocessorCount"),
    Attribute.PCI_BUS_ID: (67, "PciBusId"),
    Attribute.PCI_DEVICE_ID: (68, "PciDeviceId"),
    Attribute.PCI_DOMAIN_ID: (69, "PciDomainID"),
    Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: (74, "MaxSharedMemoryPerBlock"),
    Attribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: (74, "MaxSharedMemoryPerBlock"),
    Attribute.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: (89, "VirtualMemoryManagementSupported"),
}
"""What HIP is asked for, with its number for each, and its name after `hipDeviceAttribute`."""
PROPERTIES_BYTES, ARCHITECTURE_OFFSET = 1472, 1160
"""Of `hipDeviceProp_tR0600`, and of its `gcnArchName`."""

_NODES = "/sys/devices/virtual/kfd/kfd/topology/nodes"
_IDENTITY = "gfx_target_version", "device_id", "fw_version", "location_id"
_SETTINGS = "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"
_RELEASES = 7, 6, 5
_INSTALL = "install ROCm 6 or 7; if it is not in /opt/rocm, set ROCM_PATH"


class Hip(Library):
    def selector(self, ordinal: int) -> int:
        return ordinal

    def name_error(self, error: int) -> str:
        return libc.text_at(Function(self.handle, "hipGetErrorName", i64)(error))

    def resident_blocks(self, program: Program, threads: int, shared: int) -> int:
        """HIP's own figure for one multiprocessor of an RDNA GPU is for half of what it counts as
        one, so this starts from its figure for the whole device."""
        grid, block = ctypes.c_int(), ctypes.c_int()
        ask = Function(self.handle, "hipModuleOccupancyMaxPotentialBlockSize")
        ask(address(grid), address(block), program.function, shared, threads)
        return grid.value * min(block.value, threads) // threads // program.processors

    def architecture(self, ordinal: int) -> str:
        properties = ctypes.create_string_buffer(PROPERTIES_BYTES)
        Function(self.handle, "hipGetDevicePropertiesR0600")(address(properties), ordinal)
        return libc.text_at(address(properties) + ARCHITECTURE_OFFSET).partition(":")[0]

    def attributes(self, ordinal: int) -> dict[Attribute, int]:
        found = {
            attribute: self.get(Call.GET_ATTRIBUTE, number, ordinal)
            for attribute, (number, _) in ATTRIBUTES.items()
        }
        return {**LIMITS, Attribute.RESERVED_SHARED_MEMORY_PER_BLOCK: 0, **found}


def _library_files() -> Iterator[tuple[int, str]]:
    """Each release of HIP, with where it may be. A bare name leaves the search to the loader."""
    chosen = libc.setting("ROCM_PATH")
    for folder in (f"{chosen}/lib/",) if chosen else ("", "/opt/rocm/lib/"):
        for release in _RELEASES:
            yield release, f"{folder}libamdhip64.so.{release}"


@cache
def _hip() -> Hip:
    if not os.access(DEVICE_FILE, os.F_OK):
        raise Unavailable(
            f"there is no AMD GPU: {DEVICE_FILE} does not exist\n"
            "  help: it needs the amdgpu driver, and in a container --device /dev/kfd "
            "--device /dev/dri"
        )
    if not os.access(DEVICE_FILE, os.R_OK | os.W_OK):
        raise Unavailable(
            f"you may not use the AMD GPU: {DEVICE_FILE} denies permission\n"
            "  help: run `sudo usermod -aG render,video $USER`, and log in again"
        )
    problem = "ROCm is not installed: libamdhip64 was not found"
    for release, path in _library_files():
        try:
            handle = open_library(os.fsencode(path))
        except OSError as error:
            if not str(error).startswith(f"{path}: cannot open shared object file"):
                problem = f"cannot load {path}: {error}"
        else:
            if release > 5:
                return Hip(TABLE, handle)
            problem = "HIP 5 is too old"
    raise Unavailable(f"{problem}\n  help: {_INSTALL}")


@cache
def _devices() -> dict[int, Description]:
    """Those that kernels can be translated for, by HIP's ordinals."""
    hip, count = _hip(), ctypes.c_int()
    error = hip.attempt(Call.INITIALIZE, 0) or hip.attempt(Call.COUNT_DEVICES, address(count))
    selected = libc.setting("CUDA_VISIBLE_DEVICES") is not None
    if selected and error in (Status.NO_DEVICE, Status.INVALID_DEVICE):
        return {}
    if error:
        raise Unavailable(
            f"HIP finds no GPU that it can use ({hip.name_error(error)})\n"
            "  help: see what `rocminfo` says; a recent GPU needs a recent ROCm"
        )
    targets = [hip.architecture(ordinal) for ordinal in range(count.value)]
    if AMD_TARGETS.keys().isdisjoint(targets):
        raise Unavailable(
            f"the AMD GPU is a {', '.join(targets)}, which is not supported\n"
            "  help: it must be RDNA 2 (gfx1030) or CDNA 2 (gfx90a) at least; use --backend cpu"
        )
    usable = [ordinal for ordinal, target in enumerate(targets) if target in AMD_TARGETS]
    return {ordinal: hip.describe(ordinal, targets[ordinal], usable) for ordinal in usable}


def _open(index: int) -> Device:
    return Device(_hip(), _devices(), index)


def _stamp() -> str:
    gpus = []
    with suppress(OSError):
        for node in sorted(os.listdir(_NODES)):
            with open(f"{_NODES}/{node}/properties") as file:
                gpus += [line for line in file if line.startswith(_IDENTITY)]
    versions = library_stamp(path for _, path in _library_files())
    settings = [libc.setting(name) for name in _SETTINGS]
    return repr((gpus, versions, settings, os.access(DEVICE_FILE, os.R_OK | os.W_OK)))


BACKEND = Backend(
    "rocm", lambda: list(_devices().values()), _open, NATIVE, selects=True, stamp=_stamp
)
