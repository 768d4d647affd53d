// The driver and its devices: very small discrete GPUs, with an Arc's limits.
#include <cstdio>
#include <cstring>

#include "driver.h"

Processor processor;
std::atomic<bool> lost;

bool quirk(const char *name) {
  const char *listed = getenv("EMULATED_QUIRKS");
  return listed && ("," + std::string(listed) + ",").find("," + std::string(name) + ",") + 1;
}

void note(const std::string &line) {
  const char *path = getenv("EMULATED_LOG");
  if (FILE *log = path ? fopen(path, "a") : nullptr) {
    fprintf(log, "%s\n", line.c_str());
    fclose(log);
  }
}

void require(bool kept, const char *rule) {
  if (kept) return;
  fprintf(stderr, "emulated Level Zero: %s\n", rule);
  abort();
}

namespace {

_ze_device_handle_t devices[8];
Object the_driver, the_context;

// Level Zero's lists: a count of 0 asks how many there are.
template <class Item, class Fill>
ze_result_t list(uint32_t *count, Item *items, uint32_t available, Fill fill) {
  if (!*count || *count > available) *count = available;
  for (uint32_t index = 0; items && index < *count; index++) fill(items[index], index);
  return OK;
}

ze_result_t Init(ze_init_flags_t) {
  if (quirk("no-device")) return ZE_RESULT_ERROR_UNINITIALIZED;
  if (processor.context) return OK;
  cl_platform_id platform;
  require(!clGetPlatformIDs(1, &platform, nullptr), "Intel's OpenCL runtime does not start");
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &processor.device, nullptr);
  processor.context = clCreateContext(nullptr, 1, &processor.device, nullptr, nullptr, nullptr);
  return OK;
}

ze_result_t DriverGet(uint32_t *count, ze_driver_handle_t *drivers) {
  return list(count, drivers, 1, [](auto &it, int) { it = ze_driver_handle_t(&the_driver); });
}

ze_result_t DriverGetApiVersion(ze_driver_handle_t, ze_api_version_t *version) {
  *version = quirk("old") ? ZE_API_VERSION_1_3 : ZE_API_VERSION_1_6;
  return OK;
}

ze_result_t DriverGetProperties(ze_driver_handle_t, ze_driver_properties_t *properties) {
  properties->uuid = {{0xE2}};
  const char *version = getenv("EMULATED_VERSION");
  properties->driverVersion = version ? atoi(version) : 1;
  return OK;
}

ze_result_t DriverGetExtensionProperties(ze_driver_handle_t, uint32_t *count,
                                         ze_driver_extension_properties_t *extensions) {
  const char *names[] = {ZE_PCI_PROPERTIES_EXT_NAME, ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME};
  return list(count, extensions, quirk("no-mapping") ? 1 : 2,
              [&](auto &it, int index) { strcpy(it.name, names[index]); });
}

ze_result_t DeviceGet(ze_driver_handle_t, uint32_t *count, ze_device_handle_t *found) {
  return list(count, found, atoi(getenv("EMULATED_COUNT")), [](auto &it, int index) {
    it = &devices[index];
    it->index = index;
  });
}

ze_result_t DeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties) {
  bool in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
  *properties = {
      .stype = properties->stype,
      .pNext = properties->pNext,
      .type = ZE_DEVICE_TYPE_GPU,
      .vendorId = 0x8086,
      .deviceId = 0xE000,
      .flags =
          quirk("integrated-first") && !device->index ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0u,
      .coreClockRate = 2000,
      .maxMemAllocSize = MOST_ALLOCATION_BYTES,
      .numThreadsPerEU = THREADS_PER_EU,
      .physicalEUSimdWidth = 16,
      .numEUsPerSubslice = EUS_PER_SUBSLICE,
      .numSubslicesPerSlice = SUBSLICES + 1,  // One is fused off.
      .numSlices = 1,
      .timerResolution = in_hertz ? TICKS_PER_SECOND : 1'000'000'000 / TICKS_PER_SECOND,
      .timestampValidBits = TIMESTAMP_BITS,
      .uuid = {{0x86, 0x80, device->index}},
  };
  if (auto units =
          find_extension<ze_eu_count_ext_t>(properties->pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT))
    const_cast<ze_eu_count_ext_t *>(units)->numTotalEUs = SUBSLICES * EUS_PER_SUBSLICE;
  sprintf(properties->name, "Emulated Intel GPU %d", device->index);
  return OK;
}

