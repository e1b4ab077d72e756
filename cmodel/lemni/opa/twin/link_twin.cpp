#include "lemni/opa/twin/link_twin.hpp"

#include <bit>

#include "lemni/common/error.hpp"

namespace lemni::opa {
namespace {

int checked_vls(const LinkShape& shape) {
  const auto fits = [](unsigned size, unsigned most) {
    return size >= 32 && size <= most && std::has_single_bit(size);
  };
  if (shape.vls < 1 || shape.vls > kMaxVls || !fits(shape.buffer_beats, 2048) ||
      !fits(shape.replay_ltps, 4096)) {
    throw InputError(
        "an Omni-Path link has 1 to 8 VLs of 32 to 2048 beats, and keeps 32 to 4096 LTPs; both "
        "sizes are powers of two");
  }
  return shape.vls;
}

}  // namespace

LinkTwin::LinkTwin(const LinkShape& shape)
    : in{.tx = Streams(checked_vls(shape))},
      replay_(shape.replay_ltps),
      receiver_(shape.vls, shape.buffer_beats),
      credits_(shape.vls, shape.buffer_beats) {}

LinkTwin::Status LinkTwin::status() const {
  return {decoder_.out.bad,      replay_.out.replayed,     sender_.out.preempted,
          receiver_.out.dropped, sequencer_.out.news.lost, replay_.out.failed};
}

void LinkTwin::settle() {
  sender_.in = {in.rst, in.high, credits_.out.may_send, &in.tx, replay_.out.take};
  sender_.settle();
  sequencer_.in = {in.rst, decoder_.out.good, decoder_.out.bad, flit_at(decoder_.out.beat, 0)};
  sequencer_.settle();
}

void LinkTwin::clock() {
  replay_.in = {in.rst, decoder_.out.bad, sequencer_.out.news, sender_.out.beat, credits_.out.bits};
  encoder_.in = replay_.out.sent;
  decoder_.in = {in.rst, in.line};
  receiver_.in = {in.rst, in.lid, sequencer_.out.valid, decoder_.out.beat, in.rx_ready};
  credits_.in = {.rst = in.rst,
                 .read = static_cast<VlMask>(rx().valid & in.rx_ready),
                 .dropped = receiver_.out.dropped,
                 .start = replay_.out.start,
                 .accept = sequencer_.out.accept,
                 .bits = decoder_.out.credit,
                 .sent = sender_.out.ready};
  sender_.clock();
  replay_.clock();
  encoder_.clock();
  decoder_.clock();
  sequencer_.clock();
  receiver_.clock();
  credits_.clock();
}

void LinkTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("lid_i", in.lid.value);
  pins.input("high_i", in.high);
  pins.input("tx_valid_i", in.tx.valid);
  pins.input("tx_data_i", in.tx.data);
  pins.input("tx_last_i", in.tx.last, {.element_bits = 1});
  pins.input("tx_tail_i", in.tx.tail, {.element_bits = 2});
  pins.input("rx_ready_i", in.rx_ready);
  pins.input("line_first_i", in.line.first);
  pins.input("line_word_i", in.line.word);
  pins.block("u_decoder", decoder_);
  pins.block("u_sequencer", sequencer_);
  pins.block("u_receiver", receiver_);
  pins.block("u_credits", credits_);
  pins.block("u_replay", replay_);
  pins.block("u_sender", sender_);
  pins.block("u_encoder", encoder_);
  pins.forward("tx_ready_o", "u_sender", "ready_o");
  pins.forward("rx_valid_o", "u_receiver", "valid_o");
  pins.forward("rx_data_o", "u_receiver", "data_o");
  pins.forward("rx_last_o", "u_receiver", "last_o");
  pins.forward("rx_tail_o", "u_receiver", "tail_o");
  pins.forward("line_first_o", "u_encoder", "first_o");
  pins.forward("line_word_o", "u_encoder", "word_o");
  pins.forward("bad_ltp_o", "u_decoder", "bad_o");
  pins.forward("replayed_o", "u_replay");
  pins.forward("preempted_o", "u_sender");
  pins.forward("dropped_o", "u_receiver");
  pins.forward("lost_o", "u_sequencer");
  pins.forward("failed_o", "u_replay");
}

}  // namespace lemni::opa
