#include "lemni/mgmt/module.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

#include "cmodel/runtime/subnet/module_file.hpp"
#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/phy/link_mode.hpp"
#include "tb/tools/module/module_report.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/text.hpp"

namespace lemni::mgmt {
namespace {

using enum phy::Speed;
using testing::HasSubstr;

struct Image : std::vector<std::uint8_t> {
  using vector::vector;
  void put(int at, std::initializer_list<int> bytes) { std::ranges::copy(bytes, begin() + at); }
  void put(int at, std::string_view text) { std::ranges::copy(text, begin() + at); }
  void seal(int first, int sum) { at(sum) = std::accumulate(begin() + first, begin() + sum, 0); }
};

/// An active optical cable for FDR and EDR.
Image qsfp() {
  Image image(640);
  image.put(0, {0x11, 0x07});
  image.put(22, {0xfe, 0x80, 0, 0, 0x80, 0xe8});
  image.put(34, {0x27, 0x10, 0, 1, 0x13, 0x88, 0x13, 0x88, 0x0e, 0xa6});
  image.put(128, {0x11, 0, 0x23});
  image.put(146, {30, 0x00});
  image.put(148, "Lemni           ");
  image.put(164, {0x18, 0x00, 0x02, 0xc9});
  image.put(168, "AOC-30\x1b[m");
  image.put(184, "B1\x42\x68");
  image.put(196, "S123            240229");
  image.put(512, {0x4b, 0, 0xfb, 0, 0x46, 0, 0, 0});
  image.put(560, {0x4e, 0x20, 0x01, 0xf4, 0x3a, 0x98, 0x03, 0xe8});
  image.seal(128, 191);
  image.seal(192, 223);
  return image;
}

/// A transceiver of two lanes, for NDR and, in its ninth application, HDR.
Image osfp() {
  Image image(128 * 19);
  image.put(0, {0x19, 0x52, 0x04});
  image.put(14, {0x4c, 0x40, 0x7f, 0xbc});
  for (int application = 0; application < 8; ++application) image[86 + 4 * application] = 0x11;
  image[90] = 0x32;
  image.put(128, "\x19Lemni");
  image.put(148, "OSFP-DR");
  image.put(166, "S456            251231");
  image.put(203, {0x0c, 0, 0, 0, 0, 0, 0, 0xfc, 0, 0x06});
  image.put(128 + 138, {0x66, 0x6c});
  image.put(128 + 159, {0x03, 0x0f});
  image.put(128 + 223, {0x31, 0, 0, 0, 0xff, 0, 0, 0, 0x30});
  image.put(256 + 128, {0x50, 0, 0xfb, 0, 0x4b, 0, 0, 0});
  image.put(128 * 17 + 154, {0x4e, 0x20});
  image.put(128 * 17 + 172, {0x4e, 0x20});
  image.put(128 * 17 + 186, {0x13, 0x88});
  image.seal(128, 222);
  image.seal(128 + 130, 128 + 255);
  image.seal(256 + 128, 256 + 255);
  return image;
}

std::string as_ethtool_prints(const Image& image) {
  std::string text = "Offset\t\tValues\n------\t\t------";
  for (std::size_t at = 0; at < image.size(); ++at) {
    text +=
        (at % 16 == 0 ? fmt::format("\n{:#06x}:\t\t", at) : "") + fmt::format("{:02x} ", image[at]);
  }
  return text + "\n";
}

using test::replaced;

/// What is printed for a file with this content, or its error.
std::string report(const std::string& content) {
  const os::ScratchFolder folder;
  os::write_file(folder / "dump", content);
  try {
    return tb::module_text(run::read_module(folder / "dump"));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Module, ARealCableReadsAsItsSourceDescribesIt) {
  REQUIRE_OUTSIDE_DATA();
  const Module module = run::read_module(test::outside_data("eeprom/qsfp28-passive-copper.bin"));
  EXPECT_EQ(module.vendor, "FS");
  EXPECT_EQ(module.part, "Q28-PCxx");
  EXPECT_EQ(module.length_m, 1);
  EXPECT_EQ(module.speeds, mask(sdr, ddr, qdr, fdr, edr));
  EXPECT_TRUE(module.passive);
  EXPECT_EQ(module.checksums.size(), 2);
  EXPECT_TRUE(module.intact());
}

TEST(Module, Sff8636GivesIdentitySpeedsAndMonitorsWithTheirLimits) {
  EXPECT_EQ(tb::module_text(decode_module(qsfp())), R"(standard           SFF-8636
form               QSFP28
vendor             Lemni
oui                00:02:c9
part               AOC-30?[m
revision           B1
serial             S123
date               2024-02-29
connector          none
technology         850 nm VCSEL
length             30 m
wavelength         850 nm
InfiniBand speeds  FDR, EDR
a port offers      SDR, FDR10, FDR, EDR
base checksum      good
extended checksum  good
temperature        -1.50 C, low warning; alarms below -5 and above 75
supply             3.3000 V
tx bias 1          7.500 mA
tx bias 2          0.000 mA
tx bias 3          0.000 mA
tx bias 4          0.000 mA
rx power 1         1.0000 mW (0.00 dBm), ok; alarms below 0.05 and above 2
rx power 2         0.0001 mW (-40.00 dBm), low alarm; alarms below 0.05 and above 2
rx power 3         0.5000 mW (-3.01 dBm), ok; alarms below 0.05 and above 2
rx power 4         0.5000 mW (-3.01 dBm), ok; alarms below 0.05 and above 2
)");
}

TEST(Module, CmisGivesAsMuchAsTheDumpHasPagesFor) {
  const Image image = osfp();
  EXPECT_EQ(tb::module_text(decode_module(image)), R"(standard           CMIS 5.2
form               OSFP
vendor             Lemni
oui                00:00:00
part               OSFP-DR
serial             S456
date               2025-12-31
connector          MPO 1x12
technology         1310 nm EML
wavelength         1311 nm
InfiniBand speeds  HDR, NDR
a port offers      SDR, HDR, NDR
page 0 checksum    good
page 1 checksum    good
page 2 checksum    good
temperature        76.25 C, high warning; alarms below -5 and above 80
supply             3.2700 V
tx bias 1          0.000 mA
tx bias 2          80.000 mA
tx power 1         2.0000 mW (3.01 dBm)
tx power 2         0.0000 mW
rx power 1         0.5000 mW (-3.01 dBm)
rx power 2         0.0000 mW
)");
  const Module first_page = decode_module(std::span(image).first(256));
  EXPECT_EQ(first_page.speeds, mask(ndr));
  EXPECT_EQ(first_page.checksums.size(), 1);
  EXPECT_EQ(first_page.monitors.size(), 2);
}

TEST(Module, PassiveCopperCarriesEverySlowerSpeedAndAFlatMemoryHasNoMonitors) {
  Image image = osfp();
  image[2] = 0x80;
  image[202] = 15;
  image[212] = 0x0a;
  image.seal(128, 222);
  const Module module = decode_module(image);
  EXPECT_EQ(module.usable_speeds(), 0xff);
  EXPECT_EQ(module.length_m, 1.5);
  EXPECT_THAT(module.monitors, testing::IsEmpty());
}

TEST(Module, EveryCoveredByteBreaksAChecksumAndLiftsTheLimit) {
  for (int at = 128; at < 640; ++at) {
    Image older = qsfp(), newer = osfp();
    older[at] ^= 0x10;
    newer[at] ^= 0x10;
    EXPECT_EQ(decode_module(older).intact(), at > 223) << at;
    EXPECT_EQ(decode_module(older).usable_speeds() == 0x1ff, at <= 223) << at;
    EXPECT_EQ(decode_module(newer).intact(), (at > 222 && at < 258) || at >= 512) << at;
  }
}

TEST(Module, AnyBytesAtAllGiveValidText) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    Image image(128 * random.between(2, 20));
    for (std::uint8_t& byte : image) byte = random.next();
    image[0] = round % 2 == 0 ? 0x11 : 0x18;
    const Module module = decode_module(image);
    EXPECT_THAT(tb::module_text(module) + tb::module_json(module),
                testing::Each(testing::AnyOf('\n', testing::Ge(' '))));
  }
}

TEST(ModuleFile, EthtoolsTextReadsLikeTheBinaryHoweverItWasSaved) {
  const Image image = qsfp();
  const std::string expected = tb::module_text(decode_module(image)),
                    text = as_ethtool_prints(image);
  for (const std::string& content :
       {std::string(image.begin(), image.end()), text,
        "\xef\xbb\xbf" + replaced(text, "\n", "\r\n"),
        "$ ethtool -m ib0 hex on\n\n" + replaced(text, "\t", "  "), replaced(text, " ", ";"),
        replaced(replaced(text, "0x", "0X"), "c9", "C9")}) {
    EXPECT_EQ(report(content), expected);
  }
}

TEST(ModuleFile, WhatOdPrintsReadsLikeTheBinary) {
  const os::ScratchFolder folder;
  for (const Image& image : {qsfp(), osfp()}) {
    os::write_file(folder / "bin", std::string(image.begin(), image.end()));
    for (const char* tool :
         {"od", "od -b", "od -x", "od -tx1", "od -Ax -tx1z", "od -Ad -tx4", "od -An -v -tx1",
          "od -An -v -tx1 | tr -d ' '", "od -An -v -tx1 | tr -d '\\n'"}) {
      const std::string text =
          os::run({"sh", "-c", fmt::format("cat \"$0\" | {}", tool), folder / "bin"}).output;
      EXPECT_EQ(report("$ " + std::string(tool) + "\n" + text + "\n$ "),
                tb::module_text(decode_module(image)))
          << tool;
    }
  }
}

/// Rows of 16 bytes with a text column: a blank follows every `group` bytes.
std::string rows(std::span<const std::uint8_t> bytes, std::size_t offset, const char* layout,
                 std::size_t group = 1) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 16) {
    std::string hex, shown;
    for (std::size_t i = 0; i < 16; ++i) {
      hex += fmt::format("{:02x}{}", bytes[at + i], (i + 1) % group == 0 ? " " : "");
      shown +=
          bytes[at + i] >= ' ' && bytes[at + i] <= '~' ? static_cast<char>(bytes[at + i]) : '.';
    }
    text += fmt::format(fmt::runtime(layout), offset + at, hex, shown);
  }
  return text;
}

