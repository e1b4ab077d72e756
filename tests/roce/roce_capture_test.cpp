#include <gmock/gmock.h>

#include "tb/tools/check/check.hpp"
#include "tests/capture/captures.hpp"
#include "tests/roce/frames.hpp"
#include "tests/roce/tshark.hpp"

namespace lemni::roce {
namespace {

using testing::HasSubstr;

class RoceCapture : public testing::Test {
 protected:
  std::string file_of(const std::vector<Bytes>& frames) {
    std::string path = folder_ / "frames.pcap";
    capture::CaptureWriter writer(path, capture::Link::ethernet);
    for (const Bytes& frame : frames) writer.write_frame(frame, 0);
    writer.flush();
    return path;
  }

  /// SENDs of one connection on each kind of network.
  std::vector<Bytes> sends() {
    std::vector<Bytes> frames;
    for (int kind = 0; kind < 4; ++kind) {
      link::Headers h = headers_between(1, 2, kind >= 2, 0x04, random_);
      const Config config = config_of(1, kind % 2 ? std::optional<std::uint16_t>(9) : std::nullopt);
      for (int size = 0; size < 5; ++size, h.bth.psn = h.bth.psn + 1) {
        to_frame(config, link::build(h, Bytes(40 + size, 0x5a)), mac_of(2), frames.emplace_back());
      }
    }
    return frames;
  }

  check::Summary checked(const std::string& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> out(std::tmpfile(), std::fclose);
    return decode::check_capture(path, {}, out.get());
  }

  os::ScratchFolder folder_{std::filesystem::temp_directory_path()};
  Random random_{1};
};

TEST_F(RoceCapture, RealCapturesRaiseNoAlarmAndReadAsTsharkReadsThem) {
  REQUIRE_OUTSIDE_DATA();
  for (const auto& [name, count] : {std::pair{"rocev2-rc-send", 68}, {"roce-mellanox", 3}}) {
    const std::string path = test::outside_data("captures/" + std::string(name) + ".pcap");
    const nlohmann::json decoded = test::decode_json(path);
    EXPECT_EQ(decoded["icrc_ok"], count);
    EXPECT_THAT(differences_from_tshark(path, decoded["records"]), testing::IsEmpty());
    const check::Summary summary = checked(path);
    EXPECT_EQ(summary.packets, count);
    EXPECT_EQ(summary.broken_rules(), 0);
  }
}

TEST_F(RoceCapture, TsharkAgreesOnEveryKindOfFrame) {
  std::vector<Bytes> frames = sends();
  for (int i = 0; i < 20; i += 2) mark_congestion(frames[i]);
  frames.push_back(
      build_pause(mac_of(1), {.priorities = 0x88, .quanta = {0, 0, 0, 5, 0, 0, 0, 9}}));
  const std::string path = file_of(frames);
  EXPECT_THAT(differences_from_tshark(path, test::decode_json(path)["records"]),
              testing::IsEmpty());
  EXPECT_THAT(test::decode_file(path, {.verbose = true}).output,
              testing::AllOf(HasSubstr("RoCEv2  VLAN 9"), HasSubstr("10.1.2.1 > 10.1.2.2  CE"),
                             HasSubstr("ipv6 ip_ver=6"), HasSubstr("1 pause frames")));
}

TEST_F(RoceCapture, DamageAndLossAreFoundAndOtherTrafficIsSkipped) {
  std::vector<Bytes> frames = sends();
  frames[1][60] ^= 1;
  frames[6].resize(70);
  frames.erase(frames.begin() + 12);
  frames.emplace_back(60, 0xff);
  const std::string path = file_of(frames);
  const nlohmann::json decoded = test::decode_json(path);
  for (const char* total : {"icrc_bad", "malformed", "other"})
    EXPECT_EQ(decoded[total], 1) << total;
  const check::Summary summary = checked(path);
  EXPECT_EQ(summary.queue_pairs, 4);
  EXPECT_EQ(summary.count(check::Topic::icrc), 1);
  EXPECT_EQ(summary.count(check::Topic::packet_length), 1);
  EXPECT_GE(summary.count(check::Topic::psn_gap), 1);
  EXPECT_EQ(summary.broken_rules(), 2);
}

TEST_F(RoceCapture, NoSnapLengthRaisesAnAlarm) {
  const Bytes frame = sends().back();
  const std::string whole = os::read_file(file_of({frame})), path = folder_ / "cut.pcap";
  constexpr std::size_t kFileHeaderBytes = 24, kCapturedLengthAt = 32, kFrameAt = 40;
  for (std::size_t size = 0; size < frame.size(); ++size) {
    std::string cut = whole.substr(0, kFrameAt + size);
    cut[kCapturedLengthAt] = static_cast<char>(size);
    os::write_file(path, cut + whole.substr(kFileHeaderBytes));
    const nlohmann::json decoded = test::decode_json(path);
    EXPECT_EQ(int{decoded["not_checked"]} + int{decoded["other"]}, 1) << size;
    EXPECT_EQ(checked(path).broken_rules(), 0) << size;
  }
}

TEST_F(RoceCapture, RandomDamageGivesAWholeReport) {
  std::vector<Bytes> frames;
  while (frames.size() < 2000) {
    for (Bytes& frame : sends()) {
      frame[random_.below(80)] = random_.next();
      if (random_.chance(0.2)) frame.resize(random_.below(frame.size()));
      frames.push_back(frame);
    }
  }
  const std::string path = file_of(frames);
  const nlohmann::json decoded = test::decode_json(path);
  EXPECT_EQ(decoded["records"].size(), frames.size());
  EXPECT_EQ(decoded["roce"], checked(path).packets);
}

}  // namespace
}  // namespace lemni::roce
