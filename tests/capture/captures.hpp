// Captures made for the tests, and ways to read them: with Lemni and with tshark.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/common/error.hpp"
#include "tb/tools/decode/decode.hpp"
#include "tests/link/sample_packets.hpp"

namespace lemni::test {

/// Random in every field that tshark tolerates, with GIDs that have runs of zeros.
inline Bytes random_packet(link::Lnh lnh, std::uint8_t opcode, std::size_t payload,
                           Random& random) {
  link::Headers headers = random_headers(random, lnh, opcode);
  headers.lrh.vl.value %= 15;  // tshark takes what travels on VL15 for a management datagram
  headers.grh.nxt_hdr = link::Grh{}.nxt_hdr;
  for (link::Gid* gid : {&headers.grh.sgid, &headers.grh.dgid}) {
    for (int i = 0; i < 16; i += 2) {
      if (i != 8 && random.chance(0.6)) (*gid)[i] = (*gid)[i + 1] = 0;
    }
  }
  return link::build(headers, Bytes(payload, 0x5a));
}

/// Packet i has direction i % 2.
inline void write_capture(const std::string& path, const std::vector<Bytes>& packets) {
  capture::CaptureWriter writer(path);
  for (std::size_t i = 0; i < packets.size(); ++i) {
    writer.write_packet(packets[i], 1'700'000'000'999'999'999 + i * 123'456'789, i % 2);
  }
  writer.flush();
}

struct Decoded {
  std::string output;
  std::string error;
};

inline Decoded decode_file(const std::string& path, const decode::Options& options) {
  Decoded decoded;
  char* text;
  std::size_t size;
  std::FILE* const out = open_memstream(&text, &size);
  try {
    decode::decode_capture(path, options, out);
  } catch (const InputError& error) {
    decoded.error = error.what();
  }
  std::fclose(out);
  decoded.output.assign(text, size);
  std::free(text);
  return decoded;
}

inline nlohmann::json decode_json(const std::string& path) {
  return nlohmann::json::parse(decode_file(path, {.json = true}).output);
}

}  // namespace lemni::test
