// The registered memory of programs, as one adapter's DMA reaches it.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "lemni/transport/dma.hpp"

namespace lemni::verbs {

/// A system call costs more than a packet does, so reads run ahead and writes are gathered. Memory
/// that a program has unmapped reads as zeros and takes no writes.
class ProcessMemory final : public transport::Dma {
 public:
  /// Bus addresses below this are the driver's own.
  static constexpr std::uint64_t kFirstAddress = std::uint64_t{1} << 44;

  /// Gives whole pages a place on the bus, and returns its address. `ordered` is for memory that
  /// peers may read: they must see every earlier write, also one through another mapping of it.
  std::uint64_t map(pid_t process, std::uint64_t address, std::uint64_t bytes, bool ordered);
  void unmap(std::uint64_t bus_address);

  void read(std::uint64_t address, std::span<std::uint8_t> bytes) override;
  void write(std::uint64_t address, std::span<const std::uint8_t> bytes) override;

  /// Must come before a program can learn that a write is done.
  void flush();
  /// Must come before new work is posted, as its program may have changed its memory.
  void forget() { ahead_.bytes = 0; }

 private:
  struct Range {
    pid_t process = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;

    [[nodiscard]] std::uint64_t end() const { return address + bytes; }
    [[nodiscard]] bool overlaps(const Range& other) const {
      return process == other.process && address < other.end() && other.address < end();
    }
  };
  struct Window {
    Range range;
    bool ordered = false;
  };
  struct Access {
    Range range;
    const Window* window = nullptr;
  };

  /// No window if the access is not wholly within one.
  [[nodiscard]] Access locate(std::uint64_t address, std::uint64_t bytes) const;
  void fetch(const Access& access);

  std::map<std::uint64_t, Window> windows_;

  Range ahead_;
  bool ahead_ordered_ = false;
  std::uint64_t last_read_end_ = 0;
  std::uint64_t run_ = 0;  ///< Bytes read in sequence so far.
  std::uint64_t last_run_ = 0;
  std::vector<std::uint8_t> read_;

  Range pending_;  ///< It spans all the pieces.
  std::vector<iovec> pieces_;
  std::vector<std::uint8_t> written_;
};

/// Whether this process may reach that one's memory.
bool can_reach(pid_t process, std::uint64_t readable);

}  // namespace lemni::verbs
