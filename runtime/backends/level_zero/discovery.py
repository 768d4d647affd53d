"""Finds the GPUs, and describes them in CUDA's terms. Needs no native code."""

import ctypes
from functools import cache
from typing import Any, NamedTuple, TypeVar

from runtime import libc
from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.contract import Description, Unavailable
from runtime.backends.gpu.vendor import FEATURES, signals_blocked
from runtime.backends.level_zero import api, structures, system
from runtime.backends.level_zero.api import Call, StructureType
from runtime.backends.level_zero.loader import name_result, open_loader
from runtime.kernel_record import LANES
from runtime.native import Record, Word, address

R = TypeVar("R", bound=Record)


class Driver(NamedTuple):
    handle: int
    version: int
    """Of the API that it implements: the major number, then 16 bits of the minor."""
    build: int
    uuid: bytes
    maps_host_memory: bool

    @property
    def title(self) -> str:
        return f"Level Zero {self.version >> 16}.{self.version & 0xFFFF}, build {self.build:#x}"


class Gpu:
    def __init__(self, driver: Driver, handle: int) -> None:
        self.driver = driver
        self.handle = handle
        units = structures.EuCountExt(StructureType.EU_COUNT_EXT)
        self.properties = facts = self._query(
            Call.DEVICE_GET_PROPERTIES,
            structures.DeviceProperties(StructureType.DEVICE_PROPERTIES_1_2, address(units)),
        )
        # The count of subslices includes those that are fused off.
        self._cores = units.num_total_eus // max(facts.num_eus_per_subslice, 1) or (
            facts.num_slices * facts.num_subslices_per_slice
        )
        self._limits = self._query(
            Call.DEVICE_GET_COMPUTE_PROPERTIES,
            structures.DeviceComputeProperties(StructureType.DEVICE_COMPUTE_PROPERTIES),
        )
        self._engines = _list(
            Call.DEVICE_GET_COMMAND_QUEUE_GROUP_PROPERTIES,
            structures.CommandQueueGroupProperties(StructureType.COMMAND_QUEUE_GROUP_PROPERTIES),
            handle,
        )
        self.widths = [
            self._limits.sub_group_sizes[i] for i in range(self._limits.num_sub_group_sizes)
        ]
        self.integrated = bool(facts.flags & api.DEVICE_PROPERTY_FLAG_INTEGRATED)

    @property
    def is_usable(self) -> bool:
        intel = self.properties.vendor_id == system.INTEL
        return intel and self.properties.type == api.DEVICE_TYPE_GPU and LANES in self.widths

    @property
    def name(self) -> str:
        return libc.text_at(address(self.properties.name))

    @property
    def uuid(self) -> bytes:
        return ctypes.string_at(address(self.properties.uuid), 16)

    @property
    def has_doubles(self) -> bool:
        wish = structures.DeviceModuleProperties(StructureType.DEVICE_MODULE_PROPERTIES)
        flags = self._query(Call.DEVICE_GET_MODULE_PROPERTIES, wish).flags
        return bool(flags & api.DEVICE_MODULE_FLAG_FP64)

    @property
    def has_host_atomics(self) -> bool:
        """Whether kernels may use atomics on the host's memory. Arc A and Max GPUs may not."""
        wish = structures.DeviceMemoryAccessProperties(
            StructureType.DEVICE_MEMORY_ACCESS_PROPERTIES
        )
        access = self._query(Call.DEVICE_GET_MEMORY_ACCESS_PROPERTIES, wish)
        return bool(access.host_alloc_capabilities & api.MEMORY_ACCESS_CAP_FLAG_ATOMIC)

    @property
    def compute_engine(self) -> int:
        flags = [engine.flags for engine in self._engines]
        return [it & api.COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0 for it in flags].index(True)

    @property
    def copy_engine(self) -> int:
        """If it can, one that no kernel holds up."""
        flags = [engine.flags for engine in self._engines]
        only_copies = api.COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY
        return flags.index(only_copies) if only_copies in flags else self.compute_engine

    def describe(self) -> Description:
        wish = structures.DeviceMemoryProperties(StructureType.DEVICE_MEMORY_PROPERTIES)
        memories = _list(Call.DEVICE_GET_MEMORY_PROPERTIES, wish, self.handle)
        attributes = {
            **FEATURES,
            **LIMITS,
            **{limit: min(most, LIMITS[limit]) for limit, most in self._launch_limits().items()},
            **self._attributes(),
            Attribute.MEMORY_CLOCK_RATE: memories[0].max_clock_rate * 1000,
            Attribute.GLOBAL_MEMORY_BUS_WIDTH: memories[0].max_bus_width,
        }
        size = sum(memory.total_size for memory in memories)
        peers = frozenset(index for index, gpu in enumerate(find_gpus()) if self._reaches(gpu))
        return Description(
            self.name, self.uuid, size, "spirv", attributes, self.driver.title, peers
        )

    def _reaches(self, other: "Gpu") -> bool:
        answer = ctypes.c_bool()
        if other is not self:
            ask = Call.DEVICE_CAN_ACCESS_PEER
            open_loader().attempt(ask, self.handle, other.handle, address(answer))
        return answer.value

    def _launch_limits(self) -> dict[Attribute, int]:
        limits = self._limits
        return {
            Attribute.MAX_THREADS_PER_BLOCK: limits.max_total_group_size,
            Attribute.MAX_BLOCK_DIM_X: limits.max_group_size_x,
            Attribute.MAX_BLOCK_DIM_Y: limits.max_group_size_y,
            Attribute.MAX_BLOCK_DIM_Z: limits.max_group_size_z,
            Attribute.MAX_GRID_DIM_X: limits.max_group_count_x,
            Attribute.MAX_GRID_DIM_Y: limits.max_group_count_y,
            Attribute.MAX_GRID_DIM_Z: limits.max_group_count_z,
            Attribute.MAX_SHARED_MEMORY_PER_BLOCK: limits.max_shared_local_memory,
            Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: limits.max_shared_local_memory,
            Attribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: limits.max_shared_local_memory,
        }

    def _attributes(self) -> dict[Attribute, int]:
        facts, engine = self.properties, self._engines[self.compute_engine]
        wish = structures.DeviceCacheProperties(StructureType.DEVICE_CACHE_PROPERTIES)
        caches = _list(Call.DEVICE_GET_CACHE_PROPERTIES, wish, self.handle)
        pci = structures.PciExtProperties(StructureType.PCI_EXT_PROPERTIES)
        open_loader().attempt(
            Call.DEVICE_PCI_GET_PROPERTIES_EXT, self.handle, pci
        )  # Not every one knows.
        cooperative = engine.flags & api.COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS
        warps = facts.num_eus_per_subslice * facts.num_threads_per_eu
        return {
            Attribute.MULTIPROCESSOR_COUNT: self._cores,
            Attribute.MAX_THREADS_PER_MULTIPROCESSOR: warps * LANES,
            Attribute.RESERVED_SHARED_MEMORY_PER_BLOCK: 0,
            Attribute.CLOCK_RATE: facts.core_clock_rate * 1000,
            Attribute.L2_CACHE_SIZE: max((cache.cache_size for cache in caches), default=0),
            Attribute.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED: 1,
            Attribute.INTEGRATED: self.integrated,
            Attribute.COOPERATIVE_LAUNCH: bool(cooperative),
            Attribute.CONCURRENT_MANAGED_ACCESS: self.has_host_atomics,
            Attribute.HOST_REGISTER_SUPPORTED: self.driver.maps_host_memory,
            Attribute.CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM: self.driver.maps_host_memory,
            Attribute.PCI_DOMAIN_ID: pci.address.domain,
            Attribute.PCI_BUS_ID: pci.address.bus,
            Attribute.PCI_DEVICE_ID: pci.address.device,
        }

    def _query(self, call: Call, answer: R) -> R:
        _ask(call, self.handle, answer)
        return answer


