// 64B/66B with scrambling, between frame blocks and line bits, beside ISA-L's CRC-32.
#include <benchmark/benchmark.h>
#include <isa-l/crc.h>

#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/phy/line_code.hpp"

namespace lemni::phy {
namespace {

// Two frames of 4096 bytes, back to back.
struct Traffic {
  static constexpr std::size_t kFrameBlocks = 512;
  static constexpr std::size_t kBlocks = 2 * kFrameBlocks;
  static constexpr std::size_t kBytes = 8 * kBlocks;

  Traffic() {
    Random random(1);
    for (std::uint64_t& word : data) word = random.next();
    for (std::size_t start = 0; start < kBlocks; start += kFrameBlocks) {
      kinds[start] = Kind::start;
      kinds[start + kFrameBlocks - 1] = Kind::end8;
    }
    Scrambler sender;
    encode_line(kinds, data, sender, line);
  }

  std::vector<Kind> kinds = std::vector(kBlocks, Kind::data);
  std::vector<std::uint64_t> data = std::vector<std::uint64_t>(kBlocks);
  std::vector<std::uint64_t> line = std::vector<std::uint64_t>(kBlocks / kRunBlocks * kRunWords);
};

template <class Work>
void measure(benchmark::State& state, Work work) {
  Traffic traffic;
  for (auto _ : state) {
    work(traffic, Scrambler());
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * Traffic::kBytes);
}

void encode(benchmark::State& state) {
  measure(state,
          [](Traffic& t, Scrambler sender) { encode_line(t.kinds, t.data, sender, t.line); });
}

void decode(benchmark::State& state) {
  measure(state,
          [](Traffic& t, Scrambler receiver) { decode_line(t.line, receiver, t.kinds, t.data); });
}

void isal_crc32(benchmark::State& state) {
  measure(state, [](Traffic& t, Scrambler) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(t.data.data());
    benchmark::DoNotOptimize(crc32_gzip_refl(0, bytes, Traffic::kBytes));
  });
}

BENCHMARK(encode)->Name("64B/66B encode and scramble/lemni");
BENCHMARK(isal_crc32)->Name("64B/66B encode and scramble/isa-l");
BENCHMARK(decode)->Name("64B/66B descramble and decode/lemni");
BENCHMARK(isal_crc32)->Name("64B/66B descramble and decode/isa-l");

}  // namespace
}  // namespace lemni::phy
