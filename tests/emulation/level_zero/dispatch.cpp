// Runs a kernel's groups.
//
// A GPU starts groups in rising order, and keeps many at work. OpenCL on a CPU does neither, so
// groups that wait for each other would hang. Those are started from here, one launch for each.
#include <dlfcn.h>

#include <future>
#include <list>
#include <thread>

#include "driver.h"

namespace {

using namespace std::chrono_literals;

constexpr uint32_t HEADER_WORDS = 5, VOLATILE = 1;
enum { OP_CAPABILITY = 17, OP_LOAD = 61, OP_DECORATE = 71, OP_ATOMIC_LOAD = 227 };
enum { FLOAT64 = 10, BUILT_IN = 11, WORKGROUP_ID = 26, GLOBAL_OFFSET = 33 };

// Holds the runtime's pool to two threads, and one for each group that may be waiting. Idle ones
// would spin. This is TBB's `global_control`, for which its wheel has no header.
void add_threads(int count) {
  struct Control {
    size_t threads_with_caller, reserved, parameter;
  };
  static void *tbb = dlopen("libtbb.so.12", RTLD_NOW);
  static auto create =
      (void (*)(Control *))dlsym(tbb, "_ZN3tbb6detail2r16createERNS0_2d114global_controlE");
  static auto destroy =
      (void (*)(Control *))dlsym(tbb, "_ZN3tbb6detail2r17destroyERNS0_2d114global_controlE");
  static std::mutex lock;
  static Control *current;
  std::lock_guard held(lock);
  Control *before = current;
  create(current = new Control{(before ? before->threads_with_caller : 3) + count});
  if (before) destroy(before);
  delete before;
}

void run(cl_command_queue queue, cl_kernel kernel, Shape offset, Shape threads, Shape group) {
  static std::once_flag limited;
  std::call_once(limited, add_threads, 0);
  cl_event event;
  require(
      !clEnqueueNDRangeKernel(queue, kernel, 3, &offset[0], &threads[0], &group[0], 0, 0, &event),
      "OpenCL refuses a launch");
  // In clFinish this thread would help the pool, and might take up a group that never ends.
  auto ended = new std::promise<cl_int>;
  auto status = ended->get_future();
  auto tell = [](cl_event, cl_int status, void *ended) {
    std::unique_ptr<std::promise<cl_int>>((std::promise<cl_int> *)ended)->set_value(status);
  };
  clSetEventCallback(event, CL_COMPLETE, tell, ended);
  clFlush(queue);
  if (status.get() != CL_COMPLETE) lost = true;
  clReleaseEvent(event);
}

void run_one_group(cl_kernel kernel, Shape index, Shape group) {
  auto queue = clCreateCommandQueueWithProperties(processor.context, processor.device, 0, nullptr);
  add_threads(1);
  run(queue, kernel, index, group, group);
  add_threads(-1);
  clReleaseCommandQueue(queue);
}

}  // namespace

Traits examine(std::vector<uint32_t> &spirv) {
  Traits traits{};
  uint32_t *group_index = nullptr;
  for (size_t start = HEADER_WORDS; start < spirv.size(); start += spirv[start] >> 16) {
    uint32_t *words = &spirv[start], operation = words[0] & 0xFFFF, length = words[0] >> 16;
    traits.uses_doubles |= operation == OP_CAPABILITY && words[1] == FLOAT64;
    traits.may_wait |= operation == OP_ATOMIC_LOAD;
    traits.may_wait |= operation == OP_LOAD && length > 4 && words[4] & VOLATILE;
    if (operation == OP_DECORATE && words[2] == BUILT_IN && words[3] == WORKGROUP_ID)
      group_index = &words[3];
  }
  if (traits.may_wait && group_index) *group_index = GLOBAL_OFFSET;
  return traits;
}

void run_together(cl_command_queue queue, cl_kernel kernel, Shape grid, Shape group) {
  Shape threads = {grid[0] * group[0], grid[1] * group[1], grid[2] * group[2]};
  run(queue, kernel, {}, threads, group);
}

// The next group starts when the last has ended, or when none has for a while. That while grows
// with their number, since those that spin take the cores from the one that they wait for.
void run_in_order(cl_kernel kernel, Shape grid, Shape group, size_t resident) {
  size_t groups = grid[0] * grid[1] * grid[2];
  auto patience = groups <= resident ? 1ms : 20ms;  // A grid that fits may need all its groups.
  std::list<std::future<void>> running;
  auto ended = [](auto &each) { return each.wait_for(0s) == std::future_status::ready; };
  for (size_t next = 0; next < groups; next++) {
    while (running.remove_if(ended), running.size() >= resident) std::this_thread::sleep_for(1ms);
    Shape index = {next % grid[0], next / grid[0] % grid[1], next / grid[0] / grid[1]};
    running.push_back(std::async(std::launch::async, run_one_group, kernel, index, group));
    while (running.back().wait_for(patience * running.size()) == std::future_status::timeout &&
           running.remove_if(ended) && !running.empty()) {
    }
  }
}
