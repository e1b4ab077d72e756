// Spreads independent tasks over this machine's cores or, under mpirun, over the ranks. Tasks and
// results are text, so that they can travel.
//
//     Farm farm(work, job_count());
//     if (!farm.leads()) return farm.serve();
//     farm.run(count, task_of, take_result);
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "tb/tools/farm/ranks.hpp"

namespace lemni::tb {

class Farm {
 public:
  /// It may be called on several threads at once.
  using Work = std::function<std::string(const std::string& task)>;
  using TaskOf = std::function<std::string(std::size_t index)>;
  using TakeResult = std::function<void(std::size_t index, const std::string& result)>;

  /// Under mpirun each rank does one task at a time, whatever `threads` is.
  Farm(Work work, int threads);
  Farm(const Farm&) = delete;
  Farm& operator=(const Farm&) = delete;
  /// The leader's lets the other ranks go.
  ~Farm();

  [[nodiscard]] bool leads() const { return !ranks_ || ranks_->rank() == 0; }
  /// For the other ranks: works until the leader is done.
  void serve();

  /// For the leader. Results come in any order, and the two callbacks never run at the same time.
  /// After an exception, here or on another rank, no more tasks start; it is thrown once those
  /// under way have ended.
  void run(std::size_t count, const TaskOf& task_of, const TakeResult& take_result);

 private:
  Work work_;
  std::unique_ptr<Ranks> ranks_;
  int threads_;
};

}  // namespace lemni::tb
