// Shares out something of which the server has a fixed number, such as file descriptors.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace lemni::run {

/// Nobody gets more than is left for the others, so one greedy user cannot take it all.
class Allowance {
 public:
  /// Given back when it goes away, which must be before the allowance does.
  using Share = std::shared_ptr<void>;

  explicit Allowance(std::uint64_t total) : left_(total) {}
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  [[nodiscard]] bool allows(std::uint64_t user, std::uint64_t count) const {
    const auto found = held_.find(user);
    return (found == held_.end() ? 0 : found->second) + count <= left_;
  }

  /// Null if it is not allowed.
  Share take(std::uint64_t user, std::uint64_t count) {
    if (!allows(user, count)) return nullptr;
    held_[user] += count;
    left_ -= count;
    return {this, [user, count](Allowance* from) {
              from->left_ += count;
              if ((from->held_[user] -= count) == 0) from->held_.erase(user);
            }};
  }

 private:
  std::uint64_t left_;
  std::map<std::uint64_t, std::uint64_t> held_;
};

}  // namespace lemni::run
