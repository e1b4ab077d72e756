#include "lemni/link/twin/rx_flow_twin.hpp"

#include <bit>
#include <string>

namespace lemni::link {

void RxCreditsTwin::clock() {
  if (in.sync) credits_.overwrite(in.fctbs);
  credits_.accept(in.blocks);
  if (in.rst || in.clear) credits_ = {};
  out.fccl = credits_.fccl(in.rst ? 0 : in.free_words / words_per_block_);
}

void RxCreditsTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("clear_i", in.clear);
  pins.input("sync_i", in.sync);
  pins.input("fctbs_i", in.fctbs);
  pins.input("blocks_i", in.blocks);
  pins.input("free_words_i", in.free_words);
  pins.output("fccl_o", out.fccl);
}

void RxFlowTwin::clock() {
  out.heard = 0;
  out.peer_init = out.peer_normal = false;
  for (SlotMask rest = in.flow; rest != 0; rest &= rest - 1) {
    (in.fields[std::countr_zero(rest)].op == 1 ? out.peer_init : out.peer_normal) = true;
  }
  for (int vl = 0; vl < std::ssize(credits_); ++vl) clock_vl(vl);
  if (in.rst || in.state == PortState::down) out = {.fccl = out.fccl};
}

void RxFlowTwin::clock_vl(int vl) {
  RxCreditsTwin& credits = credits_[vl];
  credits.in.rst = in.rst;
  credits.in.clear = !receives_data(in.state);
  credits.clock();
  out.fccl[vl] = credits.out.fccl;

  credits.in = {.free_words = in.free_words[vl]};
  if (in.rst || in.state == PortState::down) return;
  for (SlotMask rest = in.flow | in.stored[vl]; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    if (has(in.stored[vl], slot)) {
      credits.in.blocks += blocks_of(in.pkt_len[slot]);
    } else if (const FlowControl& fields = in.fields[slot]; fields.vl.value == vl) {
      credits.in.sync = true;
      credits.in.fctbs = fields.fctbs;
      credits.in.blocks = 0;
      out.limit[vl] = fields.fccl;
      out.heard |= 1 << vl;
    }
  }
}

void RxFlowTwin::pins(Pins& pins) {
  pins.output("fccl_o", out.fccl, {.element_bits = 12});
  pins.output("limit_o", out.limit, {.element_bits = 12});
  pins.output("heard_o", out.heard);
  pins.output("peer_init_o", out.peer_init);
  pins.output("peer_normal_o", out.peer_normal);
  for (std::size_t vl = 0; vl < credits_.size(); ++vl) {
    pins.block("g_vl[" + std::to_string(vl) + "].u_credits", credits_[vl]);
  }
}

void FlowWatchdogTwin::clock() {
  silent_ &= in.operational & ~in.heard;
  const bool period_ends = in.word && ++words_ == period_words_;
  out.expired = !in.clear && period_ends && silent_ != 0;
  if (in.clear || period_ends) {
    words_ = 0;
    silent_ = 0xffff;
  }
}

void FlowWatchdogTwin::pins(Pins& pins) {
  pins.input("clear_i", in.clear);
  pins.input("word_i", in.word);
  pins.input("operational_i", in.operational);
  pins.input("heard_i", in.heard);
  pins.output("expired_o", out.expired);
}

}  // namespace lemni::link
