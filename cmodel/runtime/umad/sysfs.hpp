// A node's part of /sys/class, as real files that are brought up to date when they are asked for.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lemni/mgmt/firmware.hpp"
#include "lemni/phy/link_mode.hpp"

namespace lemni::umad {

class Sysfs {
 public:
  /// The device is lemni0, and umadN and issmN belong to its N-th end port.
  Sysfs(std::filesystem::path folder, mgmt::Firmware& node);

  /// Every file at or below a path such as "infiniband/lemni0/ports".
  void refresh(std::string_view path);

 private:
  struct Entry {
    std::string path;
    std::function<std::string()> text;
    std::optional<std::string> written;
  };

  void add(const std::string& path, std::function<std::string()> text);
  void add(const std::string& path, std::string text);
  void add_port(mgmt::Firmware& node, int port);

  std::filesystem::path folder_;
  std::vector<Entry> entries_;
};

/// A port's PortInfo as its own host sees it, with no M_Key asked for.
mgmt::Attribute own_port_info(mgmt::Firmware& node, int port);
phy::Speed active_speed(mgmt::Firmware& node, int port);

}  // namespace lemni::umad
