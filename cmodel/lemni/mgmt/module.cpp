#include "lemni/mgmt/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <string_view>

#include "lemni/common/bits.hpp"
#include "lemni/common/error.hpp"
#include "lemni/phy/link_mode.hpp"

namespace lemni::mgmt {
namespace eeprom {
namespace {

using phy::Speed;

/// A byte of an upper page, by the number that the standards give it.
constexpr int on_page(int page, int byte) { return 128 * page + byte; }

struct Memory {
  std::span<const std::uint8_t> bytes;

  unsigned operator[](int at) const { return bytes[at]; }
  [[nodiscard]] unsigned word(int at) const { return bytes[at] << 8 | bytes[at + 1]; }
  /// Drivers fill a page that they did not read with one value, and a module that lacks a page
  /// gives page 0 again.
  [[nodiscard]] bool has_page(int page) const {
    if (bytes.size() < 128U * page + 256) return false;
    const auto upper = bytes.subspan(on_page(page, 128), 128);
    return std::ranges::count(upper, upper[0]) < 128 &&
           !std::ranges::equal(upper, bytes.subspan(128, 128));
  }
  /// Bytes that a module does not use hold zeros or ones.
  [[nodiscard]] bool is_blank(int at) const { return word(at) == 0 || word(at) == 0xffff; }
  [[nodiscard]] unsigned unless_blank(int at) const { return bytes[at] == 0xff ? 0 : bytes[at]; }
  [[nodiscard]] std::string text(int at, int length) const {
    std::string text(&bytes[at], &bytes[at + length]);
    for (char& c : text) c = c == 0 || c == '\xff' ? ' ' : c < ' ' || c > '~' ? '?' : c;
    return text.erase(text.find_last_not_of(' ') + 1);
  }
  /// Of the bytes from `first` up to the sum itself.
  [[nodiscard]] ModuleChecksum checksum(const char* name, int first, int sum) const {
    return {name, bytes[sum],
            static_cast<std::uint8_t>(std::reduce(&bytes[first], &bytes[sum], 0))};
  }
};

struct Code {
  unsigned value;
  std::string_view name;
};

// The codes of SFF-8024.
constexpr Code kSff8636Forms[] = {{0x0c, "QSFP"}, {0x0d, "QSFP+"}, {0x11, "QSFP28"}};
constexpr Code kCmisForms[] = {{0x18, "QSFP-DD"}, {0x19, "OSFP"},   {0x1b, "DSFP"},
                               {0x1e, "QSFP+"},   {0x1f, "SFP-DD"}, {0x20, "SFP+"}};
constexpr Code kConnectors[] = {{0x00, "unspecified"},
                                {0x01, "SC"},
                                {0x07, "LC"},
                                {0x0b, "optical pigtail"},
                                {0x0c, "MPO 1x12"},
                                {0x0d, "MPO 2x16"},
                                {0x21, "copper pigtail"},
                                {0x23, "none"},
                                {0x25, "CS"},
                                {0x26, "SN"},
                                {0x27, "MPO 2x12"},
                                {0x28, "MPO 1x16"}};
constexpr Code kTechnologies[] = {{0x0, "850 nm VCSEL"},
                                  {0x1, "1310 nm VCSEL"},
                                  {0x2, "1550 nm VCSEL"},
                                  {0x3, "1310 nm FP laser"},
                                  {0x4, "1310 nm DFB laser"},
                                  {0x5, "1550 nm DFB laser"},
                                  {0x6, "1310 nm EML"},
                                  {0x7, "1550 nm EML"},
                                  {0x8, "other"},
                                  {0x9, "1490 nm DFB laser"},
                                  {0xa, "passive copper"},
                                  {0xb, "passive copper, equalized"},
                                  {0xc, "active copper, limiting at both ends"},
                                  {0xd, "active copper, limiting at the far end"},
                                  {0xe, "active copper, limiting at the near end"},
                                  {0xf, "active copper, linear"}};
/// In the order of SFF-8636's bits, and of CMIS's host interface codes.
constexpr std::array kNamedSpeeds{Speed::sdr, Speed::ddr, Speed::qdr, Speed::fdr,
                                  Speed::edr, Speed::hdr, Speed::ndr};
constexpr unsigned kFirstHostCode = 0x2c;

bool is_one_of(std::span<const Code> codes, unsigned value) {
  return std::ranges::count(codes, value, &Code::value) != 0;
}

std::string name_in(std::span<const Code> codes, unsigned value) {
  const auto code = std::ranges::find(codes, value, &Code::value);
  return code != codes.end() ? std::string(code->name) : fmt::format("code {:#04x}", value);
}

constexpr bool is_copper(unsigned technology) { return technology >= 0xa && technology <= 0xf; }

struct IdentityLayout {
  int vendor, oui, part, revision, serial, date, connector;
};

Module identity(const Memory& memory, const IdentityLayout& at, unsigned technology) {
  const std::string date = memory.text(at.date, 6);
  const bool is_date = date.size() == 6 && date.find_first_not_of("0123456789") == date.npos;
  return {.vendor = memory.text(at.vendor, 16),
          .oui = fmt::format("{:02x}:{:02x}:{:02x}", memory[at.oui], memory[at.oui + 1],
                             memory[at.oui + 2]),
          .part = memory.text(at.part, 16),
          .revision = memory.text(at.revision, 2),
          .serial = memory.text(at.serial, 16),
          .date = is_date ? fmt::format("20{:.2}-{:.2}-{:.2}", &date[0], &date[2], &date[4]) : date,
          .connector = name_in(kConnectors, memory[at.connector]),
          .technology = name_in(kTechnologies, technology),
          .passive = technology == 0xa || technology == 0xb};
}

struct Quantity {
  const char* name;
  const char* unit;
  double counts_per_unit;
  bool is_signed = false;
};
constexpr Quantity kTemperature{"temperature", "C", 256, true}, kSupply{"supply", "V", 10'000},
    kBias{"tx bias", "mA", 500}, kTxPower{"tx power", "mW", 10'000},
    kRxPower{"rx power", "mW", 10'000};

/// Reads monitors, with their limits if the page that holds those is there.
struct MonitorReader {
  const Memory& memory;
  std::vector<ModuleMonitor>& monitors;
  int limits_page;
  bool has_limits;

  void add(const Quantity& quantity, int at, int limits_at, int lane = 0) const {
    const auto value = [&](int from) {
      const int count = static_cast<int>(memory.word(from));
      return (quantity.is_signed ? static_cast<std::int16_t>(count) : count) /
             quantity.counts_per_unit;
    };
    ModuleMonitor monitor{quantity.name, quantity.unit, lane, value(at)};
    const int from = on_page(limits_page, limits_at);
    if (has_limits && value(from) > value(from + 2)) {
      monitor.limits = {value(from), value(from + 2), value(from + 4), value(from + 6)};
    }
    monitors.push_back(std::move(monitor));
  }
  void add_lanes(const Quantity& quantity, int at, int limits_at, unsigned lanes) const {
    for (int lane = 0; lane < 8; ++lane) {
      if ((lanes >> lane & 1) != 0) add(quantity, at + 2 * lane, limits_at, lane + 1);
    }
  }
};

void read_sff8636_monitors(const Memory& memory, bool copper, Module& module) {
  constexpr unsigned kNotReady = 0x01, kFlat = 0x04, kRevision2p8 = 8;
  constexpr int kReservedAt = 24;
  if ((memory[2] & kNotReady) != 0) return;
  const bool is_paged = (memory[2] & kFlat) == 0;
  const MonitorReader reader{memory, module.monitors, 3, is_paged && memory.has_page(3)};
  const unsigned declared = memory.unless_blank(220);

  // No bit tells of bias or received power, nor before revision 2.8 of temperature or supply. They
  // count if they do not look like unused bytes. A passive cable's flat memory is a bare EEPROM.
  const auto in_use = [&](int at) {
    return !memory.is_blank(at) && memory.word(at) != memory.word(kReservedAt);
  };
  const auto any_lane = [&](int at) {
    return in_use(at) || in_use(at + 2) || in_use(at + 4) || in_use(at + 6);
  };
  const bool cannot_declare =
      memory.unless_blank(1) < kRevision2p8 && (is_paged || !module.passive);
  if ((declared & 0x20) != 0 || (cannot_declare && in_use(22))) reader.add(kTemperature, 22, 128);
  if ((declared & 0x10) != 0 || (cannot_declare && in_use(26))) reader.add(kSupply, 26, 144);
  if (copper) return;
  if (any_lane(42)) reader.add_lanes(kBias, 42, 184, 0xf);
  if ((declared & 0x04) != 0) reader.add_lanes(kTxPower, 50, 192, 0xf);
  // A receiver in the dark reads zero.
  if (any_lane(34) || (any_lane(42) && memory.word(34) == 0))
    reader.add_lanes(kRxPower, 34, 176, 0xf);
}

Module decode_sff8636(const Memory& memory) {
  const unsigned technology = memory[147] >> 4;
  Module module = identity(memory, {148, 165, 168, 184, 196, 212, 130}, technology);
  module.standard = "SFF-8636";
  module.form = name_in(kSff8636Forms, memory[0]);
  // With a connector, this byte is the reach on OM4 fibre instead.
  if ((is_copper(technology) || memory[130] == 0x23) && memory.unless_blank(146) != 0) {
    module.length_m = memory[146];
  }
  if (!is_copper(technology) && !memory.is_blank(186)) {
    module.wavelength_nm = memory.word(186) / 20.0;
  }
  for (int bit = 0; bit < 6; ++bit) {
    if ((memory.unless_blank(164) >> bit & 1) != 0) module.speeds |= mask(kNamedSpeeds[bit]);
  }
  module.checksums = {memory.checksum("base", 128, 191), memory.checksum("extended", 192, 223)};
  read_sff8636_monitors(memory, is_copper(technology), module);
  return module;
}

std::uint32_t cmis_speeds(const Memory& memory, bool has_page_1) {
  std::uint32_t speeds = 0;
  for (int application = 0; application < (has_page_1 ? 15 : 8); ++application) {
    const int at = application < 8 ? 86 + 4 * application : on_page(1, 223 + 4 * (application - 8));
    if (memory[at] == 0xff) break;
    const unsigned index = memory[at] - kFirstHostCode;
    if (index < kNamedSpeeds.size()) speeds |= mask(kNamedSpeeds[index]);
  }
  return speeds;
}

Module decode_cmis(const Memory& memory) {
  const unsigned technology = memory[212];
  const bool is_paged = (memory[2] & 0x80) == 0;
  const auto has_page = [&](int page) { return is_paged && memory.has_page(page); };
  Module module = identity(memory, {129, 145, 148, 164, 166, 182, 203}, technology);
  module.standard = fmt::format("CMIS {}.{}", memory[1] >> 4, memory[1] & 15);
  module.form = name_in(kCmisForms, memory[0]);
  constexpr std::array kDecimetres{1, 10, 100, 1000};
  if ((memory.unless_blank(202) & 63) != 0) {
    module.length_m = (memory[202] & 63) * kDecimetres[memory[202] >> 6] / 10.0;
  }
  if (has_page(1) && !is_copper(technology) && !memory.is_blank(on_page(1, 138))) {
    module.wavelength_nm = memory.word(on_page(1, 138)) / 20.0;
  }
  module.speeds = cmis_speeds(memory, has_page(1));
  module.checksums = {memory.checksum("page 0", 128, 222)};
  if (has_page(1)) {
    module.checksums.push_back(memory.checksum("page 1", on_page(1, 130), on_page(1, 255)));
  }
  if (has_page(2)) {
    module.checksums.push_back(memory.checksum("page 2", on_page(2, 128), on_page(2, 255)));
  }
  if (!is_paged) return module;

  const MonitorReader reader{memory, module.monitors, 2, has_page(2)};
  // Only page 1 says which monitors there are.
  const unsigned in_use = (memory.is_blank(14) ? 0 : 1) | (memory.is_blank(16) ? 0 : 2);
  const unsigned of_module = has_page(1) ? memory.unless_blank(on_page(1, 159)) : in_use;
  if ((of_module & 1) != 0) reader.add(kTemperature, 14, 128);
  if ((of_module & 2) != 0) reader.add(kSupply, 16, 136);
  if (!has_page(1) || !has_page(0x11)) return module;
  const unsigned of_lanes = memory.unless_blank(on_page(1, 160)), lanes = ~memory[210];
  Quantity bias = kBias;
  bias.counts_per_unit /= 1 << (of_lanes >> 3 & 3);
  if ((of_lanes & 1) != 0) reader.add_lanes(bias, on_page(0x11, 170), 184, lanes);
  if ((of_lanes & 2) != 0) reader.add_lanes(kTxPower, on_page(0x11, 154), 176, lanes);
  if ((of_lanes & 4) != 0) reader.add_lanes(kRxPower, on_page(0x11, 186), 192, lanes);
  return module;
}

}  // namespace
}  // namespace eeprom

std::string ModuleMonitor::state() const {
  if (!limits) return "";
  if (value > limits->high_alarm) return "high alarm";
  if (value < limits->low_alarm) return "low alarm";
  if (!limits->has_warnings()) return "ok";
  if (value > limits->high_warning) return "high warning";
  return value < limits->low_warning ? "low warning" : "ok";
}

bool Module::intact() const { return std::ranges::all_of(checksums, &ModuleChecksum::good); }

std::uint32_t Module::usable_speeds() const {
  using phy::Speed;
  if (speeds == 0 || !intact()) return low_mask(phy::kSpeeds.size());
  if (passive) return low_mask(std::bit_width(speeds));
  return speeds | mask(Speed::sdr) | ((speeds & mask(Speed::fdr)) != 0 ? mask(Speed::fdr10) : 0);
}

Module decode_module(std::span<const std::uint8_t> memory) {
  using namespace eeprom;
  if (memory.size() < 256) {
    throw InputError(fmt::format(
        "the dump has {} bytes, and a module's identity needs the first 256", memory.size()));
  }
  if (is_one_of(kSff8636Forms, memory[0])) return decode_sff8636({memory});
  if (is_one_of(kCmisForms, memory[0])) return decode_cmis({memory});
  const char* what = memory[0] == 0x03                     ? "an SFP (SFF-8472)"
                     : memory[0] == 0 || memory[0] == 0xff ? "a blank or absent EEPROM"
                                                           : "another kind of module";
  throw InputError(fmt::format("byte 0 is {:#04x}, which means {}; only SFF-8636 and CMIS are read",
                               memory[0], what));
}

}  // namespace lemni::mgmt
