#include <gmock/gmock.h>

#include <functional>

#include "cmodel/runtime/capture/unwrap.hpp"
#include "tests/capture/captures.hpp"
#include "tests/capture/tshark.hpp"
#include "tests/roce/frames.hpp"

namespace lemni::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Wire = std::string;

constexpr int kEthernetLink = 1, kRawIp = 101, kCooked = 113, kCookedV2 = 276;

Wire big(std::uint64_t value, int bytes) {
  Wire wire;
  while (bytes-- > 0) wire += static_cast<char>(value >> 8 * bytes);
  return wire;
}

Wire ethernet(int type, const Wire& body) { return big(2, 6) + big(4, 6) + big(type, 2) + body; }
Wire tag(int id, int type, const Wire& body) { return big(id, 2) + big(type, 2) + body; }
Wire ipv4(int protocol, const Wire& body, const Wire& options = "", int fragment = 0) {
  return ethernet(0x0800, big(0x45 + options.size() / 4, 1) + big(0, 1) +
                              big(20 + options.size() + body.size(), 2) + big(fragment, 4) +
                              big(64, 1) + big(protocol, 1) + big(0, 2) +
                              big(0xc0000208c0000209, 8) + options + body);
}
Wire ipv6(int next, const Wire& body) {
  return ethernet(0x86dd, big(6U << 28, 4) + big(body.size(), 2) + big(next, 1) + big(64, 1) +
                              Wire(16, 1) + Wire(16, 2) + body);
}
Wire gre(int flags, int type, const Wire& rest) { return big(flags, 2) + big(type, 2) + rest; }
Wire erspan2(int session, const Wire& frame) {
  return gre(0x1000, 0x88be, big(1, 4) + big(0x1000, 2) + big(session, 2) + big(0, 4) + frame);
}
Wire erspan3(int options, const Wire& rest) {
  return gre(0x1000, 0x22eb, big(1, 4) + big(0x20000007, 4) + big(0, 6) + big(options, 2) + rest);
}
Wire vxlan(int vni, const Wire& frame) {
  return big(50000, 2) + big(4789, 2) + big(16 + frame.size(), 2) + big(0, 2) + big(8 << 24, 4) +
         big(vni << 8, 4) + frame;
}

struct Wrapping {
  int link;
  std::string wrappers;
  std::function<Wire(const Wire&)> wrap;
  bool known_to_tshark = true;
};

std::vector<Wrapping> wrappings() {
  const auto typed = [](const Wire& f) { return f.substr(12); };
  const auto bare = [](const Wire& f) { return f.substr(14); };
  const Wire limit_option = big(47, 1) + big(0x0004010401, 5) + big(0x0100, 2);
  return {
      {kRawIp, "", bare},
      {kCooked, "cooked 0", [=](auto f) { return big(0x00010006, 6) + big(0, 8) + typed(f); }},
      {kCooked, "cooked 0",
       [=](auto f) { return big(0x00010006, 6) + big(0, 8) + big(0x81000005, 4) + typed(f); }},
      {kCookedV2, "cooked 3",
       [=](auto f) {
         return f.substr(12, 2) + big(3, 6) + big(0x00010006, 4) + big(0, 8) + bare(f);
       }},
      {kEthernetLink, "vlan 7",
       [=](auto f) { return ethernet(0x88a8, tag(7, 0x8100, big(9, 2) + typed(f))); }},
      {kEthernetLink, "vlan 6 vlan 7",
       [=](auto f) {
         return ethernet(0x8100, tag(6, 0x9100, tag(7, 0x8100, big(9, 2) + typed(f))));
       }},
      {kEthernetLink, "erspan 0", [](auto f) { return ipv4(47, gre(0, 0x88be, f)); }},
      {kEthernetLink, "erspan 5",
       [](auto f) { return ipv4(47, erspan2(5, f), big(0x01010100, 4)) + "FCS."; }},
      {kEthernetLink, "erspan 5", [=](auto f) { return ipv6(60, limit_option + erspan2(5, f)); }},
      {kEthernetLink, "erspan 7", [](auto f) { return ipv6(47, erspan3(0, f)); }},
      {kEthernetLink, "erspan 7",
       [](auto f) { return ipv4(47, erspan3(1, big(3ULL << 58, 8) + f)); }},
      {kEthernetLink, "erspan 7", [=](auto f) { return ipv4(47, erspan3(2 << 10, bare(f))); },
       false},
      {kEthernetLink, "gre 0", [](auto f) { return ipv4(47, gre(0, 0x6558, f)); }},
      {kEthernetLink, "gre 77",
       [](auto f) { return ipv4(47, gre(0xb000, 0x6558, big(77, 8) + big(1, 4) + f)); }},
      {kEthernetLink, "gre 0", [=](auto f) { return ipv6(47, big(0, 2) + typed(f)); }},
      {kEthernetLink, "vxlan 99", [](auto f) { return ipv6(17, vxlan(99, f)); }},
      {kEthernetLink, "erspan 5 vxlan 99",
       [](auto f) { return ipv4(47, erspan2(5, ipv4(17, vxlan(99, f)))); }},
  };
}

