#include "lemni/link/twin/link_rx_twin.hpp"

#include <bit>
#include <string>

#include "lemni/link/packet.hpp"

namespace lemni::link {

LinkRxTwin::LinkRxTwin(const RxShape& shape)
    : out{.streams = ReceiveStreams(shape.bytes)},
      shape_(shape),
      deframer_(shape.bytes),
      checks_(shape.bytes),
      buffers_(shape.vls, VlBufferTwin(shape.words)),
      flow_(shape.bytes, shape.vls),
      watchdog_(shape.watchdog_words) {
  buffers_.emplace_back(shape.vl15_words);
}

// The last stage goes first, so that each takes what the one before it held before the edge.
void LinkRxTwin::clock() {
  clock_accounts();
  clock_buffers();
  clock_checks();
}

void LinkRxTwin::clock_accounts() {
  watchdog_.in = {in.rst || !receives_data(in.state), in.word.valid, in.operational,
                  flow_.out.heard};
  watchdog_.clock();
  out.watchdog = watchdog_.out.expired;

  flow_.in.rst = in.rst;
  flow_.in.state = in.state;
  flow_.in.flow = flow_check_.out.good;
  if (flow_.in.flow != 0) flow_.in.fields = flow_check_.out.fields;
  flow_.in.pkt_len = events_.in.pkt_len;
  for (int vl = 0; vl < shape_.vls; ++vl) {
    flow_.in.stored[vl] = buffers_[vl].out.stored;
    flow_.in.free_words[vl] = buffers_[vl].out.free;
  }
  flow_.clock();
  out.fccl = flow_.out.fccl;
  out.limit = flow_.out.limit;
  out.peer_init = flow_.out.peer_init;
  out.peer_normal = flow_.out.peer_normal;

  events_.in.rst = in.rst;
  events_.in.bad_flow = flow_check_.out.bad;
  events_.clock();
  out.events = events_.out;
}

void LinkRxTwin::clock_buffers() {
  const RxChecksTwin::Outputs& checked = checks_.out;
  std::array<SlotMask, 16> slots_of_vl{};
  for (SlotMask rest = checked.word.keep; rest != 0; rest &= rest - 1) {
    slots_of_vl[checked.vl[std::countr_zero(rest)]] |= lowest(rest);
  }
  events_.in = {
      .verdicts = checked.verdict, .pkt_len = checked.pkt_len, .multicast = checked.multicast};
  if (!in.rst) {
    events_.in.judged = checked.word.last;
    events_.in.stray = checked.word.stray;
  }

  out.data_packet = false;
  for (int stream = 0; stream <= shape_.vls; ++stream) {
    VlBufferTwin& buffer = buffers_[stream];
    const bool management = stream == shape_.vls;
    const SlotMask keep = slots_of_vl[management ? 15 : stream];
    if (keep != 0) buffer.in.word = checked.word;
    buffer.in.word.keep = keep;
    buffer.in.rst = in.rst;
    buffer.in.bad = checked.bad;
    buffer.in.ready = has(in.ready, stream);
    buffer.clock();
    out.streams.set(stream, buffer.out.word);
    if (!management && buffer.out.stored != 0) out.data_packet = true;
    for (SlotMask rest = buffer.out.overrun; rest != 0; rest &= rest - 1) {
      events_.in.verdicts[std::countr_zero(rest)] =
          management ? Verdict::vl15_dropped : Verdict::overrun;
    }
  }

  flow_check_.in.rst = in.rst;
  flow_check_.in.flow = checked.word.flow;
  if (checked.word.flow != 0) flow_check_.in.packets = checked.word.data;
  flow_check_.clock();
}

void LinkRxTwin::clock_checks() {
  const unsigned data_vls = receives_data(in.state) ? in.operational : 0;
  checks_.in.rst = in.rst;
  checks_.in.rules = {in.lid, in.lmc, in.any_dlid,
                      static_cast<std::uint16_t>(max_pkt_len(mtu_bytes(in.mtu, shape_.mtu))),
                      static_cast<std::uint16_t>(data_vls | 1 << kManagementVl.value)};
  checks_.in.word = deframer_.out.word;
  checks_.clock();

  deframer_.in = {in.rst, in.state != PortState::down, in.word};
  deframer_.clock();
}

void LinkRxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("state_i", in.state);
  pins.input("lid_i", in.lid.value);
  pins.input("lmc_i", in.lmc);
  pins.input("any_dlid_i", in.any_dlid);
  pins.input("mtu_i", in.mtu);
  pins.input("operational_i", in.operational);
  pins.input("valid_i", in.word.valid);
  pins.input("kinds_i", in.word.kinds, {.element_bits = phy::kKindBits});
  pins.input("data_i", in.word.data);
  pins.input("tready_i", in.ready);
  out.streams.pins(pins);
  pins.output("fccl_o", out.fccl, {.element_bits = 12});
  pins.output("limit_o", out.limit, {.element_bits = 12});
  pins.output("peer_init_o", out.peer_init);
  pins.output("peer_normal_o", out.peer_normal);
  pins.output("data_packet_o", out.data_packet);
  pins.output("watchdog_o", out.watchdog);
  out.events.pins(pins);

  pins.block("u_deframer", deframer_);
  pins.block("u_checks", checks_);
  for (std::size_t stream = 0; stream < buffers_.size(); ++stream) {
    pins.block("g_vl[" + std::to_string(stream) + "].u_buffer", buffers_[stream]);
  }
  pins.block("u_flow_check", flow_check_);
  pins.block("u_flow", flow_);
  pins.block("u_watchdog", watchdog_);
  pins.block("u_events", events_);
}

}  // namespace lemni::link