TEST(ModuleFile, TextColumnsAreNotDataAndPagesGoWhereTheirHeadingsSay) {
  Image image = osfp();
  image.put(224, "12 34 abcd 5678 ");
  const auto half = [&](std::size_t number) { return std::span(image).subspan(128 * number, 128); };
  constexpr char kCanonical[] = "        {:08x} {}|{}|\n", kI2c[] = "{:02x}: {}   {}\n";
  std::string sfputil =
      "EEPROM hexdump for port Ethernet0 page 11h\nLower page 0h\n" + rows(half(0), 0, kCanonical);
  std::string ethtool = rows(half(0), 0, "{:#06x}:\t{}\n"), i2cdump;
  for (const int page : {0, 1, 2, 0x11}) {
    sfputil += fmt::format("\nUpper page {:x}h\n", page) + rows(half(page + 1), 128, kCanonical);
    ethtool += fmt::format("# ethtool -m ib0 hex on page {:#x} offset 128\n", page) +
               rows(half(page + 1), 128, "{:#06x}:\t{}\n");
    image[127] = page;
    i2cdump += "     0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f    0123456789abcdef\n" +
               rows(half(0), 0, kI2c) + rows(half(page + 1), 128, kI2c);
  }
  for (const std::string& text : {sfputil, ethtool, i2cdump, rows(image, 0, "{:08x}: {} {}\n", 2),
                                  rows(image, 0, "{:08x}  {} |{}|\n") + "00000980\n"}) {
    EXPECT_EQ(report(text), tb::module_text(decode_module(image))) << text;
  }
  EXPECT_THAT(report(replaced(i2cdump, " 52 ", " XX ")), HasSubstr("could not be read"));
  EXPECT_THAT(report(sfputil + replaced(sfputil, "4c 65", "4c 66")),
              HasSubstr("one module's dump"));
  EXPECT_THAT(report(sfputil + "*\n"), HasSubstr("cut short"));
  EXPECT_THAT(report(sfputil.substr(sfputil.find("Upper"))), HasSubstr("lacks the lower half"));
}

