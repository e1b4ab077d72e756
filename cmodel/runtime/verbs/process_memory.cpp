#include "cmodel/runtime/verbs/process_memory.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "lemni/common/error.hpp"

namespace lemni::verbs {
namespace {

constexpr std::uint64_t kBusEnd = std::uint64_t{1} << 48;
/// Enough to hide a system call, and little enough to stay in the cache.
constexpr std::uint64_t kBatchBytes = 128 * 1024;

iovec remote(std::uint64_t address, std::uint64_t bytes) {
  return {reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

std::uint64_t read_from(pid_t process, std::uint64_t address, std::span<std::uint8_t> bytes) {
  const iovec here{bytes.data(), bytes.size()};
  const iovec there = remote(address, bytes.size());
  return std::max<ssize_t>(process_vm_readv(process, &here, 1, &there, 1, 0), 0);
}

}  // namespace

bool can_reach(pid_t process, std::uint64_t readable) {
  std::uint8_t byte = 0;
  return read_from(process, readable, {&byte, 1}) == 1;
}

std::uint64_t ProcessMemory::map(pid_t process, std::uint64_t address, std::uint64_t bytes,
                                 bool ordered) {
  const auto end_of = [](const auto& entry) { return entry.first + entry.second.range.bytes; };
  std::uint64_t place = windows_.empty() ? kFirstAddress : end_of(*windows_.rbegin());
  if (bytes > kBusEnd - place) {
    place = kFirstAddress;
    for (auto next = windows_.begin(); next != windows_.end() && next->first - place < bytes;
         ++next)
      place = end_of(*next);
  }
  if (bytes > kBusEnd - place) throw InputError("the bus has no room for the region");
  windows_[place] = {{process, address, bytes}, ordered};
  return place;
}

void ProcessMemory::unmap(std::uint64_t bus_address) {
  flush();
  forget();
  windows_.erase(bus_address);
}

ProcessMemory::Access ProcessMemory::locate(std::uint64_t address, std::uint64_t bytes) const {
  const auto after = windows_.upper_bound(address);
  if (after == windows_.begin()) return {};
  const auto& [start, window] = *std::prev(after);
  if (address - start + bytes > window.range.bytes) return {};
  return {{window.range.process, window.range.address + (address - start), bytes}, &window};
}

void ProcessMemory::read(std::uint64_t address, std::span<std::uint8_t> bytes) {
  const Access access = locate(address, bytes.size());
  if (access.window == nullptr) {
    std::ranges::fill(bytes, 0);
    return;
  }
  const Range& wanted = access.range;
  if (address != last_read_end_) last_run_ = std::exchange(run_, 0);
  if (wanted.process != ahead_.process || wanted.address < ahead_.address ||
      wanted.end() > ahead_.end() || (access.window->ordered && !ahead_ordered_)) {
    fetch(access);
  }
  std::copy_n(read_.begin() + static_cast<std::ptrdiff_t>(wanted.address - ahead_.address),
              bytes.size(), bytes.begin());
  run_ += bytes.size();
  last_read_end_ = address + bytes.size();
}

/// A run of reads is likely to be as long as the last one. Past that, each fetch doubles it.
void ProcessMemory::fetch(const Access& access) {
  const std::uint64_t likely = last_run_ > run_ ? last_run_ - run_ : run_;
  ahead_ = access.range;
  ahead_.bytes = std::max(
      ahead_.bytes, std::min({likely, kBatchBytes, access.window->range.end() - ahead_.address}));
  ahead_ordered_ = access.window->ordered;
  if (ahead_ordered_ || ahead_.overlaps(pending_)) flush();
  if (read_.size() < ahead_.bytes) read_.resize(ahead_.bytes);
  const std::span bytes = std::span(read_).first(ahead_.bytes);
  std::ranges::fill(bytes.subspan(read_from(ahead_.process, ahead_.address, bytes)), 0);
}

void ProcessMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  const auto [range, window] = locate(address, bytes.size());
  if (window == nullptr || bytes.empty()) return;
  if (ahead_ordered_ || range.overlaps(ahead_)) forget();
  if (range.process != pending_.process || pieces_.size() == IOV_MAX ||
      written_.size() >= kBatchBytes)
    flush();
  written_.insert(written_.end(), bytes.begin(), bytes.end());
  if (pieces_.empty()) pending_ = range;
  const std::uint64_t end = std::max(pending_.end(), range.end());
  pending_.address = std::min(pending_.address, range.address);
  pending_.bytes = end - pending_.address;
  if (!pieces_.empty() &&
      reinterpret_cast<std::uintptr_t>(pieces_.back().iov_base) + pieces_.back().iov_len ==
          range.address) {
    pieces_.back().iov_len += range.bytes;
  } else {
    pieces_.push_back(remote(range.address, range.bytes));
  }
}

void ProcessMemory::flush() {
  std::span<const iovec> left = pieces_;
  for (iovec here{written_.data(), written_.size()}; !left.empty();) {
    ssize_t done = std::max<ssize_t>(
        process_vm_writev(pending_.process, &here, 1, left.data(), left.size(), 0), 0);
    // The call stops at a piece that is not mapped; those after it still land.
    for (; !left.empty() && done >= 0; left = left.subspan(1)) {
      done -= static_cast<ssize_t>(left.front().iov_len);
      here = {static_cast<char*>(here.iov_base) + left.front().iov_len,
              here.iov_len - left.front().iov_len};
    }
  }
  pieces_.clear();
  written_.clear();
  pending_ = {};
}

}  // namespace lemni::verbs