@cache
def find_gpus() -> list[Gpu]:
    """The discrete ones first. They are of one driver, since two cannot share memory or events."""
    with signals_blocked():
        result = open_loader().attempt(Call.INIT, api.INIT_FLAG_GPU_ONLY)
    drivers = [] if result else map(_driver, _list(Call.DRIVER_GET, ctypes.c_int64()))
    gpus = [
        Gpu(driver, handle)
        for driver in drivers
        for handle in _list(Call.DEVICE_GET, ctypes.c_int64(), driver.handle)
    ]
    if not gpus:
        cause = f" ({name_result(result)})" if result else ""
        raise system.explain_absence(f"Level Zero has no driver for the GPU{cause}", system.INSTALL)
    usable = [gpu for gpu in gpus if gpu.is_usable]
    if not usable:
        raise Unavailable(
            f"{gpus[0].name} is not supported\n"
            f"  help: it must be an Intel GPU with sub-groups of {LANES}; use --backend cpu"
        )
    usable.sort(key=lambda gpu: (gpu.integrated, -gpu.driver.version))
    driver = usable[0].driver
    # An older one may ignore the flag that puts a list in order.
    if driver.version < api.API_VERSION_1_5:
        raise Unavailable(f"the GPU's driver is too old ({driver.title})\n  help: {system.INSTALL}")
    return [gpu for gpu in usable if gpu.driver is driver]


def _driver(handle: int) -> Driver:
    version = ctypes.c_uint32()
    _ask(Call.DRIVER_GET_API_VERSION, handle, address(version))
    facts = structures.DriverProperties(StructureType.DRIVER_PROPERTIES)
    _ask(Call.DRIVER_GET_PROPERTIES, handle, facts)
    wish = structures.DriverExtensionProperties()
    extensions = _list(Call.DRIVER_GET_EXTENSION_PROPERTIES, wish, handle)
    maps = any(libc.text_at(address(it.name)) == api.MAPPING_EXTENSION for it in extensions)
    uuid = ctypes.string_at(address(facts.uuid), 16)
    return Driver(handle, version.value, facts.driver_version, uuid, maps)


def _list(call: Call, blank: Any, *owner: int) -> list[Any]:
    """The items of a function that first counts them, and then fills in copies of a `blank`."""
    count = ctypes.c_uint32()
    _ask(call, *owner, address(count), 0)
    items = (type(blank) * count.value)(*[blank] * count.value)
    _ask(call, *owner, address(count), address(items))
    return list(items)


def _ask(call: Call, *arguments: Word) -> None:
    if result := open_loader().attempt(call, *arguments):
        raise Unavailable(f"{call.symbol} failed: {name_result(result)}\n  help: {system.INSTALL}")
