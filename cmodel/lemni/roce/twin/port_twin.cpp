#include "lemni/roce/twin/port_twin.hpp"

#include <utility>

namespace lemni::roce {
namespace {

constexpr std::uint32_t bit_of(Counter counter) { return 1U << static_cast<int>(counter); }

}  // namespace

PortTwin::Token PortTwin::take_frame() {
  Meter& meter = state_.mac_meter;
  Token token{meter.take(in.mac_rx, in.mac_rx_bad)};
  if (!token.step.first && !token.step.last) return token;
  const Frame frame = parse(meter.frame());
  if (frame.carries != Carries::pause) token.store = frame.is_roce_v2() ? kRoce : kUser;
  if (!token.step.last) return token;

  const Config config = state_.registers.config();
  token.fate = token.step.bad ? Fate::bad_frame : judge(config, frame, meter.frame().size());
  token.order.stored_beats = meter.beats();
  if (token.fate == Fate::pause) token.pause = frame.pause;
  if (token.fate == Fate::other) token.order.leaves = meter.frame();
  if (token.fate == Fate::received) {
    to_transport(config, frame, state_.registers.lid_of(frame.source()), token.order.leaves);
  }
  return token;
}

std::uint32_t PortTwin::clock_receiver() {
  State& s = state_;
  Token storing = s.parsed.output();
  if (storing.step.first) {
    s.filling = storing.store && s.received[*storing.store].room ? storing.store : std::nullopt;
  }
  storing.store = storing.step.valid ? s.filling : std::nullopt;

  const Token judged = s.checked.output();
  for (const Stream stream : {kRoce, kUser}) {
    const bool orders = judged.step.last && judged.store == stream;
    s.received[stream].clock(storing.store == stream,
                             orders ? std::optional(judged.order) : std::nullopt,
                             stream == kRoce ? in.rx_ready : in.user_rx_ready);
  }
  s.checked.shift(storing);
  s.parsed.shift(take_frame());
  if (!judged.step.last) return 0;
  const bool overflowed = !judged.order.leaves.empty() && !judged.store;
  return bit_of(overflowed ? Counter::overflow : counter_of(judged.fate));
}

PortTwin::Token PortTwin::take_packet() {
  Meter& meter = state_.packet_meter;
  Token token{out.tx_ready ? meter.take(in.tx) : Meter::Step{}};
  if (!token.step.last) return token;
  const Bytes& packet = meter.frame();
  const bool sent =
      !token.step.bad &&
      to_frame(state_.registers.config(), packet,
               state_.registers.next_hop(link::decode<link::Lrh>(packet).dlid), token.order.leaves);
  token.fate = sent ? Fate::sent : Fate::unroutable;
  token.order.stored_beats = meter.beats();
  token.order.priority = parse(token.order.leaves).priority();
  return token;
}

std::uint32_t PortTwin::clock_sender(std::optional<Stream> taken) {
  State& s = state_;
  const Token ready = s.summed.output();
  s.to_send[kRoce].clock(s.wrapped.output().step.valid,
                         ready.step.last ? std::optional(ready.order) : std::nullopt,
                         taken == kRoce, s.pfc.paused);
  s.summed.shift(s.wrapped.output());
  s.wrapped.shift(take_packet());
  return ready.step.last ? bit_of(counter_of(ready.fate)) : 0;
}

std::uint32_t PortTwin::clock_user(bool taken) {
  State& s = state_;
  Token next{out.user_tx_ready ? s.user_meter.take(in.user_tx) : Meter::Step{}};
  next.order.stored_beats = s.user_meter.beats();
  if (next.step.last && !next.step.bad) next.order.leaves = s.user_meter.frame();
  Token now = std::exchange(s.from_user, next);
  now.order.priority = s.registers.settings().user_priority;
  s.to_send[kUser].clock(now.step.valid, now.step.last ? std::optional(now.order) : std::nullopt,
                         taken, s.pfc.paused);
  return now.step.last && now.step.bad ? bit_of(Counter::user_refused) : 0;
}

/// Returns the stream that gave a beat, if one did.
std::optional<PortTwin::Stream> PortTwin::feed_mac() {
  State& s = state_;
  const auto wants = [&](Stream stream) {
    return s.to_send[stream].out.valid && !s.to_send[stream].paused;
  };
  if (!s.in_frame) {
    if (s.pfc.due) {
      const Pause pause = s.registers.pause(s.pfc.congested);
      out.mac_tx = Beat::of(build_pause(s.registers.config().mac, pause), 0);
      return std::nullopt;
    }
    const Stream other = s.source == kRoce ? kUser : kRoce;
    if (wants(other)) s.source = other;
    out.mac_tx = {};
    if (!wants(s.source)) return std::nullopt;
  }
  out.mac_tx = s.to_send[s.source].out;
  if (!s.in_frame) out.mac_tx.keep |= low_mask(kMinFrameBytes);
  s.in_frame = !out.mac_tx.last;
  return s.source;
}

// The reply is looked up a cycle ahead, while the slave takes the address.
void PortTwin::clock_bus(int level, std::uint8_t paused) {
  State& s = state_;
  const auto [valid, write, address, data] = s.slave.out.request;
  mgmt::RegisterReply& reply = s.slave.in.reply;
  reply.done = valid && s.blanking == 0;
  s.blanking -= s.blanking > 0;
  s.slave.in.bus = in.bus;
  s.slave.clock();
  const std::optional<std::uint32_t> value = s.registers.read(address, level, paused);
  if (reply.done && write && !reply.error) s.registers.write(address, data);
  reply = {.error = write ? !s.registers.is_writable(address, data) : !value,
           .data = value.value_or(0)};
}

void PortTwin::clock() {
  if (in.rst) {
    state_ = State(shape_);
    out = {};
    return;
  }
  State& s = state_;
  const int level = s.received[kRoce].level;
  const std::uint8_t paused = s.pfc.paused;
  const std::optional<Pause> heard = s.parsed.output().pause;
  const bool advances = !out.mac_tx.valid || in.mac_tx_ready;
  const bool pauses = advances && !s.in_frame && s.pfc.due;
  const std::optional<Stream> taken = advances ? feed_mac() : std::nullopt;

  std::uint32_t counts = std::exchange(s.late_counts, clock_receiver() | clock_sender(taken));
  counts |= clock_user(taken == kUser) | (pauses ? bit_of(Counter::pauses_sent) : 0);
  s.pfc.clock(s.registers.settings(), heard, level, pauses);

  clock_bus(level, paused);
  s.registers.count(counts);

  out.bus = s.slave.out.bus;
  out.rx = s.received[kRoce].out;
  out.user_rx = s.received[kUser].out;
  out.tx_ready = s.to_send[kRoce].room;
  out.user_tx_ready = s.to_send[kUser].room;
}

void PortTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  in.bus.pins(pins, "reg_");
  in.tx.inputs(pins, "tx_");
  in.mac_rx.inputs(pins, "mac_rx_");
  in.user_tx.inputs(pins, "user_tx_");
  pins.input("mac_rx_tuser_i", in.mac_rx_bad);
  pins.input("rx_tready_i", in.rx_ready);
  pins.input("mac_tx_tready_i", in.mac_tx_ready);
  pins.input("user_rx_tready_i", in.user_rx_ready);
  out.bus.pins(pins, "reg_");
  out.rx.outputs(pins, "rx_");
  out.mac_tx.outputs(pins, "mac_tx_");
  out.user_rx.outputs(pins, "user_rx_");
  pins.output("tx_tready_o", out.tx_ready);
  pins.output("user_tx_tready_o", out.user_tx_ready);
}

}  // namespace lemni::roce
