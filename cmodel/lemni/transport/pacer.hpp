// Congestion control for all the queue pairs of an Adapter: their paces, the ticks and the
// counters.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "lemni/transport/congestion_registers.hpp"
#include "lemni/transport/formats_commands.hpp"
#include "lemni/transport/pace.hpp"

namespace lemni::transport {

class Pacer {
 public:
  /// `wake` hears of each queue pair that is no longer held, or that has a CNP to send.
  Pacer(bool built, std::function<void(std::uint32_t qp)> wake)
      : registers(built), wake_(std::move(wake)) {}

  [[nodiscard]] bool slowed(std::uint32_t qp) const {
    return has(qp) && entries_[qp].pace.slowed();
  }
  [[nodiscard]] bool held(std::uint32_t qp) const { return has(qp) && entries_[qp].pace.held; }
  [[nodiscard]] bool owes_cnp(std::uint32_t qp) const { return has(qp) && entries_[qp].owes_cnp; }
  void settle_cnp(std::uint32_t qp) { entries_[qp].owes_cnp = false; }

  void take(std::uint32_t qp, News news, const QpSetup& setup = {});
  void advance_to(std::uint64_t time_ns);
  /// Empty if no queue pair needs one.
  [[nodiscard]] std::optional<std::uint64_t> next_tick_ns() const;

  CongestionRegisters registers;

 private:
  struct Entry {
    Pace pace;
    bool owes_cnp = false;
  };
  [[nodiscard]] bool has(std::uint32_t qp) const { return qp < entries_.size(); }

  std::function<void(std::uint32_t qp)> wake_;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> ticking_;
  std::uint64_t ticks_ = 0;
};

}  // namespace lemni::transport
