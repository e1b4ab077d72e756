// Host memory that takes room by the 64-byte line. A million send queues that each see one WQE
// would take 4 GB of SparseMemory's pages.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "lemni/host/memory.hpp"

namespace lemni::rdma {

class LineMemory final : public host::Memory {
 public:
  void read(std::uint64_t address, std::span<std::uint8_t> bytes) override {
    by_lines(address, bytes, [&](std::uint64_t line, std::size_t offset, auto piece) {
      const auto found = lines_.find(line);
      if (found == lines_.end()) return std::fill(piece.begin(), piece.end(), 0);
      std::copy_n(&found->second[offset], piece.size(), piece.begin());
    });
  }
  void write(std::uint64_t address, std::span<const std::uint8_t> bytes) override {
    by_lines(address, bytes, [&](std::uint64_t line, std::size_t offset, auto piece) {
      std::ranges::copy(piece, &lines_[line][offset]);
    });
  }
  std::uint64_t allocate(std::uint64_t bytes) override {
    const std::uint64_t address = next_;
    next_ += (bytes / host::kPageBytes + 1) * host::kPageBytes;
    allocated_ += bytes;
    return address;
  }
  void release(std::uint64_t /*address*/, std::uint64_t bytes) override { allocated_ -= bytes; }

  /// As they were asked for, not rounded to pages.
  [[nodiscard]] std::uint64_t allocated_bytes() const { return allocated_; }

 private:
  static constexpr std::size_t kLineBytes = 64;

  static void by_lines(std::uint64_t address, auto bytes, auto visit) {
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), kLineBytes - address % kLineBytes);
      visit(address / kLineBytes, address % kLineBytes, bytes.first(count));
      address += count;
      bytes = bytes.subspan(count);
    }
  }

  std::unordered_map<std::uint64_t, std::array<std::uint8_t, kLineBytes>> lines_;
  std::uint64_t next_ = host::kPageBytes, allocated_ = 0;
};

}  // namespace lemni::rdma
