"""The NVML queries that frameworks make at start. A device has no sensors to report.

Nothing here starts CUDA, since programs count devices with NVML in order to `fork` afterwards.
"""

from __future__ import annotations

from functools import cache
from typing import NoReturn

from runtime import libc
from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, Ref, lasting_text, write_text
from runtime.api.table import DRIVER_VERSION
from runtime.backends import registry
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Description, Unavailable
from runtime.core import registration
from runtime.core.capability import choose_capability
from runtime.core.devices import SYSTEM
from runtime.core.handles import Handled
from runtime.libraries.catalog import OwnStatus
from runtime.messages import say_once
from runtime.native import i32, store, u32, u64
from runtime.status import CudaError, Status, require

_DRIVER = "620.0"
"""Programs compare it with the least that their CUDA needs, so it is ahead of every release."""
_ERRORS = {
    0: "Success",
    1: "Uninitialized",
    2: "Invalid Argument",
    3: "Not Supported",
    6: "Not Found",
    7: "Insufficient Size",
    9: "Driver Not Loaded",
    20: "Insufficient Memory",
    25: "Argument Version Mismatch",
}
_OLD_BUS_ID_BYTES, _BUS_ID_BYTES = 16, 32
_SECOND_MEMORY_VERSION = 2 << 24 | 40
_SENSORS = """
ApplicationsClock BAR1MemoryInfo Clock ClockInfo CpuAffinity CurrPcieLinkGeneration
CurrPcieLinkWidth CurrentClocksEventReasons CurrentClocksThrottleReasons DecoderUtilization EccMode
EncoderUtilization EnforcedPowerLimit FanSpeed GpuFabricInfo GpuFabricInfoV MaxClockInfo
MaxPcieLinkGeneration MaxPcieLinkWidth MigMode NvLinkCapability NvLinkRemoteDeviceType
NvLinkRemotePciInfo NvLinkState NvLinkVersion PcieThroughput PerformanceState PowerManagementLimit
PowerUsage Serial SupportedClocksEventReasons SupportedClocksThrottleReasons Temperature
TemperatureThreshold TotalEnergyConsumption UtilizationRates VbiosVersion
"""
"""Real GPUs lack some of these too, so programs expect the refusal, and it is not announced."""


class Own(OwnStatus):
    UNINITIALIZED = 1
    NOT_FOUND = 6
    INSUFFICIENT_SIZE = 7
    DRIVER_NOT_LOADED = 9
    VERSION_MISMATCH = 25


class Gpu(Handled):
    """As in NVML, CUDA_VISIBLE_DEVICES hides none."""

    users = 0
    """How many more times NVML has been started than shut down."""

    def __init__(self, index: int, description: Description) -> None:
        super().__init__()
        self.index = index
        self.description = description

    @classmethod
    def of(cls, handle: int) -> Gpu:
        _gpus()
        return super().of(handle)

    @property
    def uuid(self) -> str:
        text = self.description.uuid.hex()
        return f"GPU-{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"

    @property
    def place(self) -> tuple[int, ...]:
        parts = Attribute.PCI_DOMAIN_ID, Attribute.PCI_BUS_ID, Attribute.PCI_DEVICE_ID
        return tuple(self.description.attributes.get(part, 0) for part in parts)


@api
@also("nvmlInitWithFlags")
def nvmlInit() -> None:
    _found()
    Gpu.users += 1


@api
def nvmlShutdown() -> None:
    require(Gpu.users, Own.UNINITIALIZED)
    Gpu.users -= 1


@api
def nvmlErrorString(status: i32) -> Pointer:
    return lasting_text(_ERRORS.get(status, "Unknown Error"))


@api
def nvmlSystemGetDriverVersion(text: Pointer, size: u32) -> None:
    _gpus()
    _write(text, size, _DRIVER)


@api
def nvmlSystemGetNVMLVersion(text: Pointer, size: u32) -> None:
    _write(text, size, f"{DRIVER_VERSION // 1000}.{_DRIVER}")


@api
def nvmlSystemGetCudaDriverVersion(version: Ref[i32]) -> None:
    version.set(DRIVER_VERSION)


@api
def nvmlDeviceGetCount(count: Ref[u32]) -> None:
    count.set(len(_gpus()))


@api
def nvmlDeviceGetHandleByIndex(index: u32, gpu: Ref[Gpu]) -> None:
    require(index < len(_gpus()))
    gpu.set(_gpus()[index])


