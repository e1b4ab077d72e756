#include <gmock/gmock.h>

#include <map>
#include <sstream>
#include <string>

#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/common/error.hpp"
#include "lemni/link/crc.hpp"
#include "tests/link/sample_packets.hpp"

namespace lemni::link {
namespace {

using test::Bytes;
using testing::HasSubstr;
using testing::ThrowsMessage;

// tshark's names for the model's fields. It knows no XRCETH, and files an AtomicETH's address and
// key under the RETH.
const std::map<std::string, std::string> kTsharkNames = {
    {"lrh.vl", "lrh.vl"},
    {"lrh.lver", "lrh.lver"},
    {"lrh.sl", "lrh.sl"},
    {"lrh.lnh", "lrh.lnh"},
    {"lrh.dlid", "lrh.dlid"},
    {"lrh.pkt_len", "lrh.pktlen"},
    {"lrh.slid", "lrh.slid"},
    {"rwh.ether_type", "rwh.etype"},
    {"grh.ip_ver", "grh.ipver"},
    {"grh.tclass", "grh.tclass"},
    {"grh.flow_label", "grh.flowlabel"},
    {"grh.pay_len", "grh.paylen"},
    {"grh.nxt_hdr", "grh.nxthdr"},
    {"grh.hop_lmt", "grh.hoplmt"},
    {"bth.opcode", "bth.opcode"},
    {"bth.se", "bth.se"},
    {"bth.mig_req", "bth.m"},
    {"bth.pad_cnt", "bth.padcnt"},
    {"bth.tver", "bth.tver"},
    {"bth.p_key", "bth.p_key"},
    {"bth.dest_qp", "bth.destqp"},
    {"bth.ack_req", "bth.a"},
    {"bth.psn", "bth.psn"},
    {"rdeth.ee_context", "rdeth.eecnxt"},
    {"deth.q_key", "deth.q_key"},
    {"deth.src_qp", "deth.srcqp"},
    {"reth.va", "reth.va"},
    {"reth.r_key", "reth.r_key"},
    {"reth.dma_len", "reth.dmalen"},
    {"atomic_eth.va", "reth.va"},
    {"atomic_eth.r_key", "reth.r_key"},
    {"atomic_eth.swap_add", "atomiceth.swapdt"},
    {"atomic_eth.compare", "atomiceth.cmpdt"},
    {"aeth.syndrome", "aeth.syndrome"},
    {"aeth.msn", "aeth.msn"},
    {"atomic_ack_eth.original", "atomicacketh.origremdt"},
    {"imm_dt.data", "immdt"},
    {"ieth.r_key", "ieth"},
};

using Fields = std::map<std::string, std::uint64_t>;

Fields model_fields(const Bytes& bytes) {
  const Packet packet = parse(bytes);
  Fields fields;
  Headers::for_each(packet.headers, [&]<class H>(Header id, const H& header) {
    H::describe(header, [&]<class Field>(const char* name, unsigned, const Field& field) {
      const auto known = kTsharkNames.find(std::string(H::kName) + "." + name);
      if constexpr (!std::is_same_v<Field, Gid>) {
        if (packet.present.has(id) && known != kTsharkNames.end())
          fields[known->second] = to_number(field);
      }
    });
  });
  return fields;
}

std::vector<Fields> tshark_fields(const std::filesystem::path& capture) {
  std::vector<std::string> names, command{"tshark", "-r", capture, "-Tfields", "-Eoccurrence=l"};
  for (const auto& [ours, name] : kTsharkNames) {
    if (std::find(names.begin(), names.end(), name) != names.end()) continue;
    names.push_back(name);
    command.push_back("-einfiniband." + name);
  }
  std::vector<Fields> packets;
  std::istringstream lines(os::run(command).output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find('\t') == std::string::npos) continue;  // A warning, not a packet.
    Fields& fields = packets.emplace_back();
    std::istringstream cells(line);
    std::string cell;
    for (auto name = names.begin(); std::getline(cells, cell, '\t'); ++name) {
      const bool is_bytes = *name == "immdt" || *name == "ieth";
      if (!cell.empty()) fields[*name] = std::stoull(cell, nullptr, is_bytes ? 16 : 0);
    }
    // tshark also shows a payload that looks like IP over InfiniBand as a raw header.
    if (fields.contains("bth.opcode")) fields.erase("rwh.etype");
  }
  return packets;
}

// tshark 4.0 looks for an RDETH eight bytes after the BTH. Linux's rxe driver, like Lemni, puts it
// straight after. Eight bytes of payload make way, so that the size stays.
Bytes as_tshark_reads_it(Bytes bytes) {
  const Packet packet = parse(bytes);
  if (!packet.present.has(Header::rdeth)) return bytes;
  const std::size_t after_bth = wire_bytes(headers_of(packet.headers.lrh.lnh, 0));
  std::shift_right(bytes.begin() + after_bth, bytes.end(), 8);
  return bytes;
}

// tshark 4.0 also lays out these two differently.
bool tshark_differs_on(int opcode) {
  return opcode == make_opcode(Service::rd, Operation::acknowledge) ||
         opcode == make_opcode(Service::rd, Operation::resync);
}

TEST(Packet, RealOnesHaveTsharksFieldsAndRebuildByteForByte) {
  REQUIRE_OUTSIDE_DATA();
  const auto packets = test::real_packets();
  const auto expected = tshark_fields(test::outside_data(test::kRealCapture));
  ASSERT_EQ(packets.size(), 43);
  ASSERT_EQ(expected.size(), 43);
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const Packet packet = parse(packets[i]);
    EXPECT_EQ(model_fields(packets[i]), expected[i]) << "packet " << i;
    EXPECT_EQ(build(packet.headers, packet.payload), packets[i]) << "packet " << i;
    EXPECT_EQ(test::with_reference_crcs(packets[i]), packets[i]) << "packet " << i;
  }
}