class Unwrap : public testing::Test {
 protected:
  Wire frame(bool over_ipv6, std::uint8_t opcode = 0x04) {
    link::Headers h = roce::headers_between(1, 2, over_ipv6, opcode, random_);
    h.reth.dma_len = 40;
    Bytes bytes;
    to_frame(roce::config_of(1), link::build(h, Bytes(40, 0x5a)), roce::mac_of(2), bytes);
    return {bytes.begin(), bytes.end()};
  }

  std::string file_of(const std::vector<Wire>& frames, int link = kEthernetLink,
                      std::size_t snap = 65535) {
    Wire file = big(0xa1b2c3d400020004, 8) + big(0, 8) + big(65535, 4) + big(link, 4);
    for (const Wire& each : frames) {
      file += big(1, 8) + big(std::min(snap, each.size()), 4) + big(each.size(), 4) +
              each.substr(0, snap);
    }
    std::string path = folder_ / (std::to_string(files_++) + ".pcap");
    os::write_file(path, file);
    return path;
  }

  const os::ScratchFolder folder_;
  Random random_{1};
  int files_ = 0;
};

TEST_F(Unwrap, AWrongIcrcIsFoundInEveryWrapper) {
  for (const auto& [link, wrappers, wrap, known] : wrappings()) {
    Wire damaged = frame(false);
    damaged.back() ^= 1;
    const std::string path = file_of({wrap(frame(false)), wrap(frame(true)), wrap(damaged)}, link);
    const json decoded = decode_json(path);
    EXPECT_EQ(decoded["icrc_ok"], 2) << wrappers;
    EXPECT_EQ(decoded["icrc_bad"], 1) << wrappers;
    std::string found;
    for (const json& each : decoded["records"][1].value("wrappers", json::array())) {
      found += (found.empty() ? "" : " ") + std::string(each["name"]) + " " + each["id"].dump();
    }
    EXPECT_EQ(found, wrappers);
    const os::Outcome checked = run_lemni({"check", path});
    EXPECT_EQ(checked.status, 1) << wrappers;
    EXPECT_THAT(checked.output, HasSubstr("3  BROKEN  icrc"));
  }
}

TEST_F(Unwrap, TsharkFindsTheSamePacketInEveryWrapper) {
  TsharkFields fields;
  std::ranges::copy_if(kTsharkFields, std::back_inserter(fields), [](const auto& field) {
    return field.first.starts_with("infiniband") && !field.second.starts_with("/grh");
  });
  for (const int link : {kEthernetLink, kRawIp, kCooked, kCookedV2}) {
    std::vector<Wire> frames;
    for (const Wrapping& each : wrappings()) {
      if (each.link == link && each.known_to_tshark)
        frames.insert(frames.end(), {each.wrap(frame(false, 0x0a)), each.wrap(frame(true))});
    }
    const std::string path = file_of(frames, link);
    EXPECT_THAT(differences_from_tshark(path, decode_json(path)["records"], fields),
                testing::IsEmpty())
        << link;
  }
}

TEST_F(Unwrap, NoCutMakesAFrameMalformedAndNoDamageLeavesTheRecord) {
  const std::map<int, capture::Kind> kinds{{kEthernetLink, capture::Kind::ethernet},
                                           {kRawIp, capture::Kind::ip},
                                           {kCooked, capture::Kind::cooked},
                                           {kCookedV2, capture::Kind::cooked_v2}};
  capture::Unwrapped found;
  for (const auto& [link, wrappers, wrap, known] : wrappings()) {
    const Wire whole = wrap(frame(random_.chance(0.5)));
    for (std::size_t size = 0; size + 4 < whole.size(); ++size) {
      Bytes cut(whole.begin(), whole.begin() + size);
      unwrap({kinds.at(link), cut, whole.size()}, found);
      ASSERT_TRUE(found.frame.is_roce() ? found.is_cut() && !found.frame.malformed
                                        : found.is_cut_too_short())
          << wrappers << " " << size;
      if (size != 0) cut[random_.below(size)] = random_.next();
      unwrap({kinds.at(link), cut, size}, found);
      if (!found.frame.transport.empty()) {
        ASSERT_LE(&found.frame.transport.back(), &cut.back());
      }
    }
  }
}

