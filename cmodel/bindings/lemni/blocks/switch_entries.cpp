#include "lemni/blocks/widths.hpp"
#include "lemni/switch/twin/router_twin.hpp"
#include "lemni/top/switch_twin.hpp"

namespace lemni::blocks {
namespace {

Instance crossbar(Values p) {
  constexpr int kAddressBits = 23;
  const switching::Build build{
      p["PORTS"], p["BYTES"],  p["VLS"],    p["MTU"],           p["QUEUE_WORDS"],    p["LIDS"],
      p["MLIDS"], p["GROUPS"], p["P_KEYS"], p["CYCLES_PER_MS"], p["CONGESTION"] != 0};
  const int ports = build.ports + 1;
  const int streams = ports * (build.vls + 1);
  return instance_of<top::SwitchTwin>(
      prefixed("rx_", beat_widths(streams * build.bytes)) |
          prefixed("tx_", beat_widths(ports * build.bytes)) |
          each_of({"rx_tvalid", "rx_tready", "rx_tlast", "tx_room", "tx_starved"}, streams) |
          each_of({"tx_tvalid", "tx_tready", "tx_tlast", "active"}, ports) |
          Widths{{"rx_tdest", 8 * streams}, {"tx_tid", 8 * ports}} |
          prefixed("reg_", axi_lite_widths(kAddressBits)),
      build);
}

Instance router(Values p) {
  const Widths beat = beat_widths(p["BYTES"]);
  return instance_of<switching::RouterTwin>(
      prefixed("rx_", beat) | prefixed("tx_", beat) |
          Widths{{"routes", switching::kRouteBits * p["ROUTES"]}, {"tx_tdest", 8}},
      p["BYTES"], p["ROUTES"]);
}

}  // namespace

std::vector<Entry> switch_entries() {
  const switching::Build usual;
  const ParameterRule bytes{"BYTES", usual.bytes, 8, 128, {8, 32, 64, 128}};
  return {{"ib_switch",
           {{"PORTS", usual.ports, 2, 63},
            bytes,
            {"VLS", usual.vls, 1, 15},
            {"MTU", usual.mtu, 256, 4096},
            {"QUEUE_WORDS", usual.queue_words, 8, 1 << 16},
            {"LIDS", usual.lids, 8, 0xc000},
            {"MLIDS", usual.mlids, 2, 0x3fff},
            {"GROUPS", usual.groups, 2, 256},
            {"P_KEYS", usual.p_keys, 2, 512},
            {"CYCLES_PER_MS", usual.cycles_per_ms, 1, 2'000'000},
            {"CONGESTION", 0, 0, 1}},
           crossbar},
          {"ib_router", {bytes, {"ROUTES", 8, 1, 64}}, router}};
}

}  // namespace lemni::blocks