TEST(Packet, EveryOpcodeCarriesTheHeadersThatTsharkExpects) {
  const os::ScratchFolder folder;
  capture::CaptureWriter writer(folder / "opcodes.pcap");
  Random random(1);
  std::vector<Bytes> packets;
  for (int opcode = 0; opcode < make_opcode(Service::cnp, {}); ++opcode) {
    for (const Lnh lnh : {Lnh::local, Lnh::global, Lnh::raw_ether_type}) {
      if (!is_defined(opcode) || tshark_differs_on(opcode)) continue;
      Headers headers = test::random_headers(random, lnh, opcode);
      headers.grh.nxt_hdr = Grh{}.nxt_hdr;
      packets.push_back(build(headers, Bytes(opcode % 4 + 16)));
      writer.write_packet(as_tshark_reads_it(packets.back()), 0, 0);
    }
  }
  writer.flush();
  const auto expected = tshark_fields(folder / "opcodes.pcap");
  ASSERT_EQ(expected.size(), packets.size());
  for (std::size_t i = 0; i < packets.size(); ++i) {
    EXPECT_EQ(model_fields(packets[i]), expected[i])
        << opcode_name(parse(packets[i]).headers.bth.opcode);
  }
}

TEST(Packet, XrcIsRcWithAnXrcethOnEachRequest) {
  const auto extended = [](Operation operation) {
    return kExtendedHeaders[make_opcode(Service::xrc, operation)];
  };
  using enum Header;
  EXPECT_EQ(extended(Operation::send_only), (HeaderSet{xrceth}));
  EXPECT_EQ(extended(Operation::write_only_immediate), (HeaderSet{xrceth, reth, imm_dt}));
  EXPECT_EQ(extended(Operation::acknowledge), (HeaderSet{aeth}));
}

TEST(Packet, ParsingGivesBackWhatWasBuiltAtEveryPadCount) {
  Random random(2);
  std::size_t longest = 0;
  for (int i = 0; i < 2048; ++i) {
    Headers headers = test::random_headers(random, i & 256 ? Lnh::global : Lnh::local, i % 256);
    const Bytes payload = test::random_bytes(random, i / 512);
    const Bytes bytes = build(headers, payload);
    Packet packet{.headers = headers};
    parse(bytes, packet);
    fill_lengths(headers, payload.size());
    ASSERT_EQ(packet.malformed, Malformed::no);
    ASSERT_EQ(packet.headers, headers);
    ASSERT_EQ(Bytes(packet.payload.begin(), packet.payload.end()), payload);
    longest = std::max(longest, wire_bytes(packet.present));
  }
  EXPECT_EQ(longest, kMaxHeaderBytes);
}

