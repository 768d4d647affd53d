// Immediate command lists and events. Each list has a thread, which runs its commands in order.
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>

#include "driver.h"

struct _ze_event_pool_handle_t : Object {
  bool host_visible;
  std::vector<bool> taken;
};

struct _ze_event_handle_t : Object {
  bool host_visible, signalled, promised;
};

struct Command {
  Work work;
  std::vector<Object *> used;
  std::vector<ze_event_handle_t> awaited;
  ze_event_handle_t signal;
};

struct _ze_command_list_handle_t : Object {
  bool computes;
  std::deque<Command> commands;
  std::condition_variable appended;
};

namespace {

using List = ze_command_list_handle_t;
using Event = ze_event_handle_t;

std::mutex lock;  // Over all lists and events.
auto &progress = *new std::condition_variable;

void serve(List list) {
  auto queue = clCreateCommandQueueWithProperties(processor.context, processor.device, 0, nullptr);
  for (std::unique_lock held(lock);; progress.notify_all()) {
    list->appended.wait(held, [&] { return !list->commands.empty(); });
    Command &command = list->commands.front();
    for (Event event : command.awaited) progress.wait(held, [&] { return event->signalled; });
    held.unlock();
    if (command.work) command.work(queue);
    held.lock();
    for (Object *object : command.used) object->users--;
    if (command.signal && !lost) command.signal->signalled = true;
    if (quirk("slow")) {  // The list falls behind the host, and behind its own events.
      progress.notify_all();
      list->appended.wait_for(held, std::chrono::milliseconds(1), [] { return false; });
    }
    list->commands.pop_front();
  }
}

ze_result_t append(List list, Event signal, uint32_t waits, Event *awaited, Work work = nullptr,
                   std::vector<Object *> used = {}) {
  Alone alone(list);
  if (lost) return ZE_RESULT_ERROR_DEVICE_LOST;
  std::lock_guard held(lock);
  if (signal) {
    require(!signal->promised && !signal->signalled, "an event was signalled again with no reset");
    signal->promised = true;
  }
  used.push_back(signal);
  used.insert(used.end(), awaited, awaited + waits);
  std::erase(used, nullptr);
  for (Object *object : used) live(object)->users++;
  list->commands.push_back({work, used, {awaited, awaited + waits}, signal});
  list->appended.notify_one();
  return OK;
}

template <class Condition>
ze_result_t wait_until(uint64_t nanoseconds, Condition holds) {
  std::unique_lock held(lock);
  auto ended = [&] { return lost || holds(); };
  if (nanoseconds == UINT64_MAX)
    progress.wait(held, ended);
  else if (nanoseconds)
    progress.wait_for(held, std::chrono::nanoseconds(nanoseconds), ended);
  return lost ? ZE_RESULT_ERROR_DEVICE_LOST : holds() ? OK : ZE_RESULT_NOT_READY;
}

ze_result_t CreateImmediate(ze_context_handle_t, ze_device_handle_t,
                            const ze_command_queue_desc_t *wish, List *list) {
  require(wish->ordinal <= COMPUTE_ORDINAL && wish->index == 0, "there is no such queue");
  require(wish->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER, "the list's commands may run in any order");
  require(wish->mode == ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, "the list would block its caller");
  *list = new _ze_command_list_handle_t{{}, wish->ordinal == COMPUTE_ORDINAL};
  std::thread(serve, *list).detach();
  return OK;
}

ze_result_t HostSynchronize(List list, uint64_t nanoseconds) {
  Alone alone(list);
  return wait_until(nanoseconds, [&] { return list->commands.empty(); });
}

ze_result_t AppendBarrier(List list, Event signal, uint32_t waits, Event *awaited) {
  return append(list, signal, waits, awaited);
}

ze_result_t AppendWriteGlobalTimestamp(List list, uint64_t *target, Event signal, uint32_t waits,
                                       Event *awaited) {
  auto write = [=](auto) {
    // The counter wraps 10 ms after it is first read.
    static auto origin = std::chrono::steady_clock::now();
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - origin;
    *target = int64_t((seconds.count() - 0.01) * TICKS_PER_SECOND) & ((1ull << TIMESTAMP_BITS) - 1);
  };
  return append(list, signal, waits, awaited, write, {allocation_of(target, 8)});
}

ze_result_t AppendMemoryCopy(List list, void *target, const void *source, size_t size, Event signal,
                             uint32_t waits, Event *awaited) {
  return append(list, signal, waits, awaited, [=](auto) { memmove(target, source, size); },
                {allocation_of(target, size), allocation_of(source, size)});
}

ze_result_t AppendMemoryCopyRegion(List list, void *target, const ze_copy_region_t *region,
                                   uint32_t target_pitch, uint32_t, const void *source,
                                   const ze_copy_region_t *source_region, uint32_t source_pitch,
                                   uint32_t, Event signal, uint32_t waits, Event *awaited) {
  if (memcmp(region, source_region, sizeof *region) || region->depth || region->originX ||
      region->originY)
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  size_t width = region->width, height = region->height;
  auto span = [=](size_t pitch) { return (height - 1) * pitch + width; };
  require(span(std::max(target_pitch, source_pitch)) <= UINT32_MAX, "a region is over 4 GB");
  auto copy = [=](auto) {
    for (size_t y = 0; y < height; y++)
      memmove((char *)target + y * target_pitch, (char *)source + y * source_pitch, width);
  };
  return append(
      list, signal, waits, awaited, copy,
      {allocation_of(target, span(target_pitch)), allocation_of(source, span(source_pitch))});
}

ze_result_t AppendMemoryFill(List list, void *target, const void *pattern, size_t pattern_bytes,
                             size_t size, Event signal, uint32_t waits, Event *awaited) {
  Object *allocation = allocation_of(target, size);
  if (!allocation || pattern_bytes > 4 || size % pattern_bytes)
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  auto fill = [=, bytes = std::string((const char *)pattern, pattern_bytes)](auto) {
    memcpy(target, bytes.data(), pattern_bytes);
    for (size_t done = pattern_bytes; done < size; done *= 2)
      memcpy((char *)target + done, target, std::min(done, size - done));
  };
  return append(list, signal, waits, awaited, fill, {allocation});
}

template <bool cooperative>
ze_result_t AppendLaunch(List list, ze_kernel_handle_t kernel, const ze_group_count_t *groups,
                         Event signal, uint32_t waits, Event *awaited) {
  require(list->computes, "that queue runs no kernels");
  Work work;
  if (ze_result_t error = prepare_launch(kernel, *groups, cooperative, work)) return error;
  return append(list, signal, waits, awaited, work, {reinterpret_cast<Object *>(kernel)});
}

ze_result_t EventPoolCreate(ze_context_handle_t, const ze_event_pool_desc_t *wish, uint32_t,
                            ze_device_handle_t *, ze_event_pool_handle_t *pool) {
  note("event pool");
  bool host_visible = wish->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
  *pool = new _ze_event_pool_handle_t{{}, host_visible, std::vector<bool>(wish->count)};
  return OK;
}

ze_result_t EventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *wish, Event *event) {
  std::lock_guard held(lock);
  require(wish->index < pool->taken.size() && !pool->taken[wish->index], "no such free event");
  pool->taken[wish->index] = true;
  *event =
      new _ze_event_handle_t{{}, pool->host_visible && wish->signal & ZE_EVENT_SCOPE_FLAG_HOST};
  return OK;
}

