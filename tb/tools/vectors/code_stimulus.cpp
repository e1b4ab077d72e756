// Stimulus for codes: what is legal for an encoder, and for a decoder that with errors in it.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "lemni/fec/twin/fire_decoder_twin.hpp"
#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "lemni/phy/xgmii.hpp"
#include "tb/tools/vectors/script.hpp"

namespace lemni::vectors {
namespace {

constexpr double kGapChance = 0.1;
constexpr int kDrainCycles = 80;

/// One valid cycle, perhaps after a gap.
void send_beat(Script& script, double gap_chance) {
  script.set("valid_i", 0);
  while (script.random.chance(gap_chance)) script.cycle();
  script.set("valid_i", 1);
  script.cycle();
  script.set("valid_i", 0);
}

void send_codeword(Script& script, const fec::ReedSolomon& code, const std::set<int>& wrong,
                   double gap_chance = 0) {
  std::vector<gf::Symbol> word(code.n());
  for (gf::Symbol& symbol : word) symbol = script.random.below(gf::kSize);
  code.encode(word);
  for (const int index : wrong) word[index] ^= script.random.between(1, gf::kSize - 1);
  const int symbols = script.parameter("SYMBOLS");
  for (int start = 0; start < code.n(); start += symbols) {
    std::copy_n(&word[start], std::min(symbols, code.n() - start),
                script.block.twin<fec::RsDecoderTwin>().in.symbols.begin());
    send_beat(script, gap_chance);
  }
}

void rs_decoder(Script& script) {
  const fec::ReedSolomon code(script.parameter("N"), script.parameter("K"));
  const auto in_a_row = [](int first, int count) {
    std::set<int> indices;
    for (int i = 0; i < count; ++i) indices.insert(first + i);
    return indices;
  };
  const auto anywhere = [&](int count) {
    std::set<int> indices;
    while (std::ssize(indices) < std::min(count, code.n()))
      indices.insert(script.random.below(code.n()));
    return indices;
  };
  const auto corner = [&](const std::string& name, const std::set<int>& wrong) {
    script.section(name);
    send_codeword(script, code, wrong);
  };
  script.reset();
  corner("no error", {});
  corner("first symbol wrong", {0});
  corner("last symbol wrong", {code.n() - 1});
  corner("first t symbols wrong", in_a_row(0, code.t()));
  corner("last t symbols wrong", in_a_row(code.n() - code.t(), code.t()));
  corner("all parity wrong", in_a_row(code.k(), 2 * code.t()));
  corner("every symbol wrong", in_a_row(0, code.n()));
  for (int count = 1; count <= code.t() + 2; ++count) {
    corner(fmt::format("{} wrong", count), anywhere(count));
  }
  script.section("random");
  const int beats = fec::beats_in_word(code.n(), script.parameter("SYMBOLS"));
  for (std::uint64_t cycles = 0; cycles < script.random_cycles; cycles += beats) {
    send_codeword(script, code, anywhere(script.random.between(0, code.t() + 2)), kGapChance);
  }
  script.cycles(beats + kDrainCycles);
}

void fire_decoder(Script& script) {
  using namespace fec::fire;
  const auto send = [&script](int first, int length, double gap_chance) {
    Beats blocks;
    for (Beat& block : blocks) {
      block = script.random.bits<Beat::kSize>();
      block.set(0, 2, script.random.between(1, 2));
    }
    Beats line = encode(blocks);
    for (int bit = first; bit < first + length; ++bit) {
      const bool wrong = bit == first || bit == first + length - 1 || script.random.chance(0.5);
      line[bit / 66].set(bit % 66, 1, line[bit / 66].get(bit % 66) ^ (wrong ? 1 : 0));
    }
    for (const Beat& beat : line) {
      script.block.twin<fec::FireDecoderTwin>().in.line = beat;
      send_beat(script, gap_chance);
    }
  };
  script.reset();
  for (const int length : {0, 1, kBurstBits, kBurstBits + 1}) {
    script.section(fmt::format("bursts of {} bits: first, last, and across a beat", length));
    for (const int first : {0, kWordBits - length, 66 - length / 2}) send(first, length, 0);
  }
  script.section("random");
  for (std::uint64_t cycles = 0; cycles < script.random_cycles; cycles += kBeats) {
    const int length = script.random.between(0, kBurstBits + 3);
    send(script.random.between(0, kWordBits - length), length, kGapChance);
  }
  script.cycles(kDrainCycles);
}

void encoder_8b10b(Script& script) {
  std::vector<phy::Symbol> legal;
  for (phy::Symbol symbol = 0; symbol < 2 * phy::kControl; ++symbol) {
    if (phy::is_symbol(symbol)) legal.push_back(symbol);
  }
  int place = 0;
  const auto put = [&](phy::Symbol symbol, double gap_chance) {
    script.block.twin<phy::Encoder8b10bTwin>().in.symbols[place] = symbol;
    if (++place < script.parameter("SYMBOLS")) return;
    place = 0;
    send_beat(script, gap_chance);
  };
  script.reset();
  script.section("every symbol at both disparities");
  for (const phy::Symbol symbol : legal) {
    // A comma turns the disparity over, and so does the symbol either never or twice.
    for (const phy::Symbol each : {symbol, symbol, phy::kCom, symbol}) put(each, 0);
  }
  script.section("random");
  for (std::uint64_t i = 0; i < script.random_cycles * script.parameter("SYMBOLS"); ++i) {
    put(legal[script.random.below(legal.size())], kGapChance);
  }
}

void encoder_64b66b(Script& script) {
  using phy::XgmiiWord;
  const auto put = [&script](const XgmiiWord& word) {
    script.set("control_i", word.control);
    script.set("data_i", word.data);
    send_beat(script, kGapChance);
  };
  const auto start = [&](int byte) {
    const std::uint64_t before = phy::kXgmiiIdle.data & low_mask(8 * byte);
    put({static_cast<std::uint8_t>(low_mask(byte + 1)),
         (script.random.next() << 8 | 0xfb) << 8 * byte | before});
  };
  const auto terminate = [&](int byte) {
    put({static_cast<std::uint8_t>(0xff << byte), (phy::kXgmiiIdle.data << 8 | 0xfd) << 8 * byte |
                                                      (script.random.next() & low_mask(8 * byte))});
  };
  const auto frame = [&](int first, int words, int last) {
    start(first);
    for (int i = 0; i < words; ++i) put({0, script.random.next()});
    terminate(last);
  };
  script.reset();
  script.section("idle, ordered sets and errors");
  for (const XgmiiWord& word :
       {phy::kXgmiiIdle, XgmiiWord{0x11, 0x0100009c0100009c}, XgmiiWord{0xf1, 0x070707070200009c},
        XgmiiWord{0x1f, 0x0200005c07070707}, phy::kXgmiiError, phy::kXgmiiIdle}) {
    put(word);
  }
  script.section("every start and every terminate");
  for (int i = 0; i < 16; ++i) frame(i / 8 * 4, 1, i % 8);
  script.section("out of order");
  put({0, 0});
  terminate(0);
  start(0);
  start(0);
  put(phy::kXgmiiIdle);
  script.section("random");
  for (std::uint64_t cycles = 0; cycles < script.random_cycles; cycles += 8) {
    frame(4 * script.random.between(0, 1), script.random.between(0, 10), script.random.below(8));
    put(script.random.chance(0.9)
            ? phy::kXgmiiIdle
            : XgmiiWord{static_cast<std::uint8_t>(script.random.next()), script.random.next()});
  }
}

/// The sender's own stimulus, through the sender. The random section has wrong bits.
void through_sender(Script& script, const std::string& sender_name) {
  blocks::Block sender(sender_name, script.block.parameters());
  Script upstream(sender, script.random.next(), script.random_cycles);
  double damage = 0;
  upstream.on_section = [&](const std::string& name) {
    if (name != "reset") script.section(name);
    if (name == "random") damage = 0.05;
  };
  upstream.on_step = [&](int /*clock*/) {
    if (!upstream.outputs_count()) return;
    for (const blocks::Port& output : sender.ports()) {
      const std::string input = output.name.substr(0, output.name.size() - 1) + "i";
      if (output.direction != blocks::Direction::output || !script.block.has_port(input)) continue;
      script.copy(input, sender, output.name);
      if (output.bits > 1 && script.random.chance(damage)) {
        script.flip_bit(input, script.random.below(output.bits));
      }
    }
    if (script.block.has_port("damaged_i")) script.set("damaged_i", script.random.chance(damage));
    script.cycle();
  };
  script.reset();
  upstream.run();
}

void block_lock(Script& script) {
  const auto run = [&script](const std::string& name, std::uint64_t cycles, double bad_chance) {
    script.section(name);
    for (std::uint64_t cycle = 0; cycle < cycles; ++cycle) {
      std::uint64_t headers = 0;
      for (int block = 0; block < script.parameter("BLOCKS"); ++block) {
        const bool bad = script.random.chance(bad_chance);
        headers = headers << 2 | (script.random.chance(0.5) ? (bad ? 0 : 1) : (bad ? 3 : 2));
      }
      script.set("headers_i", headers);
      send_beat(script, kGapChance);
    }
  };
  script.reset();
  run("search", 100, 0.5);
  run("lock", 200, 0);
  run("a few bad headers", 200, 0.03);
  run("loss of lock", 100, 1);
  run("lock again", 200, 0);
  run("random", script.random_cycles, 0.12);
}

}  // namespace

bool run_code_stimulus(Script& script) {
  const std::map<std::string, void (*)(Script&)> own{{"ib_rs_decoder", rs_decoder},
                                                     {"ib_fire_decoder", fire_decoder},
                                                     {"ib_8b10b_encoder", encoder_8b10b},
                                                     {"ib_64b66b_encoder", encoder_64b66b},
                                                     {"ib_block_lock", block_lock}};
  const std::map<std::string, std::string> senders{{"ib_8b10b_decoder", "ib_8b10b_encoder"},
                                                   {"ib_64b66b_decoder", "ib_64b66b_encoder"},
                                                   {"ib_block_decoder", "ib_block_encoder"},
                                                   {"ib_256b257b_decoder", "ib_256b257b_encoder"},
                                                   {"ib_prbs31_checker", "ib_prbs31_generator"}};
  const std::string& name = script.block.name();
  if (own.contains(name)) own.at(name)(script);
  if (senders.contains(name)) through_sender(script, senders.at(name));
  return own.contains(name) || senders.contains(name);
}

}  // namespace lemni::vectors
