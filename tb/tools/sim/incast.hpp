// Many adapters write to one, through their transports, beside a flow that only shares a link with
// them. It runs three times: that bystander alone, then all without congestion control, then with.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cmodel/runtime/subnet/subnet.hpp"
#include "lemni/fabric/dcqcn.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::sim {

/// What every switch and adapter is given, in the terms of ibccconfig.
struct TableControl {
  int threshold = 12;
  int packet_size = 2;
  int marking_rate = 0;
  int ccti_timer = 16;
  int ccti_increase = 1;
  int ccti_min = 0;
  int ccti_limit = 255;
  /// Entry n of the table is a delay of n times this many packets.
  double delay_step = 0.25;
};

struct RoceControl {
  fabric::EthernetOptions switches;
  transport::CongestionSettings adapters = fabric::dcqcn_settings(100e9);
};

struct Incast {
  std::string topology;
  std::string routing = "minhop";
  std::vector<std::string> rtl;
  std::uint64_t seed = 1;  ///< Of the instants at which the senders start.

  std::string receiver;
  std::vector<std::string> senders;
  std::vector<std::string> bystander;  ///< From and to.
  double bystander_load = 1;           ///< The share of its link that it offers.
  std::uint32_t mtu = 4096;
  std::uint64_t message = 65536;
  fabric::Time duration = 8000 * fabric::kMicrosecond;  ///< The first quarter is not measured.

  /// With control, the run fails if the bystander keeps less or a sender strays more.
  double least_kept = 0, most_spread = 1e9;
  TableControl table;
  std::optional<RoceControl> roce;  ///< Makes the fabric an Ethernet.
};

/// Empty unless the name is that of a scenario file with `workload = "incast"`.
std::optional<Incast> load_incast(const std::string& name, const tb::Overrides& overrides = {});

/// Payload bits a second.
struct IncastRates {
  double bystander = 0;
  std::vector<double> senders;
  std::uint64_t cnps = 0;          ///< That the senders and the bystander heard, in the whole run.
  std::uint64_t pause_frames = 0;  ///< On Ethernet, while rates are measured.

  [[nodiscard]] double total() const;
  /// The farthest that a sender is from the mean, as a share of it.
  [[nodiscard]] double spread() const;
};

struct IncastReport {
  Incast incast;
  double bystander_alone = 0;
  IncastRates uncontrolled, controlled;
  std::vector<std::string> errors;  ///< Failed or unfinished writes.

  [[nodiscard]] std::vector<std::string> failures() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

using PathOf = std::function<host::Path(fabric::Endpoint from, fabric::Endpoint to)>;

/// On a subnet whose ports are active. `start_control` is called before the last of the three runs.
IncastReport run_incast(run::Subnet& subnet, const Incast& incast, const PathOf& path_of,
                        const std::function<void()>& start_control);

/// Builds the fabric, and brings it up. Throws InputError for a scenario that cannot run.
IncastReport simulate(const Incast& incast);

// incast_roce.cpp
RoceControl read_roce_control(tb::ScenarioTable& file);
IncastReport simulate_roce(const Incast& incast, const RoceControl& control);
std::uint64_t count_on_all_ports(const fabric::Fabric& fabric,
                                 std::uint64_t fabric::EthernetCounters::*counter);

}  // namespace lemni::sim
