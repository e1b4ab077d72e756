// The memory of another process.
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <cstdint>
#include <span>

namespace lemni::verbs {

/// process_vm_readv() is the fast way in. It is barred once a process has made itself undumpable
/// or its first thread has ended, but a /proc/PID/mem that was opened earlier still works.
struct Process {
  pid_t id = 0;
  int memory_file = -1;

  /// These give the number of bytes moved before the first that could not be.
  [[nodiscard]] std::size_t read(std::uint64_t address, std::span<std::uint8_t> bytes) const;
  [[nodiscard]] std::size_t write(std::span<const iovec> pieces,
                                  std::span<const std::uint8_t> bytes) const;
};

inline iovec piece_at(std::uint64_t address, std::uint64_t bytes) {
  return {reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace lemni::verbs
