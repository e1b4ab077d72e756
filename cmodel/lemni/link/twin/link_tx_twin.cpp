#include "lemni/link/twin/link_tx_twin.hpp"

namespace lemni::link {

LinkTxTwin::LinkTxTwin(const TxShape& shape)
    : mtu_(shape.mtu),
      relay_(shape.relay),
      admit_(shape.bytes),
      crc_(shape.bytes, shape.relay),
      framer_(shape.bytes),
      store_(shape),
      scheduler_(shape),
      packer_(shape.bytes),
      events_(shape.bytes) {}

std::uint16_t LinkTxTwin::permitted() const {
  if (in.state == PortState::down) return 0;
  return 1 << kManagementVl.value | (in.state == PortState::active ? in.operational : 0);
}

void LinkTxTwin::clock() {
  connect_inputs();
  admit_.clock();
  crc_.clock();
  framer_.clock();
  store_.clock();
  scheduler_.clock();
  packer_.clock();
  events_.clock();
  flush_ = in.rst || in.state == PortState::down || (was_permitted_ & ~permitted()) != 0;
  was_permitted_ = in.rst ? 0 : permitted();
  request_ = in.request && !in.rst;
  connect_blocks();
}

void LinkTxTwin::connect_inputs() {
  admit_.in = {
      in.rst, flush_, {permitted(), in.sl_to_vl, mtu_bytes(in.mtu, mtu_), relay_}, in.beat};
  admit_.in.beat.valid &= out.ready;
  crc_.in.rst = packer_.in.rst = events_.in.rst = scheduler_.in.rst = in.rst;
  packer_.in.flush = events_.in.flush = scheduler_.in.flush = flush_;
  store_.in.rst = in.rst || flush_;
  packer_.in.request = scheduler_.in.word = request_;
  scheduler_.in.state = in.state;
  scheduler_.in.operational = in.operational;
  scheduler_.in.high_limit = in.high_limit;
  scheduler_.in.table = in.table;
  scheduler_.in.fccl = in.fccl;
  scheduler_.in.limit = in.limit;
}

void LinkTxTwin::connect_blocks() {
  const SlotWord& admitted = admit_.out.word;
  crc_.in.word = admitted;
  framer_.in.word = crc_.out.word;
  framer_.settle();

  store_.in.valid = admitted.valid;
  store_.in.keep = admitted.keep;
  store_.in.first = admitted.first;
  store_.in.last = admitted.last;
  store_.in.vls = admit_.out.vls;
  store_.in.blocks = framer_.out;
  store_.in.grant = scheduler_.out.grant;
  store_.in.flow = scheduler_.out.flow;
  store_.in.flow_packet = scheduler_.out.flow_packet;
  store_.in.advance = packer_.out.advance;
  store_.settle();

  scheduler_.in.waiting = store_.out.waiting;
  scheduler_.in.blocks = store_.out.blocks;
  scheduler_.in.ready = store_.out.grant_ready;
  scheduler_.in.idle = store_.out.idle;
  scheduler_.settle();
  store_.in.seen = scheduler_.out.seen;

  packer_.in.run = store_.out.run;
  events_.in.admitted = admitted.last;
  events_.in.dropped = admit_.out.dropped;
  events_.in.blocked = scheduler_.out.blocked;
  events_.in.word = packer_.out.word;

  out = {store_.out.ready,       store_.out.room,  scheduler_.out.table_entry,
         scheduler_.out.credits, packer_.out.word, events_.out};
}

void LinkTxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("tx_tvalid_i", in.beat.valid);
  pins.input("tx_tdata_i", in.beat.data);
  pins.input("tx_tkeep_i", in.beat.keep);
  pins.input("tx_tlast_i", in.beat.last);
  pins.input("state_i", in.state);
  pins.input("operational_i", in.operational);
  pins.input("mtu_i", in.mtu);
  pins.input("sl_to_vl_i", in.sl_to_vl, {.element_bits = 4});
  pins.input("high_limit_i", in.high_limit);
  pins.input("fccl_i", in.fccl, {.element_bits = 12});
  pins.input("limit_i", in.limit, {.element_bits = 12});
  pins.input("phy_request_i", in.request);

  pins.block("u_admit", admit_);
  pins.block("u_crc", crc_);
  pins.block("u_framer", framer_);
  pins.block("u_scheduler", scheduler_);
  pins.block("u_store", store_);
  pins.block("u_packer", packer_);
  pins.block("u_events", events_);

  in.table.pins(pins, out.table_entry);
  pins.output("tx_tready_o", out.ready);
  pins.output("tx_room_o", out.room);
  pins.output("credits_o", out.credits, {.element_bits = 12});
  pins.output("phy_valid_o", out.word.valid);
  pins.output("phy_kinds_o", out.word.kinds,
              {.element_bits = phy::kKindBits, .when = &out.word.valid});
  pins.output("phy_data_o", out.word.data, {.when = &out.word.valid});
  out.events.pins(pins);
}

}  // namespace lemni::link
