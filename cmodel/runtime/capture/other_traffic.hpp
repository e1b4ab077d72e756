// What a capture holds besides InfiniBand and RoCE, to explain why nothing in it could be checked.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lemni::capture {

class OtherTraffic {
 public:
  /// `what` must last, as Unwrapped::other does. It is empty for a record that is no frame.
  void add(std::string_view what) { ++counts_[what.empty() ? "of another ERF type" : what]; }

  /// `cut_packets` are those of InfiniBand or RoCE that were too short to check.
  [[nodiscard]] std::string why_nothing_was_checked(std::uint64_t cut_packets) const {
    std::vector<std::string> parts;
    if (cut_packets != 0) parts.push_back(fmt::format("{} cut by the snap length", cut_packets));
    for (const auto& [what, count] : counts_) parts.push_back(fmt::format("{} {}", count, what));
    if (parts.empty()) return "no packet was checked: the capture has no records";
    return fmt::format("no InfiniBand or RoCE packet was checked: the capture's records are {}",
                       fmt::join(parts, ", "));
  }

 private:
  std::map<std::string_view, std::uint64_t> counts_;
};

}  // namespace lemni::capture