TEST(Packet, EachWrongLengthIsNamed) {
  Bytes bytes = build({.bth = {.opcode = make_opcode(Service::rc, Operation::fetch_add)}});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const Packet cut = parse(Bytes(bytes.begin(), bytes.begin() + size));
    EXPECT_EQ(cut.malformed, Malformed::shorter_than_pkt_len);
    EXPECT_EQ(wire_bytes(cut.present), size < 8 ? 0 : size < 20 ? 8 : size < 48 ? 20 : 48);
  }
  bytes.push_back(0);
  EXPECT_EQ(parse(bytes).malformed, Malformed::longer_than_pkt_len);
  bytes.resize(bytes.size() - 5);
  --bytes[5];
  EXPECT_EQ(parse(bytes).malformed, Malformed::pkt_len_too_small);
}

TEST(Packet, BuildingRefusesWhatCannotBeSent) {
  EXPECT_THAT([] { build({}, Bytes(4097)); }, ThrowsMessage<InputError>(HasSubstr("4097 bytes")));
  EXPECT_THAT([] { build({.lrh = {.sl = 16}}); }, ThrowsMessage<InputError>(HasSubstr("lrh.sl")));
}

TEST(Crc, EveryPathAgreesWithZlibAtEveryLength) {
  Random random(3);
  for (std::size_t size = 14; size < 4300; size += size < 600 ? 1 : 37) {
    for (int lnh = 0; lnh < 4; ++lnh) {
      Bytes packet = test::random_bytes(random, size);
      packet[1] = (packet[1] & ~3) | lnh;
      const Bytes right = test::with_reference_crcs(packet);
      for (int path = 0; path <= static_cast<int>(kFastestCrcPath); ++path) {
        Bytes filled = packet;
        fill_crcs(filled, CrcPath(path));
        ASSERT_EQ(filled, right) << "path " << path;
        ASSERT_TRUE(check_crcs(right, CrcPath(path)).ok()) << "path " << path;
      }
    }
  }
}

TEST(Crc, OnlyTheVcrcNoticesBitsThatMayChangeOnTheWay) {
  for (const Lnh lnh : {Lnh::local, Lnh::global}) {
    const Bytes good = build({.lrh = {.lnh = lnh}}, Bytes(30));
    int unnoticed = 0;
    for (std::size_t bit = 0; bit < 8 * (good.size() - kVcrcBytes); ++bit) {
      if (bit == 9) continue;  // This one would make the packet raw.
      Bytes bad = good;
      bad[bit / 8] ^= 1 << bit % 8;
      EXPECT_FALSE(check_crcs(bad).vcrc_ok);
      unnoticed += check_crcs(bad).icrc_ok;
    }
    EXPECT_EQ(unnoticed, lnh == Lnh::local ? 4 + 8 : 62 + 8 + 20 + 8 + 8);
  }
}

TEST(Crc, TooFewBytesFailTheCheckAndCannotBeFilled) {
  for (Bytes bytes(13, 2); !bytes.empty(); bytes.pop_back()) {
    EXPECT_FALSE(check_crcs(bytes).icrc_ok || check_crcs(bytes).vcrc_ok);
    EXPECT_THROW(fill_crcs(bytes), InputError);
  }
}

TEST(FlowControl, HasItsFieldsInOrderAndAnyFlippedBitIsCaught) {
  const FlowControl fields{.op = 1, .fctbs = 0x234, .vl = {5}, .fccl = 0x678};
  const FlowControlBytes bytes = build_flow_control(fields);
  EXPECT_EQ(Bytes(bytes.begin(), bytes.begin() + 4), (Bytes{0x12, 0x34, 0x56, 0x78}));
  EXPECT_EQ(parse_flow_control(bytes), fields);
  for (int bit = 0; bit < 48; ++bit) {
    FlowControlBytes bad = bytes;
    bad[bit / 8] ^= 1 << bit % 8;
    EXPECT_FALSE(parse_flow_control(bad));
  }
}

TEST(StrongTypes, PsnsWrapAndLidsKnowTheirRange) {
  EXPECT_EQ(Psn{0xffffff} + 2, Psn{1});
  EXPECT_EQ(Psn{1} - Psn{0xffffff}, 2);
  EXPECT_EQ(Psn{0xffffff} - Psn{1}, -2);
  EXPECT_TRUE(Lid{0xbfff}.is_unicast() && Lid{0xc000}.is_multicast() &&
              Lid{0xffff}.is_permissive());
  EXPECT_FALSE(Lid{0}.is_unicast() || Lid{0xffff}.is_multicast());
  EXPECT_TRUE(Lid{0x13}.belongs_to(Lid{0x10}, 2));
  EXPECT_FALSE(Lid{0x14}.belongs_to(Lid{0x10}, 2));
}

}  // namespace
}  // namespace lemni::link
