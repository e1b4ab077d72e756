// The EEPROM of a cable or transceiver: SFF-8636 (QSFP) and CMIS (QSFP-DD, OSFP).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lemni::mgmt {

struct ModuleChecksum {
  std::string name;
  std::uint8_t stored = 0;
  std::uint8_t computed = 0;

  [[nodiscard]] bool good() const { return stored == computed; }
};

struct ModuleMonitor {
  struct Limits {
    double high_alarm, low_alarm, high_warning, low_warning;

    [[nodiscard]] bool has_warnings() const { return high_warning > low_warning; }
  };

  std::string name;
  std::string unit;
  int lane = 0;  ///< From 1; 0 is the whole module.
  double value = 0;
  std::optional<Limits> limits;

  /// "high alarm", "low warning" and so on; "ok" within the limits; empty if there are none.
  [[nodiscard]] std::string state() const;
};

/// Text fields hold only printable ASCII.
struct Module {
  std::string standard, form, vendor, oui, part, revision, serial, date, connector, technology;
  bool passive = false;
  std::optional<double> length_m;
  std::optional<double> wavelength_nm;
  std::uint32_t speeds = 0;  ///< The InfiniBand speeds that it names, as phy::mask() has them.
  std::vector<ModuleChecksum> checksums;
  std::vector<ModuleMonitor> monitors;

  [[nodiscard]] bool intact() const;
  /// What a port should offer through it. SDR carries training, so it is always there; FDR implies
  /// FDR10; passive copper carries whatever is slower. A module that names no speed, or has a wrong
  /// checksum, sets no limit, and training finds out what works.
  [[nodiscard]] std::uint32_t usable_speeds() const;
};

/// `memory` is the lower 128 bytes, then the upper 128 of pages 0, 1, 2 and so on, as far as they
/// were read. Throws InputError if it ends before page 0 does, or is of another kind of module.
Module decode_module(std::span<const std::uint8_t> memory);

}  // namespace lemni::mgmt