TEST_F(Unwrap, WhatAMirrorTruncatedOrATunnelFragmentedIsNotCheckedAndBreaksNoRule) {
  const Wire start = frame(false).substr(0, 64);
  const std::string path = file_of(
      {ipv4(47, erspan2(0x405, start)), ipv4(47, gre(0, 0x88be, start)),
       ipv4(47, erspan2(5, start), "", 0x2000), ipv4(47, erspan2(5, start), "", 10), frame(true)});
  const json decoded = decode_json(path);
  EXPECT_EQ(decoded["not_checked"], 3);
  EXPECT_EQ(decoded["other"], 1);
  EXPECT_EQ(run_lemni({"check", path}).status, 0);
  EXPECT_EQ(decode_json(file_of({ipv4(47, erspan2(5, start))}))["malformed"], 1);
}

TEST_F(Unwrap, TheSameAddressesInTwoTunnelsAreTwoConnections) {
  const Wire send = frame(false);
  const json report = json::parse(
      run_lemni({"check", "--json", file_of({ipv4(17, vxlan(1, send)), ipv4(17, vxlan(2, send))})})
          .output);
  EXPECT_EQ(report["queue_pairs"], 2);
  EXPECT_EQ(report["resent_packets"], 0);
}

TEST_F(Unwrap, AFrameThatPassedTwoDevicesOfACookedCaptureIsNotResent) {
  const Wire send = frame(false);
  const Wire cooked = big(0x00010006, 6) + big(0, 8) + send.substr(12);
  const auto resent = [](const std::string& path) {
    return json::parse(run_lemni({"check", "--json", path}).output)["resent_packets"];
  };
  EXPECT_EQ(resent(file_of({cooked, cooked}, kCooked)), 0);
  EXPECT_EQ(resent(file_of({send, send})), 1);
}

TEST_F(Unwrap, NestingPastTheLimitIsRefused) {
  Wire nested = frame(false);
  for (std::size_t i = 0; i < capture::kMostWrappers; ++i) nested = ipv4(17, vxlan(1, nested));
  EXPECT_EQ(decode_json(file_of({nested}))["icrc_ok"], 1);
  EXPECT_THAT(decode_file(file_of({ipv4(17, vxlan(1, nested))}), {}).error,
              HasSubstr("limit of 16"));
}

TEST_F(Unwrap, ErfRecordsOfEthernetAreRead) {
  const Wire send = frame(false) + "FCS.";
  os::write_file(folder_ / "tap.erf", big(0, 8) + big(0x0204, 2) + big(18 + send.size(), 2) +
                                          big(send.size(), 4) + big(0, 2) + send);
  EXPECT_EQ(decode_json(folder_ / "tap.erf")["icrc_ok"], 1);
}

TEST_F(Unwrap, ACaptureWithNothingToCheckFailsAndSaysWhatItHolds) {
  const Wire arp = ethernet(0x0806, Wire(46, 0));
  for (const auto& [path, held] :
       {std::pair{file_of({}), "has no records"},
        {file_of({arp, ipv4(6, Wire(20, 0)), arp}), "2 ARP, 1 TCP"},
        {file_of({frame(false)}, kEthernetLink, 30), "1 cut too short"},
        {file_of({frame(false)}, kEthernetLink, 50), "1 cut by the snap"}}) {
    for (const char* command : {"check", "decode"}) {
      const os::Outcome outcome = run_lemni({command, path});
      EXPECT_EQ(outcome.status, 2) << command << " " << held;
      EXPECT_THAT(outcome.output, HasSubstr(held));
    }
  }
}

TEST_F(Unwrap, GzipGivesWhatThePlainFileGivesAndAnyCutIsAnError) {
  const std::string pcap = file_of(std::vector<Wire>(2000, frame(false))), pcapng = folder_ / "ng",
                    zipped = folder_ / "z";
  ASSERT_EQ(os::run({"editcap", "-F", "pcapng", pcap, pcapng}).status, 0);
  for (const std::string& path : {pcap, pcapng}) {
    // In two members, as from `cat a.gz b.gz`.
    os::run({"sh", "-c", R"((head -c 999 "$0" | gzip; tail -c +1000 "$0" | gzip) > "$1")", path,
             zipped});
    EXPECT_EQ(decode_file(zipped, {}).output, decode_file(path, {}).output);
    EXPECT_THAT(
        os::run({"sh", "-c", R"(cat "$1" | "$0" check --summary -)", lemni_program(), zipped})
            .output,
        HasSubstr("2000 packets"));
    Wire bytes = os::read_file(zipped);
    for (const std::size_t size :
         {std::size_t{3}, std::size_t{30}, bytes.size() / 2, bytes.size() - 8, bytes.size() - 1}) {
      os::write_file(zipped, bytes.substr(0, size));
      EXPECT_THAT(decode_file(zipped, {.summary = true}).error, HasSubstr("gzip file is cut off"))
          << size;
    }
    bytes[bytes.size() - 6] ^= 1;
    os::write_file(zipped, bytes);
    EXPECT_THAT(decode_file(zipped, {.summary = true}).error, HasSubstr("gzip file is damaged"));
  }
}

}  // namespace
}  // namespace lemni::test
