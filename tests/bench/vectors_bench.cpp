// Writing vector files, by the bytes written.
#include <benchmark/benchmark.h>

#include "cmodel/os/system.hpp"
#include "tb/tools/vectors/vector_set.hpp"

namespace lemni::vectors {
namespace {

void write_set(benchmark::State& state, const char* block) {
  const os::ScratchFolder folder;
  for (auto _ : state) write_vectors({.block = block, .replace = true}, folder.path());
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    bytes += file.file_size();
  state.SetBytesProcessed(state.iterations() * bytes);
}

BENCHMARK_CAPTURE(write_set, small, "ib_64b66b_encoder")
    ->Name("vectors of ib_64b66b_encoder/lemni");
BENCHMARK_CAPTURE(write_set, large, "ib_port")->Name("vectors of ib_port/lemni");

}  // namespace
}  // namespace lemni::vectors
