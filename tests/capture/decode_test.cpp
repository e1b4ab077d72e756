#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/capture/erf.hpp"
#include "tests/capture/captures.hpp"
#include "tests/capture/tshark.hpp"

namespace lemni::test {
namespace {

using link::Lnh;
using nlohmann::json;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::size_t kPcapHeaderBytes = 24;
constexpr std::size_t kLinkTypeAt = 20;
constexpr std::uint8_t kRcSendOnly = 4;

// Totals that are not named must be zero.
void expect_totals(json report, const std::map<std::string, int>& expected) {
  for (const char* key : {"records", "error"}) report.erase(key);
  for (const auto& [key, count] : expected) EXPECT_TRUE(report.contains(key)) << key;
  for (const auto& [key, count] : report.items()) {
    EXPECT_EQ(count, expected.contains(key) ? expected.at(key) : 0) << key;
  }
}

void expect_all_good(const json& report, int packets) {
  expect_totals(report, {{"packets", packets}, {"icrc_ok", packets}, {"vcrc_ok", packets}});
}

class Decode : public testing::Test {
 protected:
  Decode() {
    for (std::size_t i = 0; i < 6; ++i) {
      packets_.push_back(
          random_packet(i % 2 ? Lnh::global : Lnh::local, kRcSendOnly, 29 * i, random_));
    }
    write_capture(pcap_, packets_);
  }

  std::string file_of(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(folder_ / name);  // far quicker than overwriting
    os::write_file(folder_ / name, bytes);
    return folder_ / name;
  }

  std::string editcap(const std::string& format, const std::string& option,
                      const std::string& from) const {
    std::string path = folder_ / (format + option);
    EXPECT_EQ(os::run({"editcap", "-F", format, option, from, path}).status, 0);
    return path;
  }

  // As a tap stores them: padded to 8 bytes, here with two extension headers on every other one.
  std::string raw_erf() const {
    std::string file;
    capture::CaptureReader reader(pcap_);
    Bytes bytes;
    while (const auto record = reader.next()) {
      capture::erf::wrap(*record, bytes);
      if (record->direction == 1) {
        bytes[8] |= 0x80;
        bytes.insert(bytes.begin() + 16, {0x83, 0, 0, 0, 0, 0, 0, 0, 0x03, 0, 0, 0, 0, 0, 0, 0});
      }
      bytes.resize((bytes.size() + 7) / 8 * 8);
      bytes[10] = bytes.size() >> 8;
      bytes[11] = bytes.size();
      file.append(bytes.begin(), bytes.end());
    }
    return file;
  }

