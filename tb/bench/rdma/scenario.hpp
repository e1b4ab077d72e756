// An RDMA scenario: a workload between adapters, and what lies between them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tb/bench/rdma/adapter_bench.hpp"
#include "tb/bench/rdma/ethernet_end.hpp"
#include "tb/bench/rdma/faulty_wire.hpp"
#include "tb/bench/rdma/workload.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::rdma {

enum class Medium : std::uint8_t {
  cable,     ///< Two ib_hcas, with their links and physical layers.
  wire,      ///< Two ib_transports, and whole packets.
  model,     ///< Two models, and whole packets.
  ethernet,  ///< Two ib_roce_nics, and whole frames.
};
inline constexpr std::string_view kMediumNames[] = {"cable", "wire", "model", "ethernet"};

struct Scenario {
  Medium medium = Medium::cable;
  WorkloadSpec work;
  RtlOptions adapters;
  WireFaults faults;  ///< Not on a cable.
  double ber = 0;     ///< Only on a cable.
  std::string pcap;
  int sides = 2;  ///< More only on a wire, or in the model.
  EthernetOptions ethernet = {};
};

/// Throws InputError, which names the file, the line and the cause.
Scenario load_scenario(const std::string& path, const tb::Overrides& overrides = {});

struct ScenarioReport {
  Medium medium{};
  std::uint64_t seed = 0, messages = 0;
  WorkloadResult work;
  std::uint64_t packets = 0;
  std::uint64_t cycles = 0, events = 0;  ///< Of RTL; the events of both sides.
  std::vector<std::string> failures;
  int sides = 2;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

/// Three judges watch: the workload's oracle, the protocol checker and, on RTL, the model.
ScenarioReport run_scenario(const Scenario& scenario);

}  // namespace lemni::rdma
