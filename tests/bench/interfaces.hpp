// The same work through C++ and through each binding. A row's peer is the C++.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace lemni::bench {

using Timed = std::function<void(benchmark::State&)>;

/// The RDMA WRITEs that are posted at a time.
inline constexpr int kWritesAtOnce = 16;

inline void compare(const std::string& work, double bytes, const Timed& binding, const Timed& cpp) {
  for (const auto& [who, timed] : {std::pair{"/lemni", binding}, {"/C++", cpp}}) {
    benchmark::RegisterBenchmark((work + who).c_str(), [=, timed = timed](benchmark::State& state) {
      timed(state);
      state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations() * bytes));
    });
  }
}

/// One batch of WRITEs between two adapters in each iteration, on memory that is a plain array or
/// the model's sparse one.
void cpp_writes(benchmark::State& state, int size, bool plain_memory);
/// One cycle of an RS(544,514) encoder's twin in each iteration.
void cpp_cycles(benchmark::State& state, int symbols);

}  // namespace lemni::bench