TEST(Module, UnusedBytesGiveNoReadingLimitOrSpeedWhateverTheyHold) {
  for (const int filler : {0x00, 0xff, 0x20, 0xa5}) {
    for (const int revision : {0, 7, 8}) {
      Image image = qsfp();
      std::fill(&image[3], &image[128], filler);
      image[1] = revision;
      EXPECT_THAT(decode_module(image).monitors, testing::IsEmpty()) << filler << " " << revision;
    }
  }
  Image image = qsfp();
  image[1] = 8;
  image[220] = 0x10;
  image[146] = image[164] = image[186] = image[187] = 0xff;
  std::copy_n(&image[128], 128, &image[512]);
  const Module module = decode_module(image);
  EXPECT_EQ(module.monitors.at(0).name, "supply");
  EXPECT_TRUE(std::ranges::none_of(module.monitors,
                                   [](const auto& each) { return each.limits.has_value(); }));
  EXPECT_FALSE(module.length_m || module.wavelength_nm || module.speeds != 0);

  Image newer = osfp();
  newer[128 + 159] = newer[128 + 160] = 0;
  EXPECT_THAT(decode_module(newer).monitors, testing::IsEmpty());
  newer.put(14, {0xff, 0xff, 0, 0});
  EXPECT_THAT(decode_module(std::span(newer).first(256)).monitors, testing::IsEmpty());
}

