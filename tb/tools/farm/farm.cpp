#include "tb/tools/farm/farm.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"

namespace lemni::tb {
namespace {

// The first character of a message says what the rest is.
constexpr char kTask = 'T', kStop = 'S', kResult = 'R', kError = 'E';

std::unique_ptr<Ranks> join_ranks() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr && std::getenv("PMIX_RANK") == nullptr) {
    return nullptr;
  }
  // Open MPI's own plug-ins look for its symbols in the global scope.
  void* library =
      dlopen((os::program_folder() / "liblemni_mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) {
    throw InputError(std::string("under mpirun, Lemni must be built with Open MPI: ") + dlerror());
  }
  return std::unique_ptr<Ranks>(reinterpret_cast<RanksFactory*>(dlsym(library, "make_ranks"))());
}

Ranks::Message next_message(Ranks& ranks) {
  for (;;) {
    if (auto message = ranks.receive()) return std::move(*message);
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

std::string reply_to(const std::string& task, const Farm::Work& work) {
  try {
    return kResult + work(task);
  } catch (const std::exception& error) {
    return kError + std::string(error.what());
  }
}

/// The tasks of one run, for any thread.
class Dealer {
 public:
  struct Task {
    std::size_t index;
    std::string text;
  };

  Dealer(std::size_t count, const Farm::TaskOf& task_of, const Farm::TakeResult& take_result)
      : count_(count), task_of_(task_of), take_result_(take_result) {}

  std::optional<Task> next() {
    std::optional<Task> task;
    guarded([&] {
      if (!failure_ && dealt_ < count_) task = {dealt_, task_of_(dealt_)};
      if (task) ++dealt_;
    });
    return task;
  }

  void finish(std::size_t index, const std::string& reply) {
    guarded([&] {
      if (reply.front() == kError) throw InputError(reply.substr(1));
      take_result_(index, reply.substr(1));
    });
  }

  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void guarded(const std::function<void()>& action) {
    const std::lock_guard lock(mutex_);
    try {
      action();
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
    }
  }

  std::size_t count_;
  const Farm::TaskOf& task_of_;
  const Farm::TakeResult& take_result_;
  std::mutex mutex_;
  std::size_t dealt_ = 0;
  std::exception_ptr failure_;
};

void deal_to_ranks(Dealer& dealer, Ranks& ranks) {
  std::map<int, std::size_t> busy;  // the task of each rank
  const auto feed = [&](int rank) {
    const auto task = dealer.next();
    if (!task) return;
    ranks.send(rank, kTask + task->text);
    busy[rank] = task->index;
  };
  for (int rank = 1; rank < ranks.size(); ++rank) feed(rank);
  while (!busy.empty()) {
    const Ranks::Message reply = next_message(ranks);
    dealer.finish(busy.extract(reply.from).mapped(), reply.text);
    feed(reply.from);
  }
}

}  // namespace

Farm::Farm(Work work, int threads)
    : work_(std::move(work)), ranks_(join_ranks()), threads_(ranks_ ? 1 : threads) {}

Farm::~Farm() {
  if (!ranks_ || !leads()) return;
  for (int rank = 1; rank < ranks_->size(); ++rank) ranks_->send(rank, {kStop});
}

void Farm::serve() {
  for (std::string order; (order = next_message(*ranks_).text).front() != kStop;) {
    ranks_->send(0, reply_to(order.substr(1), work_));
  }
}

void Farm::run(std::size_t count, const TaskOf& task_of, const TakeResult& take_result) {
  Dealer dealer(count, task_of, take_result);
  {
    std::vector<std::jthread> threads(std::min<std::size_t>(threads_, count));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        while (const auto task = dealer.next()) {
          dealer.finish(task->index, reply_to(task->text, work_));
        }
      });
    }
    if (ranks_) deal_to_ranks(dealer, *ranks_);
  }
  dealer.throw_any_failure();
}

}  // namespace lemni::tb
