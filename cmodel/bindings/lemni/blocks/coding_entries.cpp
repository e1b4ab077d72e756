#include <bit>

#include "lemni/blocks/catalog.hpp"
#include "lemni/common/twin/async_fifo_twin.hpp"
#include "lemni/common/twin/fifo_twin.hpp"
#include "lemni/fec/twin/fire_decoder_twin.hpp"
#include "lemni/fec/twin/fire_encoder_twin.hpp"
#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "lemni/phy/twin/bit_slip_twin.hpp"
#include "lemni/phy/twin/block_coder_twin.hpp"
#include "lemni/phy/twin/block_lock_twin.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "lemni/phy/twin/pam4_twin.hpp"
#include "lemni/phy/twin/prbs31_twin.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"
#include "lemni/phy/twin/xgmii_coder_twin.hpp"

namespace lemni::blocks {
namespace {

using QueueWord = Bits<1024>;

int bits_for(int most) { return static_cast<int>(std::bit_width(static_cast<unsigned>(most))); }

ParameterRule depth_rule(int usual, int least) {
  ParameterRule rule{"DEPTH", usual, least, 1 << 16};
  for (int depth = least; depth <= rule.most; depth *= 2) rule.choices.push_back(depth);
  return rule;
}

Instance fifo(Values p) {
  return instance_of<FifoTwin<QueueWord>>({{"data", p["WIDTH"]}, {"level", bits_for(p["DEPTH"])}},
                                          p["DEPTH"]);
}

Instance async_fifo(Values p) {
  using Twin = AsyncFifoTwin<QueueWord>;
  Instance instance = instance_of<Twin>({{"write_data", p["WIDTH"]},
                                         {"read_data", p["WIDTH"]},
                                         {"write_level", bits_for(p["DEPTH"])},
                                         {"read_level", bits_for(p["DEPTH"])}},
                                        p["DEPTH"]);
  auto* twin = static_cast<Twin*>(instance.twin.get());
  instance.clocks = {{"write_clk_i", [twin](std::uint64_t) { twin->clock_write(); }},
                     {"read_clk_i", [twin](std::uint64_t) { twin->clock_read(); }}};
  return instance;
}

template <class Twin>
Instance reed_solomon(Values p) {
  return instance_of<Twin>({{"symbols", gf::kBits * p["SYMBOLS"]},
                            {"corrected", p["SYMBOLS"]},
                            {"errors", bits_for((p["N"] - p["K"]) / 2)}},
                           p["N"], p["K"], p["SYMBOLS"]);
}

template <class Twin>
Instance fire(Values /*p*/) {
  return instance_of<Twin>({{"block", 66}, {"line", 66}});
}

template <class Twin>
Instance code_8b10b(Values p) {
  return instance_of<Twin>({{"symbols", 9 * p["SYMBOLS"]}, {"groups", 10 * p["SYMBOLS"]}},
                           p["SYMBOLS"]);
}

template <class Twin>
Instance xgmii(Values /*p*/) {
  return instance_of<Twin>({{"control", 8}, {"data", 64}, {"header", 2}, {"payload", 64}});
}

template <class Twin>
Instance frame_blocks(Values p) {
  const int slots = p["SLOTS"];
  return instance_of<Twin>({{"kinds", phy::kKindBits * slots},
                            {"data", 64 * slots},
                            {"headers", 2 * slots},
                            {"payloads", 64 * slots}},
                           slots);
}

template <class Twin>
Instance transcoder(Values p) {
  const int groups = p["GROUPS"];
  return instance_of<Twin>(
      {{"headers", 8 * groups}, {"payloads", 256 * groups}, {"groups", 257 * groups}}, groups);
}

template <class Twin>
Instance on_one_lane(Values p) {
  const int bits = p["WIDTH"];
  return instance_of<Twin>({{"data", bits}, {"bits", bits}, {"levels", bits}, {"errors", 9}}, bits);
}

Instance scrambler(Values p) {
  return instance_of<phy::ScramblerTwin>({{"data", p["WIDTH"]}}, p["WIDTH"], p["DESCRAMBLE"] != 0);
}

Instance block_lock(Values p) {
  return instance_of<phy::BlockLockTwin>({{"headers", 2 * p["BLOCKS"]}}, p["BLOCKS"], p["SETTLE"]);
}

}  // namespace

std::vector<Entry> coding_entries() {
  using namespace phy;
  const std::vector<ParameterRule> code{
      {"N", 528, 3, 1023}, {"K", 514, 1, 1021}, {"SYMBOLS", 48, 2, fec::kMaxBeatSymbols}};
  const ParameterRule symbols{"SYMBOLS", 16, 1, 32};
  const ParameterRule slots{"SLOTS", 8, 1, kMaxSlots};
  const ParameterRule groups{"GROUPS", 2, 1, 4};
  const ParameterRule lane{"WIDTH", 160, 20, 320, {20, 40, 80, 160, 320}};
  return {
      {"ib_fifo", {{"WIDTH", 64, 1, QueueWord::kSize}, depth_rule(32, 2)}, fifo},
      {"ib_async_fifo", {{"WIDTH", 160, 1, QueueWord::kSize}, depth_rule(16, 4)}, async_fifo},
      {"ib_rs_encoder", code, reed_solomon<fec::RsEncoderTwin>},
      {"ib_rs_decoder", code, reed_solomon<fec::RsDecoderTwin>},
      {"ib_fire_encoder", {}, fire<fec::FireEncoderTwin>},
      {"ib_fire_decoder", {}, fire<fec::FireDecoderTwin>},
      {"ib_8b10b_encoder", {symbols}, code_8b10b<Encoder8b10bTwin>},
      {"ib_8b10b_decoder", {symbols}, code_8b10b<Decoder8b10bTwin>},
      {"ib_64b66b_encoder", {}, xgmii<XgmiiEncoderTwin>},
      {"ib_64b66b_decoder", {}, xgmii<XgmiiDecoderTwin>},
      {"ib_block_encoder", {slots}, frame_blocks<BlockEncoderTwin>},
      {"ib_block_decoder", {slots}, frame_blocks<BlockDecoderTwin>},
      {"ib_256b257b_encoder", {groups}, transcoder<TranscodeEncoderTwin>},
      {"ib_256b257b_decoder", {groups}, transcoder<TranscodeDecoderTwin>},
      {"ib_scrambler",
       {{"WIDTH", 514, 1, ScramblerTwin::Word::kSize}, {"DESCRAMBLE", 0, 0, 1}},
       scrambler},
      {"ib_pam4_encoder", {lane}, on_one_lane<Pam4EncoderTwin>},
      {"ib_pam4_decoder", {lane}, on_one_lane<Pam4DecoderTwin>},
      {"ib_prbs31_generator", {lane}, on_one_lane<Prbs31GeneratorTwin>},
      {"ib_prbs31_checker", {lane}, on_one_lane<Prbs31CheckerTwin>},
      {"ib_bit_slip", {lane}, on_one_lane<BitSlipTwin>},
      {"ib_block_lock", {{"BLOCKS", 2, 1, 2}, {"SETTLE", 9, 1, 63}}, block_lock},
  };
}

}  // namespace lemni::blocks