ze_result_t EventHostSynchronize(Event event, uint64_t nanoseconds) {
  require(event->host_visible, "the host waits for an event that it cannot see");
  event->users++;
  ze_result_t result = wait_until(nanoseconds, [&] { return event->signalled; });
  event->users--;
  return result;
}

ze_result_t EventHostSignal(Event event) {
  std::lock_guard held(lock);
  event->signalled = true;
  progress.notify_all();
  return OK;
}

ze_result_t EventHostReset(Event event) {
  std::lock_guard held(lock);
  require(!event->users, "an event was reset while a command or a thread uses it");
  event->signalled = event->promised = false;
  return OK;
}

}  // namespace

TABLE(CommandList, ze_command_list_dditable_t) {
  table->pfnCreateImmediate = CreateImmediate;
  table->pfnHostSynchronize = HostSynchronize;
  table->pfnAppendBarrier = AppendBarrier;
  table->pfnAppendWriteGlobalTimestamp = AppendWriteGlobalTimestamp;
  table->pfnAppendMemoryCopy = AppendMemoryCopy;
  table->pfnAppendMemoryCopyRegion = AppendMemoryCopyRegion;
  table->pfnAppendMemoryFill = AppendMemoryFill;
  table->pfnAppendLaunchKernel = AppendLaunch<false>;
  table->pfnAppendLaunchCooperativeKernel = AppendLaunch<true>;
  return OK;
}

TABLE(EventPool, ze_event_pool_dditable_t) {
  table->pfnCreate = EventPoolCreate;
  return OK;
}

TABLE(Event, ze_event_dditable_t) {
  table->pfnCreate = EventCreate;
  table->pfnHostSynchronize = EventHostSynchronize;
  table->pfnHostSignal = EventHostSignal;
  table->pfnHostReset = EventHostReset;
  return OK;
}
