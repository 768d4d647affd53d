// What the parts of the emulated driver share. A function that the loader calls has the name of
// Level Zero's, without the `ze`.
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <level_zero/ze_ddi.h>

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#define TABLE(Name, type) \
  extern "C" ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t, type *table)

constexpr ze_result_t OK = ZE_RESULT_SUCCESS;
constexpr uint64_t MEMORY_BYTES = 16ull << 30, MOST_ALLOCATION_BYTES = (4ull << 30) - 8192;
constexpr uint32_t MOST_GROUP_SIZE = 1024, LOCAL_MEMORY_BYTES = 128 << 10, ARGUMENT_BYTES = 2048;
constexpr uint32_t SUBSLICES = 2, EUS_PER_SUBSLICE = 4, THREADS_PER_EU = 8;
constexpr uint64_t TICKS_PER_SECOND = 19'200'000, TIMESTAMP_BITS = 36;
// The first group of queues only copies, so that a host must look for the one that computes.
constexpr uint32_t COMPUTE_ORDINAL = 1;

// Whether $EMULATED_QUIRKS lists it.
bool quirk(const char *name);
// Adds a line to the file $EMULATED_LOG.
void note(const std::string &line);
// Ends the process. A real driver would mostly go wrong in silence.
void require(bool kept, const char *rule);

struct Processor {
  cl_device_id device;
  cl_context context;
};
extern Processor processor;
extern std::atomic<bool> lost;

// What a handle points at. It is never freed, so that a use after its destruction is found out.
struct Object {
  std::atomic<bool> destroyed{false}, in_a_call{false};
  std::atomic<int> users{0};  // Unfinished commands, and objects that were made from it.

  ze_result_t destroy() {
    require(!users, "an object was destroyed while in use");
    destroyed = true;
    return OK;
  }
};

template <class Handle>
Handle *live(Handle *handle) {
  require(!handle->destroyed, "an object was used after its destruction");
  return handle;
}

// Held throughout a call that Level Zero does not make thread-safe.
class Alone {
  Object *object;

 public:
  explicit Alone(Object *object) : object(live(object)) {
    require(!object->in_a_call.exchange(true), "two threads used one list or kernel at once");
  }
  ~Alone() { object->in_a_call = false; }
};

struct _ze_device_handle_t {
  uint8_t index;
  std::atomic<uint64_t> used_bytes;
};

template <class Extension>
const Extension *find_extension(const void *next, ze_structure_type_t type) {
  auto link = static_cast<const ze_base_desc_t *>(next);
  while (link && link->stype != type) link = static_cast<const ze_base_desc_t *>(link->pNext);
  return reinterpret_cast<const Extension *>(link);
}

// The allocation that a command touches, or null for the application's own memory.
Object *allocation_of(const void *start, size_t size);

struct Traits {
  bool uses_doubles, may_wait;
};
// If its groups may wait for each other, makes the module take its group's index from the offset.
Traits examine(std::vector<uint32_t> &spirv);

using Shape = std::array<size_t, 3>;
void run_together(cl_command_queue, cl_kernel, Shape grid, Shape group);
void run_in_order(cl_kernel, Shape grid, Shape group, size_t resident);

// Checks a launch and captures its arguments. The result runs it on an OpenCL queue.
using Work = std::function<void(cl_command_queue)>;
ze_result_t prepare_launch(ze_kernel_handle_t, const ze_group_count_t &, bool cooperative, Work &);