  Random random_{1};
  const os::ScratchFolder folder_;
  const std::string pcap_ = folder_ / "made.pcap";
  std::vector<Bytes> packets_;
};

TEST_F(Decode, EveryFieldOfTheRealCaptureIsWhatTsharkShowsAndEveryCrcIsGood) {
  REQUIRE_OUTSIDE_DATA();
  const std::string path = outside_data(kRealCapture);
  json report = decode_json(path);
  expect_all_good(report, 43);
  EXPECT_EQ(decode_json(editcap("pcapng", "-t0", path)), report);
  EXPECT_THAT(differences_from_tshark(path, report["records"]), IsEmpty());
}

TEST_F(Decode, TsharkReadsEveryFieldThatWasWritten) {
  capture::CaptureWriter writer(pcap_);
  int packets = 0;
  for (int opcode = 0; opcode < link::kCnpOpcode; ++opcode) {
    // tshark takes RD's opcodes for those of DC, whose BTH is longer.
    if (!link::is_defined(opcode) || link::Service(opcode >> 5) == link::Service::rd) continue;
    const Lnh lnh = ++packets % 2 ? Lnh::local : Lnh::global;
    writer.write_packet(random_packet(lnh, opcode, 0, random_), random_.next() >> 4, packets % 4);
  }
  writer.write_flow_control(link::build_flow_control({1, 0xabc, {7}, 0x123}), 5, 1);
  writer.flush();

  json report = decode_json(pcap_);
  expect_totals(report, {{"packets", packets},
                         {"icrc_ok", packets},
                         {"vcrc_ok", packets},
                         {"flow_control", 1},
                         {"lpcrc_ok", 1}});
  EXPECT_EQ(report["records"].back()["time"], "0.000000005");
  report["records"][1]["lrh"]["sl"] = 99;  // the comparison has to find this, and only this
  EXPECT_THAT(differences_from_tshark(pcap_, report["records"]),
              testing::ElementsAre(testing::StartsWith("2/lrh/sl: 99")));
}

TEST_F(Decode, PcapngAndRawErfGiveWhatPcapGives) {
  const json expected = decode_json(pcap_);
  expect_all_good(expected, 6);
  EXPECT_EQ(decode_json(editcap("pcapng", "-t0", pcap_)), expected);
  const std::string erf = file_of("raw.erf", raw_erf());
  EXPECT_EQ(decode_json(erf), expected);
  EXPECT_THAT(differences_from_tshark(erf, expected["records"]), IsEmpty());
}

TEST_F(Decode, ReadsLinkType247InBigEndianOrder) {
  std::string file;
  const auto put = [&](std::initializer_list<std::size_t> words) {
    for (const std::size_t word : words) {
      for (int shift = 24; shift >= 0; shift -= 8) file += static_cast<char>(word >> shift);
    }
  };
  put({0xa1b2c3d4, 0x00020004, 0, 0, 0xffff, 247});
  for (const Bytes& packet : packets_) {
    put({7, 250, packet.size(), packet.size()});
    file.append(packet.begin(), packet.end());
  }
  const json report = decode_json(file_of("bare.pcap", file));
  expect_all_good(report, 6);
  EXPECT_EQ(report["records"][5]["time"], "7.000250000");
  EXPECT_EQ(report["records"][5]["bth"], decode_json(pcap_)["records"][5]["bth"]);
}

TEST_F(Decode, EachCrcGetsItsOwnVerdict) {
  packets_[0][0] ^= 0x10;  // the VL, which the ICRC leaves out
  packets_[2][25] ^= 1;    // payload
  packets_[4].resize(packets_[4].size() - 4);
  packets_.push_back(random_packet(Lnh::raw_ether_type, 0, 32, random_));
  write_capture(pcap_, packets_);
  const json report = decode_json(pcap_);
  expect_totals(report, {{"packets", 7},
                         {"icrc_ok", 4},
                         {"icrc_bad", 1},
                         {"vcrc_ok", 4},
                         {"vcrc_bad", 2},
                         {"malformed", 1}});
  EXPECT_EQ(report["records"][0]["icrc"], "ok");
  EXPECT_EQ(report["records"][0]["vcrc"], "bad");
  EXPECT_FALSE(report["records"][6].contains("icrc"));

  const std::string text = decode_file(pcap_, {.bad_only = true}).output;
  EXPECT_EQ(std::ranges::count(text, '\n'), 3 + 2) << text;
  EXPECT_THAT(text, testing::StartsWith("     1    0.000000000  dir 0    26 B  ICRC ok  VCRC bad"));
  EXPECT_THAT(text, HasSubstr("\n     3    0.246913578  dir 0    86 B  ICRC bad  VCRC bad"));
  EXPECT_THAT(text, HasSubstr("[malformed: shorter than its LRH.PktLen says]"));
}

TEST_F(Decode, FlowControlPacketsAreCheckedAndCountedApart) {
  const link::FlowControlBytes good = link::build_flow_control({0, 1, {2}, 3});
  link::FlowControlBytes bad = good;
  bad[1] ^= 1;
  std::string file;
  Bytes record;
  for (const Bytes& bytes : {Bytes(good.begin(), good.end()), Bytes(good.begin(), good.end() - 1),
                             Bytes(bad.begin(), bad.end())}) {
    capture::erf::wrap({capture::Kind::flow_control, bytes}, record);
    file.append(record.begin(), record.end());
  }
  expect_totals(decode_json(file_of("link.erf", file)),
                {{"flow_control", 3}, {"lpcrc_ok", 1}, {"lpcrc_bad", 1}, {"malformed", 1}});
}

TEST_F(Decode, APacketCutByTheSnapLengthIsNotChecked) {
  const json report = decode_json(editcap("pcapng", "-s60", pcap_));
  expect_totals(report, {{"packets", 6}, {"icrc_ok", 1}, {"vcrc_ok", 1}, {"not_checked", 5}});
  EXPECT_EQ(report["records"][5]["icrc"], "not checked");
  EXPECT_EQ(report["records"][5]["bth"], decode_json(pcap_)["records"][5]["bth"]);
  for (const char* inside_a_header : {"-s4", "-s20"}) {
    expect_totals(decode_json(editcap("pcap", inside_a_header, pcap_)),
                  {{"packets", 6}, {"not_checked", 6}});
  }
}

TEST_F(Decode, AFileCutAtAnyByteGivesThePacketsBeforeTheCutAndAMessage) {
  const std::string pcapng = editcap("pcapng", "-t0", pcap_);
  for (const std::string& file : {os::read_file(pcap_), os::read_file(pcapng), raw_erf()}) {
    int packets = 6;
    for (std::size_t size = file.size() - 1; size > file.size() - 500; --size) {
      const Decoded cut =
          decode_file(file_of("cut", file.substr(0, size)), {.json = true, .summary = true});
      const json report = json::parse(cut.output);
      ASSERT_EQ(report.value("error", ""), cut.error);
      if (cut.error.empty()) {  // between two records
        expect_all_good(report, --packets);
      } else {
        expect_all_good(report, packets - 1);
        ASSERT_THAT(cut.error, HasSubstr("cut off in record " + std::to_string(packets)));
      }
    }
    EXPECT_LT(packets, 5);
  }
}

TEST_F(Decode, OtherTrafficIsCountedAndOtherFilesAreRefusedInPlainWords) {
  std::string erf = raw_erf();
  erf[8] = 2;  // Ethernet
  expect_totals(decode_json(file_of("mixed", erf)),
                {{"packets", 5}, {"icrc_ok", 5}, {"vcrc_ok", 5}, {"other", 1}});

  std::string pcap = os::read_file(pcap_);
  expect_all_good(decode_json(file_of("no records", pcap.substr(0, kPcapHeaderBytes))), 0);
  pcap[kLinkTypeAt] = 9;
  for (const auto& [path, message] : std::map<std::string, std::string>{
           {file_of("ppp", pcap), "holds PPP, not native InfiniBand"},
           {file_of("header", pcap.substr(0, 10)), "cut off in its header"},
           {file_of("text", "a line, \nand then some more text\n"), "not a pcap, pcapng or ERF"},
           {file_of("empty", ""), "is empty"},
           {folder_ / "absent", "No such file"},
           {folder_.path(), "Is a directory"}}) {
    const Decoded decoded = decode_file(path, {});
    EXPECT_THAT(decoded.error, testing::AllOf(HasSubstr(path), HasSubstr(message)));
    EXPECT_EQ(decoded.output, "");
  }
}

TEST_F(Decode, DamagedFilesGiveValidJsonOrARefusal) {
  int reports = 0;
  for (const std::string& file : {os::read_file(pcap_), raw_erf()}) {
    for (int round = 0; round < 200; ++round) {
      std::string damaged = file;
      for (int i = 0; i < 8; ++i) damaged[random_.below(file.size())] = random_.next();
      const std::string path = file_of("damaged", damaged);
      const Decoded decoded = decode_file(path, {.json = true});
      ASSERT_TRUE(decoded.output.empty() ? !decoded.error.empty() : json::accept(decoded.output));
      ASSERT_EQ(decode_file(path, {.verbose = true}).error, decoded.error);
      reports += !decoded.output.empty();
    }
  }
  EXPECT_GT(reports, 300);
}

TEST_F(Decode, AWriterSaysWhenItsFileIsLost) {
  EXPECT_THROW(capture::CaptureWriter(folder_ / "no/such.pcap"), InputError);
  EXPECT_THROW(write_capture("/dev/full", packets_), InputError);
}

TEST_F(Decode, TheProgramReadsAPipeAndTellsTheOutcomeByItsStatus) {
  for (const std::string& path : {pcap_, file_of("raw.erf", raw_erf())}) {
    const os::Outcome piped =
        os::run({"sh", "-c", R"(cat "$1" | "$0" decode --json -)", lemni_program(), path});
    EXPECT_EQ(piped.status, 0);
    expect_all_good(json::parse(piped.output), 6);
  }
  EXPECT_EQ(run_lemni({"decode", file_of("cut", raw_erf().substr(0, 100))}).status, 2);
  packets_[1].back() ^= 1;
  write_capture(pcap_, packets_);
  EXPECT_EQ(run_lemni({"decode", pcap_}).status, 1);
}

}  // namespace
}  // namespace lemni::test
