// Stimulus for blocks that take a stream of packets.
#include <map>

#include "lemni/link/twin/builder_twin.hpp"
#include "lemni/link/twin/crc_check_twin.hpp"
#include "lemni/link/twin/crc_insert_twin.hpp"
#include "lemni/link/twin/deframer_twin.hpp"
#include "lemni/link/twin/parser_twin.hpp"
#include "lemni/link/twin/unpack_twin.hpp"
#include "lemni/phy/twin/block_coder_twin.hpp"
#include "tb/tools/vectors/packets.hpp"

namespace lemni::vectors {
namespace {

using cosim::Packing;

/// Sends the words that `make` gives for each run of packets, with a gap after the run.
template <class Make, class Put>
void stream(Script& script, int bytes, Make make, Put put) {
  constexpr int kLongestLatency = 24;
  script.reset();
  send_all_packets(script, bytes, [&](const Packets& packets) {
    const auto words = make(packets);
    for (std::size_t i = 0; i < words.size(); ++i) {
      put(words, i);
      script.cycle();
    }
    script.set("valid_i", 0);
    script.cycles(script.random.between(0, 3));
  });
  script.cycles(kLongestLatency);
}

auto dense_slots(int bytes) {
  return [bytes](const Packets& packets) { return slot_words(packets, bytes, Packing::dense); };
}

auto frames(int bytes) {
  return [bytes](const Packets& packets) { return frame_words(packets, bytes); };
}

template <class Twin>
void slot_stream(Script& script) {
  const int bytes = script.parameter("BYTES");
  stream(script, bytes, dense_slots(bytes), [&script](const auto& words, std::size_t i) {
    script.block.twin<Twin>().in.word = words[i];
  });
}

/// The CRC fields are cleared, so that a design cannot pass by copying them.
void crc_insert(Script& script) {
  const int bytes = script.parameter("BYTES");
  const auto without_crcs = [bytes](Packets packets) {
    for (cosim::PacketBytes& packet : packets) {
      std::fill_n(packet.rbegin(), link::crc_bytes(link::decode<link::Lrh>(packet).lnh), 0);
    }
    return slot_words(packets, bytes, Packing::dense);
  };
  stream(script, bytes, without_crcs, [&script](const auto& words, std::size_t i) {
    script.block.twin<link::CrcInsertTwin>().in.word = words[i];
  });
}

void crc_engine(Script& script) {
  const int bytes = script.parameter("BYTES");
  const int slots = bytes / 8;
  const bool aligned = script.parameter("ANY_SLOT") + script.parameter("CHECK_ONLY") == 0;
  const auto make = [=](const Packets& packets) {
    return slot_words(packets, bytes, aligned ? Packing::plain : Packing::dense);
  };
  stream(script, bytes, make, [&](const std::vector<link::SlotWord>& words, std::size_t i) {
    link::HalfMask field = link::vcrc_fields(words[i], slots);
    if (script.block.name() == "ib_icrc") {
      const bool vcrc_is_next = i + 1 < words.size() && link::vcrc_fields(words[i + 1], 1) == 1;
      field = field >> 1 | (vcrc_is_next ? link::high_half(slots - 1) : 0);
    }
    script.block.twin<link::CrcTwin>().in = {false, true, words[i].data, words[i].first, field};
  });
}

/// The headers go on their own port, and the stream has zeros in their place.
void builder(Script& script) {
  const int bytes = script.parameter("BYTES");
  const auto make = [bytes](Packets packets) {
    std::vector<link::Packet> parsed;
    for (cosim::PacketBytes& packet : packets) {
      std::fill_n(packet.begin(),
                  link::wire_bytes(parsed.emplace_back(link::parse(packet)).present), 0);
    }
    std::vector<link::BuilderTwin::Inputs> words;
    auto next = parsed.begin();
    for (const link::SlotWord& word : slot_words(packets, bytes, Packing::dense)) {
      auto& in = words.emplace_back(link::BuilderTwin::Inputs{.word = word});
      for (int slot = 0; slot < bytes / 8; ++slot) {
        if (!link::has(word.first, slot)) continue;
        in.headers[slot / link::kGroupSlots] = link::to_bits(next->headers, next->present);
        in.payload_bytes[slot / link::kGroupSlots] = next++->payload.size();
      }
    }
    return words;
  };
  stream(script, bytes, make, [&script](const auto& words, std::size_t i) {
    script.block.twin<link::BuilderTwin>().in = words[i];
  });
}

void deframer(Script& script) {
  const int bytes = script.parameter("BYTES");
  script.set("enable_i", 1);
  stream(script, bytes, frames(bytes), [&](const auto& words, std::size_t i) {
    phy::FrameWord& word = script.block.twin<link::DeframerTwin>().in.word = words[i];
    if (!script.random.chance(0.02)) return;
    word.kinds[script.random.below(bytes / 8)] =
        static_cast<phy::Kind>(script.random.between(0, static_cast<int>(phy::Kind::error)));
  });
}

void block_encoder(Script& script) {
  const int bytes = 8 * script.parameter("SLOTS");
  stream(script, bytes, frames(bytes), [&script](const auto& words, std::size_t i) {
    script.block.twin<phy::BlockEncoderTwin>().in = {false, true, words[i].kinds, words[i].data};
  });
}

void unpack(Script& script) {
  const int bytes = script.parameter("BYTES");
  const int ready = script.block.port("packed_tready_o");
  script.reset();
  send_all_packets(script, bytes, [&](const Packets& packets) {
    cosim::PacketSource source(bytes, Packing::dense);
    for (const cosim::PacketBytes& packet : packets) source.push(packet);
    while (!source.idle()) {
      script.block.twin<link::UnpackTwin>().in = {false, source.beat(), script.random.chance(0.9)};
      if (script.block.get(ready) != 0) source.pop();
      script.cycle();
    }
  });
  script.block.twin<link::UnpackTwin>().in = {.ready = true};
  script.cycles(bytes / 8 + 2);
}

}  // namespace

bool run_packet_stimulus(Script& script) {
  const std::map<std::string, void (*)(Script&)> own{
      {"ib_icrc", crc_engine},
      {"ib_vcrc", crc_engine},
      {"ib_crc_insert", crc_insert},
      {"ib_crc_check", slot_stream<link::CrcCheckTwin>},
      {"ib_parser", slot_stream<link::ParserTwin>},
      {"ib_builder", builder},
      {"ib_deframer", deframer},
      {"ib_block_encoder", block_encoder},
      {"ib_unpack", unpack}};
  const auto found = own.find(script.block.name());
  if (found != own.end()) found->second(script);
  return found != own.end();
}

}  // namespace lemni::vectors
