#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "lemni/mgmt/axi_lite.hpp"
#include "lemni/mgmt/port_counters.hpp"

namespace lemni::mgmt {

/// A port's registers, as out of reset. An access takes one cycle, but for one to a counter: those
/// come up one a cycle, in turn, each with its value of two cycles before.
class RegistersTwin {
 public:
  /// The events of a cycle are counted after its clock().
  PortCounters counters;

  RegistersTwin() {
    for (const Register& each : kRegisters) {
      if (each.reset != 0) values_[each.address / 4] = each.reset;
    }
  }

  /// A command reads as zero, but for the cycle after it was written.
  [[nodiscard]] std::uint32_t get(RegisterName name, int index = 0) const {
    return values_[name.address / 4 + index];
  }
  void set(RegisterName name, std::uint32_t value, int index = 0) {
    values_[name.address / 4 + index] = value;
  }
  [[nodiscard]] const RegisterReply& reply() const { return reply_; }
  [[nodiscard]] bool writes_table() const { return writes_table_; }

  void clock(const RegisterRequest& request, std::uint16_t table_entry) {
    const bool starts = request.valid && !reply_.done;
    const bool had_turn = std::exchange(had_turn_, false);
    reply_ = {.done = starts, .error = true};
    writes_table_ = false;
    set("port_command", 0);
    set("physical_command", 0);
    if (const Register* target = starts ? register_at(request.address) : nullptr) {
      reply_.error = target->access == (request.write ? Access::status : Access::command);
      if (target->access == Access::counter) {
        access_counter(request, had_turn);
      } else if (target->access == Access::table) {
        reply_.data = table_entry;
        writes_table_ = request.write;
      } else {
        std::uint16_t& value = values_[request.address / 4];
        reply_.data = value;
        if (request.write && !reply_.error) value = request.data & low_mask(target->bits);
      }
    }
    turn_ = (turn_ + 1) % kCounters;
    in_turn_ = std::exchange(next_in_turn_, counters.totals[(turn_ + 1) % kCounters]);
  }

 private:
  void access_counter(const RegisterRequest& request, bool had_turn) {
    const bool high = request.address % 8 != 0;
    reply_.data = latched_ >> (high ? 32 : 0);
    if (high && !request.write) return;
    reply_.done = had_turn;
    had_turn_ = std::cmp_equal(counter_index(request.address), turn_);
    if (had_turn_ && request.write) counters.totals[turn_] -= in_turn_;
    if (had_turn_ && !request.write) latched_ = in_turn_;
  }

  std::array<std::uint16_t, reg("low_table").address / 4> values_{};
  std::uint64_t in_turn_ = 0, next_in_turn_ = 0, latched_ = 0;
  unsigned turn_ = kCounters - 1;
  bool had_turn_ = false, writes_table_ = false;
  RegisterReply reply_;
};

}  // namespace lemni::mgmt