@api
def nvmlDeviceGetHandleByUUID(uuid: str, gpu: Ref[Gpu]) -> None:
    gpu.set(_first([each for each in _gpus() if each.uuid == uuid]))


@api
def nvmlDeviceGetHandleByPciBusId(bus_id: str, gpu: Ref[Gpu]) -> None:
    try:
        place = tuple(int(part, 16) for part in bus_id.partition(".")[0].split(":"))
    except ValueError:
        raise CudaError(Status.INVALID_VALUE) from None
    gpu.set(_first([each for each in _gpus() if each.place[-len(place) :] == place]))


@api
@also("nvmlDeviceGetMinorNumber")
def nvmlDeviceGetIndex(gpu: Gpu, index: Ref[u32]) -> None:
    index.set(gpu.index)


@api
def nvmlDeviceGetName(gpu: Gpu, text: Pointer, size: u32) -> None:
    _write(text, size, gpu.description.name)


@api
def nvmlDeviceGetUUID(gpu: Gpu, text: Pointer, size: u32) -> None:
    _write(text, size, gpu.uuid)


@api
def nvmlDeviceGetCudaComputeCapability(gpu: Gpu, major: Ref[i32], minor: Ref[i32]) -> None:
    setting = libc.setting("ZLUDA_COMPUTE_CAPABILITY")
    if SYSTEM.devices:
        capability = SYSTEM.capability
    else:
        capability = choose_capability(registration.lowest_targets(), setting)
    major.set(capability // 10)
    minor.set(capability % 10)


@api
def nvmlDeviceGetMemoryInfo(caller: Caller, gpu: Gpu, figures: Ref[u64]) -> None:
    """Until this process opens the device, it cannot know of anything that is in use."""
    used = sum(device.used_bytes for device in SYSTEM.devices if device.index == gpu.index)
    total = gpu.description.memory_bytes
    if caller.export.symbol.endswith("_v2"):
        version = figures.get()
        require(version & 0xFFFFFFFF == _SECOND_MEMORY_VERSION, Own.VERSION_MISMATCH)
        figures.set_all([version, total, 0, total - used, used])
    else:
        figures.set_all([total, total - used, used])


@api
@also("nvmlDeviceGetPciInfo_v3")
def nvmlDeviceGetPciInfo(caller: Caller, gpu: Gpu, information: Pointer) -> None:
    require(information)
    domain, bus, device = gpu.place
    write_text(information, _OLD_BUS_ID_BYTES, f"{domain:04X}:{bus:02X}:{device:02X}.0")
    numbers = information + _OLD_BUS_ID_BYTES
    for index, number in enumerate((domain, bus, device, 0, 0)):
        store(u32, numbers + 4 * index, number)
    if caller.export.symbol.endswith("_v3"):
        write_text(numbers + 20, _BUS_ID_BYTES, f"{domain:08X}:{bus:02X}:{device:02X}.0")


@api
@also("nvmlDeviceIsMigDeviceHandle", "nvmlDeviceGetMaxMigDeviceCount", "nvmlDeviceGetMultiGpuBoard")
def nvmlDeviceGetComputeMode(gpu: Gpu, answer: Ref[u32]) -> None:
    """Any process may use a device, which is whole and alone on its board."""
    answer.set(0)


@also(*(f"nvmlDeviceGet{name}" for name in _SENSORS.split()))
def read_sensor(gpu: Gpu) -> NoReturn:
    raise CudaError(Status.NOT_SUPPORTED)


def _gpus() -> list[Gpu]:
    require(Gpu.users, Own.UNINITIALIZED)
    return _found()


@cache
def _found() -> list[Gpu]:
    try:
        _, descriptions = registry.choose(libc.setting("ZLUDA_BACKEND") or "auto")
    except Unavailable as error:
        say_once(str(error))
        raise CudaError(Own.DRIVER_NOT_LOADED) from None
    return [Gpu(*each) for each in enumerate(descriptions)]


def _first(gpus: list[Gpu]) -> Gpu:
    require(gpus, Own.NOT_FOUND)
    return gpus[0]


def _write(place: int, size: int, text: str) -> None:
    require(place)
    require(len(text.encode()) < size, Own.INSUFFICIENT_SIZE)
    write_text(place, size, text)
