#include "tb/bench/link/parser_run.hpp"

#include <bit>

#include "lemni/link/twin/parser_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::cosim {
void parse_in_rtl(const Replay& replay, Report& report) {
  const int bytes = report.shape.phy.bytes;
  report.replay = {.skipped = replay.skipped, .bad_crcs = replay.bad_crcs};
  PacketSource source(bytes, Packing::dense);
  for (const auto& direction : replay.packets) {
    for (const PacketBytes& packet : direction) source.push(packet);
  }
  link::ParserTwin twin(bytes);
  tb::Lockstep bench({"ib_parser", {{"BYTES", bytes}}}, twin, report.seed);
  bench.reset();
  try {
    bool open = false;
    for (int idle = 0; idle <= twin.latency() + 1; idle += source.idle() ? 1 : 0) {
      twin.in.word = to_slots(source.beat(), bytes / 8, open);
      source.pop();
      report.replay->parsed += std::popcount(twin.out.parsed);
      bench.cycle();
    }
  } catch (const tb::Mismatch& mismatch) {
    report.mismatch = {mismatch.what(), mismatch.module, mismatch.cycle};
  }
}

}  // namespace lemni::cosim
