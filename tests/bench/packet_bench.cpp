// Parsing a packet and checking both its CRCs, beside one ISA-L CRC-32 over the same bytes.
#include <benchmark/benchmark.h>
#include <isa-l/crc.h>

#include <numeric>
#include <vector>

#include "lemni/link/crc.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::link {
namespace {

// An RDMA WRITE with `bytes` bytes before its VCRC.
std::vector<std::uint8_t> write_packet(std::size_t bytes) {
  Headers headers;
  headers.bth.opcode = make_opcode(Service::rc, Operation::write_only);
  std::vector<std::uint8_t> payload(bytes - wire_bytes(headers_of(headers)) - kIcrcBytes);
  std::iota(payload.begin(), payload.end(), 0);
  return build(headers, payload);
}

template <std::size_t Bytes>
void parse_and_check(benchmark::State& state) {
  const auto bytes = write_packet(Bytes);
  if (!check_crcs(bytes).ok()) state.SkipWithError("the packet fails its own check");
  Packet packet;
  for (auto _ : state) {
    parse(bytes, packet);
    benchmark::DoNotOptimize(&packet);
    benchmark::DoNotOptimize(check_crcs(bytes).ok());
  }
  state.SetBytesProcessed(state.iterations() * bytes.size());
}

// ISA-L leaves out the VCRC's two bytes, so that it works on the round size it likes best.
template <std::size_t Bytes>
void isal_crc32(benchmark::State& state) {
  const auto bytes = write_packet(Bytes);
  for (auto _ : state) benchmark::DoNotOptimize(crc32_gzip_refl(0, bytes.data(), Bytes));
  state.SetBytesProcessed(state.iterations() * bytes.size());
}

BENCHMARK(parse_and_check<64>)->Name("parse and check a 64-byte packet/lemni");
BENCHMARK(isal_crc32<64>)->Name("parse and check a 64-byte packet/isa-l");
BENCHMARK(parse_and_check<4096>)->Name("parse and check a 4096-byte packet/lemni");
BENCHMARK(isal_crc32<4096>)->Name("parse and check a 4096-byte packet/isa-l");

}  // namespace
}  // namespace lemni::link
