#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>
#include <utility>

#include "verbs_objects.hpp"

namespace lemni::preload {

Context::~Context() {
  if (work != nullptr) munmap(work, sizeof *work);
  if (bells != nullptr) munmap(bells, sizeof *bells);
}

void Context::open(WorkQueue& queue, std::uint32_t depth) {
  const Locked locked(mutex);
  queues.erase(queue.ticket);
  queues[queue.ticket = ++last_ticket] = &queue;
  queue.ids.resize(depth);
  queue.posted = queue.retired = 0;
  queue.vacant.resize(queue.sends ? 0 : depth);
  std::iota(queue.vacant.rbegin(), queue.vacant.rend(), 0);
}

void Context::expect_events(Handle handle, void* object) {
  const Locked locked(mutex);
  reported[handle] = {object};
}

int Context::destroy(Handle handle, Reported& events, std::initializer_list<WorkQueue*> closing) {
  if (const int error = channel.call(Destroy{{}, handle})) return error;
  const Locked locked(mutex);
  if (const auto found = reported.extract(handle)) events = found.mapped();
  for (const WorkQueue* queue : closing) queues.erase(queue->ticket);
  return 0;
}

Work* Context::next_work() {
  const std::uint32_t posted = work->posted.load(std::memory_order_relaxed);
  for (unsigned tries = 1;
       posted - work->taken.load(std::memory_order_acquire) == WorkRing::kEntries; ++tries) {
    if (tries % 4096 == 0 && !channel.wake()) return nullptr;
    sched_yield();
  }
  return &work->entries[posted % WorkRing::kEntries];
}

void Context::commit_work() {
  ++work->posted;
  bells->ring(device.bell);
  const std::uint64_t sleep = bells->sleep;
  if (sleep != 0 && std::exchange(woken_from, sleep) != sleep) channel.wake();
}

void await_acknowledgement(pthread_mutex_t& mutex, pthread_cond_t& changed,
                           const std::uint32_t& done, std::uint32_t wanted) {
  const Locked locked(mutex);
  while (done < wanted) pthread_cond_wait(&changed, &mutex);
}

void* map_shared(int descriptor, std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  return memory == MAP_FAILED ? nullptr : memory;
}

}  // namespace lemni::preload
