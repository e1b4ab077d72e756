#include <fmt/core.h>

#include <bit>

#include "lemni/common/error.hpp"
#include "tb/bench/rdma/scenario.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::rdma {
namespace {

constexpr int kScenarioVersion = 1;

template <class Number>
void read_integer(tb::ScenarioTable& file, std::string_view key, Number& into, std::int64_t least,
                  std::int64_t most) {
  into = static_cast<Number>(file.integer(key, least, most).value_or(into));
}

void read_power_of_two(tb::ScenarioTable& file, std::string_view key, std::uint32_t& into,
                       std::int64_t least, std::int64_t most) {
  read_integer(file, key, into, least, most);
  if (into != 0 && !std::has_single_bit(into)) file.fail(key, "must be a power of two");
}

std::vector<host::SendOpcode> read_operations(tb::ScenarioTable& file) {
  using enum host::SendOpcode;
  constexpr std::string_view kNames[] = {"send",         "send_immediate",  "send_invalidate",
                                         "write",        "write_immediate", "read",
                                         "compare_swap", "fetch_add"};
  constexpr host::SendOpcode kOpcodes[] = {
      send, send_immediate, send_invalidate, write, write_immediate, read, compare_swap, fetch_add};
  std::vector<host::SendOpcode> operations;
  for (const int place : file.choices("operations", kNames)) operations.push_back(kOpcodes[place]);
  return operations;
}

WorkloadSpec read_work(tb::ScenarioTable& file) {
  WorkloadSpec work{.rc = 0, .uc = 0, .ud = 0, .xrc = 0, .loopback = 0};
  read_integer(file, "seed", work.seed, 0, INT64_MAX);
  read_integer(file, "messages", work.messages, 0, INT64_MAX);
  read_integer(file, "rc", work.rc, 0, 16'382);
  read_integer(file, "uc", work.uc, 0, 1024);
  read_integer(file, "ud", work.ud, 0, 1024);
  read_integer(file, "xrc", work.xrc, 0, 16'382);
  read_integer(file, "loopback", work.loopback, 0, 1024);
  read_integer(file, "dc", work.dc, 0, 64);
  read_integer(file, "rd", work.rd, 0, 64);
  read_power_of_two(file, "pool", work.pool, 1, transport::kLargestPool);
  work.operations = read_operations(file);
  read_integer(file, "max_bytes", work.max_bytes, 0, 1 << 20);
  read_integer(file, "min_bytes", work.min_bytes, 0, work.max_bytes);
  read_power_of_two(file, "mtu", work.mtu, 256, 4096);
  read_integer(file, "outstanding", work.outstanding, 1, 1024);
  if (std::uint64_t{work.max_bytes} * (work.outstanding + work.uc + work.ud) > 1 << 26) {
    file.fail("max_bytes", "times outstanding, uc and ud together, it must not pass 64 MB");
  }
  read_integer(file, "sges", work.sges, 1, 29);
  read_integer(file, "timeout", work.timeout, 1, 20);
  work.both_ways = file.flag("both_ways").value_or(work.both_ways);
  work.late_receives = file.number("late_receives", 0, 1).value_or(work.late_receives);
  return work;
}

EthernetOptions read_ethernet(tb::ScenarioTable& file) {
  EthernetOptions ethernet;
  const std::int64_t version = file.integer("ip", 4, 6).value_or(4);
  if (version == 5) file.fail("ip", "must be 4 or 6");
  ethernet.ipv6 = version == 6;
  if (const auto id = file.integer("vlan", 0, 4094)) ethernet.vlan = *id;
  ethernet.pfc = file.flag("pfc").value_or(ethernet.pfc);
  ethernet.dcqcn = file.flag("dcqcn").value_or(false);
  ethernet.marks = file.number("marks", 0, 1).value_or(0);
  ethernet.damage = file.number("damage", 0, 0.5).value_or(0);
  return ethernet;
}

}  // namespace

Scenario load_scenario(const std::string& path, const tb::Overrides& overrides) {
  tb::ScenarioTable file = tb::ScenarioTable::load(path, kScenarioVersion, overrides);
  Scenario scenario{static_cast<Medium>(file.choice("medium", kMediumNames).value_or(0)),
                    read_work(file)};

  read_integer(file, "adapters", scenario.sides, 2, 64);
  if (scenario.sides != 2 && scenario.medium != Medium::wire && scenario.medium != Medium::model) {
    file.fail("adapters", "more than two need medium = \"wire\" or \"model\"");
  }
  std::uint32_t queue_pairs = scenario.adapters.capacity.queue_pairs;
  read_power_of_two(file, "queue_pairs", queue_pairs, 16, 16'384);
  if (scenario.work.contexts(scenario.sides) > queue_pairs) {
    file.fail("queue_pairs", fmt::format("the connections need {}, with QP0 and QP1, and it is {}",
                                         scenario.work.contexts(scenario.sides), queue_pairs));
  }
  scenario.adapters.capacity = {.queue_pairs = queue_pairs};
  read_integer(file, "tick_cycles", scenario.adapters.tick_cycles, 128, 4096);
  read_integer(file, "memory_latency", scenario.adapters.memory.latency, 1, 1000);
  scenario.adapters.memory.stalls = file.number("memory_stalls", 0, 0.9).value_or(0);

  const auto chance = [&](std::string_view key, bool on_cable) {
    const double value = file.number(key, 0, 0.5).value_or(0);
    if (value > 0 && on_cable != (scenario.medium == Medium::cable)) {
      file.fail(key, on_cable ? "needs medium = \"cable\""
                              : "needs medium = \"wire\", \"model\" or \"ethernet\"");
    }
    return value;
  };
  scenario.faults = {chance("loss", false), chance("repeat", false), chance("reorder", false)};
  scenario.ber = chance("ber", true);
  if (scenario.medium == Medium::ethernet) scenario.ethernet = read_ethernet(file);
  file.finish();
  if (scenario.work.contexts() == 2) {
    file.fail("rc", "there is no connection: give one of rc, uc, ud, xrc, dc, rd and loopback");
  }
  return scenario;
}

}  // namespace lemni::rdma
