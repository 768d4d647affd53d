"""The layouts of Level Zero's that are used, under its own names."""

from typing import Annotated

from runtime.native import Array, Record, record, u8, u32, u64

Uuid = Annotated[Array[u8], 16]
Name = Annotated[Array[u8], 256]


@record
class DriverProperties(Record):
    stype: u32
    next: int
    uuid: Uuid
    driver_version: u32


@record
class DriverExtensionProperties(Record):
    name: Name
    version: u32


@record
class DeviceProperties(Record):
    stype: u32
    next: int
    type: u32
    vendor_id: u32
    device_id: u32
    flags: u32
    subdevice_id: u32
    core_clock_rate: u32
    max_mem_alloc_size: u64
    max_hardware_contexts: u32
    max_command_queue_priority: u32
    num_threads_per_eu: u32
    physical_eu_simd_width: u32
    num_eus_per_subslice: u32
    num_subslices_per_slice: u32
    num_slices: u32
    timer_resolution: u64
    timestamp_valid_bits: u32
    kernel_timestamp_valid_bits: u32
    uuid: Uuid
    name: Name


@record
class EuCountExt(Record):
    stype: u32
    next: int
    num_total_eus: u32


@record
class DeviceComputeProperties(Record):
    stype: u32
    next: int
    max_total_group_size: u32
    max_group_size_x: u32
    max_group_size_y: u32
    max_group_size_z: u32
    max_group_count_x: u32
    max_group_count_y: u32
    max_group_count_z: u32
    max_shared_local_memory: u32
    num_sub_group_sizes: u32
    sub_group_sizes: Annotated[Array[u32], 8]


@record
class DeviceModuleProperties(Record):
    stype: u32
    next: int
    spirv_version_supported: u32
    flags: u32
    fp16_flags: u32
    fp32_flags: u32
    fp64_flags: u32
    max_arguments_size: u32
    printf_buffer_size: u32
    native_kernel_supported: Uuid


@record
class DeviceMemoryProperties(Record):
    stype: u32
    next: int
    flags: u32
    max_clock_rate: u32
    max_bus_width: u32
    total_size: u64
    name: Name


@record
class DeviceMemoryAccessProperties(Record):
    stype: u32
    next: int
    host_alloc_capabilities: u32
    device_alloc_capabilities: u32
    shared_single_device_alloc_capabilities: u32
    shared_cross_device_alloc_capabilities: u32
    shared_system_alloc_capabilities: u32


@record
class DeviceCacheProperties(Record):
    stype: u32
    next: int
    flags: u32
    cache_size: u64


@record
class CommandQueueGroupProperties(Record):
    stype: u32
    next: int
    flags: u32
    max_memory_fill_pattern_size: u64
    num_queues: u32


@record
class PciAddressExt(Record):
    domain: u32
    bus: u32
    device: u32
    function: u32


@record
class PciExtProperties(Record):
    stype: u32
    next: int
    address: PciAddressExt
    max_speed: Annotated[Array[u64], 2]


@record
class ContextDesc(Record):
    stype: u32
    next: int
    flags: u32


@record
class CommandQueueDesc(Record):
    stype: u32
    next: int
    ordinal: u32
    index: u32
    flags: u32
    mode: u32
    priority: u32


@record
class EventPoolDesc(Record):
    stype: u32
    next: int
    flags: u32
    count: u32


@record
class EventDesc(Record):
    stype: u32
    next: int
    index: u32
    signal: u32
    wait: u32


@record
class DeviceMemAllocDesc(Record):
    stype: u32
    next: int
    flags: u32
    ordinal: u32


@record
class HostMemAllocDesc(Record):
    stype: u32
    next: int
    flags: u32


@record
class RelaxedAllocationLimitsExpDesc(Record):
    stype: u32
    next: int
    flags: u32


@record
class ExternalMemmapSysmemExtDesc(Record):
    stype: u32
    next: int
    system_memory: int
    size: u64


@record
class ModuleDesc(Record):
    stype: u32
    next: int
    format: u32
    input_size: u64
    input_module: int
    build_flags: int
    constants: int


@record
class KernelDesc(Record):
    stype: u32
    next: int
    flags: u32
    kernel_name: int


@record
class KernelProperties(Record):
    stype: u32
    next: int
    num_kernel_args: u32
    required_group_size_x: u32
    required_group_size_y: u32
    required_group_size_z: u32
    required_num_sub_groups: u32
    required_subgroup_size: u32
    max_subgroup_size: u32
    max_num_subgroups: u32
    local_mem_size: u32
    private_mem_size: u32
    spill_mem_size: u32
    uuid: Annotated[Array[u8], 32]


@record
class CopyRegion(Record):
    origin_x: u32
    origin_y: u32
    origin_z: u32
    width: u32
    height: u32
    depth: u32


@record
class PhysicalMemDesc(Record):
    stype: u32
    next: int
    flags: u32
    size: int
