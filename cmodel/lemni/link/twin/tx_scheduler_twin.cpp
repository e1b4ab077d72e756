#include "lemni/link/twin/tx_scheduler_twin.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "lemni/link/transmit_rules.hpp"

namespace lemni::link {

void TxCreditsTwin::settle() {
  out.seen = in.waiting && has_credit(limit_, taken(), in.blocks) && (!out.offer || in.grant);
}

void TxCreditsTwin::clock() {
  limit_ = in.limit;
  if (in.clear || in.flush) {
    if (in.clear) out.fctbs = 0;
    out.offer = false;
    limit_ = out.fctbs;
  } else {
    if (in.grant) out.fctbs = taken() % 4096;
    if (out.seen) out.blocks = in.blocks;
    out.offer = out.seen || (out.offer && !in.grant);
  }
  out.credits = credits_left(limit_, taken());
}

void TxCreditsTwin::pins(Pins& pins) {
  pins.output("seen_o", out.seen);
  pins.output("offer_o", out.offer);
  pins.output("blocks_o", out.blocks, {.when = &out.offer});
  pins.output("fctbs_o", out.fctbs);
  pins.output("credits_o", out.credits);
}

// Returns the VL that sent.
int TxFlowTwin::send() {
  State& s = state_;
  const unsigned later = s.moved >> s.next_vl << s.next_vl;
  const int vl = std::countr_zero(s.refresh != 0 ? s.refresh : later != 0 ? later : s.moved);
  const FlowControlBytes packet = build_flow_control({.op = s.port == PortState::initialize,
                                                      .fctbs = in.fctbs[vl],
                                                      .vl = {static_cast<std::uint8_t>(vl)},
                                                      .fccl = in.fccl[vl]});
  std::memcpy(&out.packet, packet.data(), packet.size());
  if (s.refresh == 0 && s.bytes_saved >= kUpdateBytes) s.bytes_saved -= kUpdateBytes;
  s.advertised[vl] = in.fccl[vl];
  s.next_vl = vl + 1;
  return vl;
}

void TxFlowTwin::clock() {
  State& s = state_;
  out.valid = in.send && !in.rst;
  if (out.valid) s.refresh &= ~(1u << send());
  s.refresh &= in.operational;
  s.moved = 0;
  for (int vl = 0; vl < vls_; ++vl) s.moved |= unsigned{in.fccl[vl] != s.advertised[vl]} << vl;
  s.moved &= in.operational;

  if (in.word) {
    s.bytes_since_refresh += bytes_;
    s.bytes_saved = std::min(s.bytes_saved + bytes_, 2 * kUpdateBytes);
    s.quiet_words = std::min(s.quiet_words + 1, kIdleWords);
  }
  if (in.send) s.quiet_words = 0;
  if (in.state != s.port || s.bytes_since_refresh == kRefreshBytes) {
    s.port = in.state;
    s.refresh = in.operational;
    s.bytes_since_refresh = 0;
  }
  if (in.rst) s = {};

  out.overdue = s.refresh != 0 && s.bytes_since_refresh >= kOverdueBytes;
  out.due = s.refresh != 0 || (s.moved != 0 && s.bytes_saved >= kUpdateBytes);
  out.spare = s.moved != 0 && s.quiet_words == kIdleWords;
}

void TxFlowTwin::pins(Pins& pins) {
  pins.output("overdue_o", out.overdue);
  pins.output("due_o", out.due);
  pins.output("spare_o", out.spare);
  pins.output("valid_o", out.valid);
  pins.output("packet_o", out.packet, {.when = &out.valid});
}

TxSchedulerTwin::Choice TxSchedulerTwin::choose() const {
  if (!in.ready) return Choice::nothing;
  if (flow_.out.overdue) return Choice::flow_control;
  if (management_offered_) return Choice::management;
  if (flow_.out.due) return Choice::flow_control;
  if (has_data()) return Choice::data;
  return flow_.out.spare && in.idle ? Choice::flow_control : Choice::nothing;
}

void TxSchedulerTwin::settle() {
  arbiter_.in.request = 0;
  for (int vl = 0; vl < vls_; ++vl) {
    arbiter_.in.request |= credits_[vl].out.offer << vl;
    arbiter_.in.blocks[vl] = credits_[vl].out.blocks;
  }
  choice_ = choose();
  arbiter_.in.ready = choice_ == Choice::data;
  arbiter_.settle();

  const bool management_free = !management_offered_ || choice_ == Choice::management;
  out.seen = (has(in.waiting, vls_) && management_free) << vls_;
  for (int vl = 0; vl < vls_; ++vl) {
    TxCreditsTwin& credits = credits_[vl];
    credits.in.waiting = has(in.waiting, vl);
    credits.in.blocks = in.blocks[vl];
    credits.in.grant = has(arbiter_.out.grant, vl);
    credits.settle();
    out.seen |= credits.out.seen << vl;
  }
}

void TxSchedulerTwin::clock() {
  const bool runs = !in.rst && !in.flush;
  const bool management_goes = choice_ == Choice::management;
  const auto stuck = (arbiter_.in.request | (in.waiting & ~out.seen)) & low_mask(vls_);
  out.blocked = runs && !has_data() && stuck != 0;
  out.grant = runs ? management_goes << vls_ | arbiter_.out.grant : 0;
  management_offered_ = runs && (has(out.seen, vls_) || (management_offered_ && !management_goes));

  flow_.in = {
      !runs, in.state, in.operational, in.fccl, {}, in.word, choice_ == Choice::flow_control};
  for (int vl = 0; vl < vls_; ++vl) {
    TxCreditsTwin& credits = credits_[vl];
    flow_.in.fctbs[vl] = credits.out.fctbs;
    credits.in.clear = in.rst || in.state == PortState::down;
    credits.in.flush = in.flush;
    credits.in.limit = in.limit[vl];
    credits.clock();
    out.credits[vl] = credits.out.credits;
  }
  flow_.clock();
  out.flow = flow_.out.valid;
  out.flow_packet = flow_.out.packet;

  arbiter_.in.rst = in.rst;
  arbiter_.in.high_limit = in.high_limit;
  arbiter_.in.table = in.table;
  arbiter_.clock();
  out.table_entry = arbiter_.out.table_entry;
}

void TxSchedulerTwin::pins(Pins& pins) {
  for (int vl = 0; vl < vls_; ++vl) {
    pins.block("g_vl[" + std::to_string(vl) + "].u_credits", credits_[vl]);
  }
  pins.block("u_arbiter", arbiter_);
  pins.block("u_flow", flow_);
  in.table.pins(pins, out.table_entry);
  pins.output("credits_o", out.credits, {.element_bits = 12});
  pins.output("seen_o", out.seen);
  pins.output("grant_o", out.grant);
  pins.output("flow_o", out.flow);
  pins.output("flow_packet_o", out.flow_packet, {.when = &out.flow});
  pins.output("blocked_o", out.blocked);
}

}  // namespace lemni::link
