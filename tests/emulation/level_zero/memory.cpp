// Unified memory. All of it is the process's own, where the CPU's kernels reach it.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "driver.h"

struct _ze_physical_mem_handle_t : Object {
  int file;
};

namespace {

constexpr size_t PAGE = 4096, DEVICE_PAGE = 64 << 10, LARGE_PAGE = 2 << 20;
constexpr size_t POISONED_BYTES = 1 << 20;
constexpr int RESERVE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Allocation : Object {
  char *start;
  size_t size;
  ze_device_handle_t device;
  char *pages;  // With the guards around them. Null if the memory is mapped from elsewhere.
  size_t page_bytes;
};

std::mutex lock;
auto &allocations = *new std::map<const char *, Allocation *>;

// The last that has a byte in the range.
Allocation *overlapping(const void *start, size_t size) {
  std::lock_guard held(lock);
  auto found = allocations.lower_bound((const char *)start + size);
  if (found == allocations.begin()) return nullptr;
  Allocation *before = (--found)->second;
  return start < before->start + before->size ? before : nullptr;
}

ze_result_t publish(Allocation *allocation, void **result) {
  std::lock_guard held(lock);
  allocations[allocation->start] = allocation;
  *result = allocation->start;
  return OK;
}

ze_result_t allocate(const void *extensions, size_t size, size_t alignment,
                     ze_device_handle_t device, void **result) {
  auto relaxed = find_extension<ze_relaxed_allocation_limits_exp_desc_t>(
      extensions, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  bool unlimited = relaxed && relaxed->flags == ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
  if (size > (unlimited ? MEMORY_BYTES : MOST_ALLOCATION_BYTES))
    return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (alignment > DEVICE_PAGE) return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  if (device && device->used_bytes + size > MEMORY_BYTES)
    return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  if (device) device->used_bytes += size;

  // It is aligned no better than was asked, and does not start as zeros.
  size_t skew = std::max<size_t>(alignment, 8), page_bytes = size + skew + 3 * DEVICE_PAGE;
  auto pages = (char *)mmap(nullptr, page_bytes, PROT_NONE, RESERVE, -1, 0);
  char *first = pages + DEVICE_PAGE - uintptr_t(pages) % DEVICE_PAGE;
  mprotect(first, skew + size, PROT_READ | PROT_WRITE);
  memset(first + skew, 0xCD, std::min(size, POISONED_BYTES));
  return publish(new Allocation{{}, first + skew, size, device, pages, page_bytes}, result);
}

ze_result_t MemAllocDevice(ze_context_handle_t, const ze_device_mem_alloc_desc_t *wish, size_t size,
                           size_t alignment, ze_device_handle_t device, void **result) {
  return allocate(wish->pNext, size, alignment, device, result);
}

ze_result_t MemAllocShared(ze_context_handle_t, const ze_device_mem_alloc_desc_t *wish,
                           const ze_host_mem_alloc_desc_t *, size_t size, size_t alignment,
                           ze_device_handle_t device, void **result) {
  note("shared memory");
  return allocate(wish->pNext, size, alignment, device, result);
}

ze_result_t MemAllocHost(ze_context_handle_t, const ze_host_mem_alloc_desc_t *wish, size_t size,
                         size_t alignment, void **result) {
  auto own = find_extension<ze_external_memmap_sysmem_ext_desc_t>(
      wish->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC);
  if (!own) return allocate(wish->pNext, size, alignment, nullptr, result);
  require(!quirk("no-mapping"), "an extension was used that the driver does not list");
  if ((uintptr_t(own->pSystemMemory) | own->size) % PAGE) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  if (msync(own->pSystemMemory, own->size, MS_ASYNC)) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  require(!overlapping(own->pSystemMemory, own->size), "a page was mapped twice");
  return publish(new Allocation{{}, (char *)own->pSystemMemory, own->size}, result);
}

ze_result_t MemFree(ze_context_handle_t, void *start) {
  Allocation *allocation = overlapping(start, 1);
  require(allocation && allocation->start == start, "memory was freed that is no allocation");
  allocation->destroy();
  if (allocation->device) allocation->device->used_bytes -= allocation->size;
  std::lock_guard held(lock);
  allocations.erase(allocation->start);
  if (allocation->pages) munmap(allocation->pages, allocation->page_bytes);
  return OK;
}

ze_result_t MemGetAddressRange(ze_context_handle_t, const void *within, void **start,
                               size_t *size) {
  Allocation *allocation = overlapping(within, 1);
  if (!allocation) return ZE_RESULT_ERROR_UNKNOWN;
  *start = allocation->start, *size = allocation->size;
  return OK;
}

ze_result_t VirtualMemQueryPageSize(ze_context_handle_t, ze_device_handle_t, size_t size,
                                    size_t *page) {
  *page = size < LARGE_PAGE ? DEVICE_PAGE : LARGE_PAGE;
  return OK;
}

ze_result_t VirtualMemReserve(ze_context_handle_t, const void *, size_t size, void **start) {
  if (size % DEVICE_PAGE) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  *start = mmap(nullptr, size, PROT_NONE, RESERVE, -1, 0);
  return *start == MAP_FAILED ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : OK;
}

ze_result_t VirtualMemFree(ze_context_handle_t, const void *start, size_t size) {
  require(!overlapping(start, size), "addresses were freed while mapped");
  munmap(const_cast<void *>(start), size);
  return OK;
}

ze_result_t VirtualMemMap(ze_context_handle_t, const void *start, size_t size,
                          ze_physical_mem_handle_t memory, size_t offset,
                          ze_memory_access_attribute_t access) {
  if ((uintptr_t(start) | size) % LARGE_PAGE) return ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT;
  require(!overlapping(start, size), "a page was mapped twice");
  int protection = access == ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE ? PROT_READ | PROT_WRITE : 0;
  void *pages = mmap(const_cast<void *>(start), size, protection, MAP_SHARED | MAP_FIXED,
                     live(memory)->file, offset);
  return publish(new Allocation{{}, (char *)pages, size}, &pages);
}

ze_result_t VirtualMemUnmap(ze_context_handle_t context, const void *start, size_t size) {
  MemFree(context, const_cast<void *>(start));
  mmap(const_cast<void *>(start), size, PROT_NONE, RESERVE | MAP_FIXED, -1, 0);
  return OK;
}

ze_result_t PhysicalMemCreate(ze_context_handle_t, ze_device_handle_t, ze_physical_mem_desc_t *wish,
                              ze_physical_mem_handle_t *memory) {
  if (wish->size > MEMORY_BYTES) return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
  *memory = new _ze_physical_mem_handle_t{{}, memfd_create("physical", MFD_CLOEXEC)};
  return ftruncate((*memory)->file, wish->size) ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : OK;
}

ze_result_t PhysicalMemDestroy(ze_context_handle_t, ze_physical_mem_handle_t memory) {
  close(live(memory)->file);
  return memory->destroy();
}

}  // namespace

Object *allocation_of(const void *start, size_t size) {
  Allocation *found = overlapping(start, 1);
  require(!found || !found->pages || (char *)start + size <= found->start + found->size,
          "a command reaches past its allocation");
  return found;
}

TABLE(Mem, ze_mem_dditable_t) {
  table->pfnAllocDevice = MemAllocDevice;
  table->pfnAllocShared = MemAllocShared;
  table->pfnAllocHost = MemAllocHost;
  table->pfnFree = MemFree;
  table->pfnGetAddressRange = MemGetAddressRange;
  return OK;
}

TABLE(VirtualMem, ze_virtual_mem_dditable_t) {
  table->pfnQueryPageSize = VirtualMemQueryPageSize;
  table->pfnReserve = VirtualMemReserve;
  table->pfnFree = VirtualMemFree;
  table->pfnMap = VirtualMemMap;
  table->pfnUnmap = VirtualMemUnmap;
  return OK;
}

TABLE(PhysicalMem, ze_physical_mem_dditable_t) {
  table->pfnCreate = PhysicalMemCreate;
  table->pfnDestroy = PhysicalMemDestroy;
  return OK;
}
