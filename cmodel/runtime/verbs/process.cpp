#include "cmodel/runtime/verbs/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace lemni::verbs {
namespace {

/// With EFAULT the way was open, and the memory is unmapped or protected.
bool was_barred(ssize_t result) { return result < 0 && errno != EFAULT; }

}  // namespace

std::size_t Process::read(std::uint64_t address, std::span<std::uint8_t> bytes) const {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there = piece_at(address, bytes.size());
  ssize_t count = process_vm_readv(id, &here, 1, &there, 1, 0);
  if (was_barred(count)) {
    count = pread(memory_file, bytes.data(), bytes.size(), static_cast<off_t>(address));
  }
  return std::max<ssize_t>(count, 0);
}

std::size_t Process::write(std::span<const iovec> pieces,
                           std::span<const std::uint8_t> bytes) const {
  const iovec here{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
  const ssize_t count = process_vm_writev(id, &here, 1, pieces.data(), pieces.size(), 0);
  if (!was_barred(count)) return std::max<ssize_t>(count, 0);
  std::size_t done = 0;
  for (const iovec& piece : pieces) {
    const auto address = reinterpret_cast<off_t>(piece.iov_base);
    const ssize_t moved = pwrite(memory_file, &bytes[done], piece.iov_len, address);
    if (moved != static_cast<ssize_t>(piece.iov_len)) break;
    done += piece.iov_len;
  }
  return done;
}

}  // namespace lemni::verbs