ze_result_t DeviceGetComputeProperties(ze_device_handle_t, ze_device_compute_properties_t *it) {
  it->maxTotalGroupSize = MOST_GROUP_SIZE;
  it->maxGroupSizeX = it->maxGroupSizeY = it->maxGroupSizeZ = MOST_GROUP_SIZE;
  it->maxGroupCountX = it->maxGroupCountY = it->maxGroupCountZ = UINT32_MAX;
  it->maxSharedLocalMemory = LOCAL_MEMORY_BYTES;
  it->numSubGroupSizes = quirk("narrow") ? 1 : 2;
  it->subGroupSizes[0] = 16, it->subGroupSizes[1] = 32;
  return OK;
}

ze_result_t DeviceGetModuleProperties(ze_device_handle_t, ze_device_module_properties_t *it) {
  it->spirvVersionSupported = ZE_MAKE_VERSION(1, 3);
  it->flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  if (!quirk("no-fp64") && !quirk("soft-fp64")) it->flags |= ZE_DEVICE_MODULE_FLAG_FP64;
  it->maxArgumentsSize = ARGUMENT_BYTES;
  return OK;
}

ze_result_t DeviceGetCommandQueueGroupProperties(ze_device_handle_t, uint32_t *count,
                                                 ze_command_queue_group_properties_t *groups) {
  return list(count, groups, 2, [](auto &it, uint32_t ordinal) {
    it.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (ordinal == COMPUTE_ORDINAL)
      it.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    it.maxMemoryFillPatternSize = 4, it.numQueues = 1;
  });
}

ze_result_t DeviceGetMemoryProperties(ze_device_handle_t, uint32_t *count,
                                      ze_device_memory_properties_t *memories) {
  return list(count, memories, 1, [](auto &it, int) {
    it.maxClockRate = 2400, it.maxBusWidth = 192, it.totalSize = MEMORY_BYTES;
  });
}

ze_result_t DeviceGetMemoryAccessProperties(ze_device_handle_t,
                                            ze_device_memory_access_properties_t *it) {
  auto all = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  it->deviceAllocCapabilities = it->sharedSingleDeviceAllocCapabilities = all;
  it->hostAllocCapabilities = quirk("no-host-atomics") ? ZE_MEMORY_ACCESS_CAP_FLAG_RW : all;
  return OK;
}

ze_result_t DeviceGetCacheProperties(ze_device_handle_t, uint32_t *count,
                                     ze_device_cache_properties_t *caches) {
  return list(count, caches, 1, [](auto &it, int) { it.cacheSize = 4 << 20; });
}

ze_result_t DevicePciGetPropertiesExt(ze_device_handle_t device, ze_pci_ext_properties_t *it) {
  it->address = {.bus = 3u + device->index};
  return OK;
}

ze_result_t ContextCreate(ze_driver_handle_t, const ze_context_desc_t *, ze_context_handle_t *it) {
  *it = ze_context_handle_t(&the_context);
  return OK;
}

ze_result_t DeviceCanAccessPeer(ze_device_handle_t, ze_device_handle_t, ze_bool_t *answer) {
  *answer = !quirk("integrated-first");
  return OK;
}

ze_result_t ContextMakeMemoryResident(ze_context_handle_t, ze_device_handle_t, void *start,
                                      size_t size) {
  note("resident on a peer");
  return allocation_of(start, size) ? OK : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

}  // namespace

// Stands for each table that this driver has no function of.
extern "C" ze_result_t empty_table(ze_api_version_t, void *) { return OK; }

TABLE(Global, ze_global_dditable_t) {
  table->pfnInit = Init;
  return OK;
}

TABLE(Driver, ze_driver_dditable_t) {
  table->pfnGet = DriverGet;
  table->pfnGetApiVersion = DriverGetApiVersion;
  table->pfnGetProperties = DriverGetProperties;
  table->pfnGetExtensionProperties = DriverGetExtensionProperties;
  return OK;
}

TABLE(Device, ze_device_dditable_t) {
  table->pfnGet = DeviceGet;
  table->pfnGetProperties = DeviceGetProperties;
  table->pfnGetComputeProperties = DeviceGetComputeProperties;
  table->pfnGetModuleProperties = DeviceGetModuleProperties;
  table->pfnGetCommandQueueGroupProperties = DeviceGetCommandQueueGroupProperties;
  table->pfnGetMemoryProperties = DeviceGetMemoryProperties;
  table->pfnGetMemoryAccessProperties = DeviceGetMemoryAccessProperties;
  table->pfnGetCacheProperties = DeviceGetCacheProperties;
  table->pfnPciGetPropertiesExt = DevicePciGetPropertiesExt;
  table->pfnCanAccessPeer = DeviceCanAccessPeer;
  return OK;
}

TABLE(Context, ze_context_dditable_t) {
  table->pfnCreate = ContextCreate;
  table->pfnMakeMemoryResident = ContextMakeMemoryResident;
  return OK;
}