TEST(ModuleFile, ABrokenDumpGetsItsLineAndCause) {
  const std::string text = as_ethtool_prints(qsfp());
  EXPECT_THAT(report(replaced(text, "0x0020:", "0x0021:")),
              HasSubstr("dump:5: the offset is '0021'"));
  EXPECT_THAT(report(replaced(text, "fe 80", "fe 8")), HasSubstr("dump:4: '8' is not two"));
  EXPECT_THAT(report(text.substr(0, text.find("0x0110"))), HasSubstr("272 bytes are not whole"));
  EXPECT_THAT(report(text.substr(0, text.find("0x0080"))), HasSubstr("has 128 bytes"));
  EXPECT_THAT(report("\tIdentifier : 0x11 (QSFP28)\n"), HasSubstr("hex on"));
  EXPECT_THAT(report(""), HasSubstr("hex on"));
  EXPECT_THAT(report(std::string(256, '\xff')), HasSubstr("blank or absent"));
  EXPECT_THAT(report(replaced(text, "11 07", "03 04")), HasSubstr("an SFP"));
  EXPECT_THAT(report(std::string(2 << 20, '\0')), HasSubstr("limit of 1 MiB"));
}

TEST(ModuleCommand, TheExitStatusTellsGoodFromDamagedFromUnreadable) {
  const os::ScratchFolder folder;
  Image image = qsfp();
  os::write_file(folder / "good", as_ethtool_prints(image));
  image[150] ^= 1;
  os::write_file(folder / "damaged", as_ethtool_prints(image));
  const os::Outcome good = test::run_lemni({"module", "--json", folder / "good"});
  EXPECT_EQ(good.status, 0);
  EXPECT_THAT(good.output, HasSubstr(R"("wavelength_nm": 850.0)"));
  const os::Outcome damaged = test::run_lemni({"module", folder / "damaged"});
  EXPECT_EQ(damaged.status, 1);
  EXPECT_THAT(damaged.output, HasSubstr("base checksum      BAD"));
  EXPECT_EQ(test::run_lemni({"module", folder / "absent"}).status, 2);
}

}  // namespace
}  // namespace lemni::mgmt
