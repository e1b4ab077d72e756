#include "cmodel/runtime/verbs/process_memory.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "lemni/common/error.hpp"

namespace lemni::verbs {
namespace {

constexpr std::uint64_t kBusEnd = std::uint64_t{1} << 48;
constexpr std::uint64_t kBusPageBytes = 4096;
/// Enough to hide a system call, and little enough to stay in the cache.
constexpr std::uint64_t kBatchBytes = 128 * 1024;

}  // namespace

std::uint64_t ProcessMemory::map(Process process, std::uint64_t address, std::uint64_t bytes,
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
  ahead_ = {};
  windows_.erase(bus_address);
}

void ProcessMemory::lose(pid_t process, std::uint64_t address, std::uint64_t bytes) {
  const Range gone{{process}, address, bytes};
  for (auto& [start, window] : windows_) {
    const Range& range = window.range;
    if (!range.overlaps(gone)) continue;
    window.lost.resize(range.bytes / kBusPageBytes);
    for (std::uint64_t at = std::max(address, range.address);
         at < std::min(gone.end(), range.end()); at += kBusPageBytes) {
      window.lost[(at - range.address) / kBusPageBytes] = true;
    }
  }
}

ProcessMemory::Access ProcessMemory::locate(std::uint64_t address, std::uint64_t bytes) const {
  const auto after = windows_.upper_bound(address);
  if (after == windows_.begin()) throw transport::DmaError("no region is there");
  const auto& [start, window] = *std::prev(after);
  if (address - start + bytes > window.range.bytes) throw transport::DmaError("no region is there");
  for (std::uint64_t page = (address - start) / kBusPageBytes;
       !window.lost.empty() && page * kBusPageBytes < address - start + bytes; ++page) {
    if (window.lost[page]) throw transport::DmaError("the memory was unmapped");
  }
  return {{window.range.process, window.range.address + (address - start), bytes}, &window};
}

void ProcessMemory::read(std::uint64_t address, std::span<std::uint8_t> bytes) {
  if (bytes.empty()) return;
  const Access access = locate(address, bytes.size());
  const Range& wanted = access.range;
  if (address != last_read_end_) last_run_ = std::exchange(run_, 0);
  if (posts_ != posts_at_fetch_ || wanted.process.id != ahead_.process.id ||
      wanted.address < ahead_.address || wanted.end() > ahead_.end() ||
      (access.window->ordered && !ahead_ordered_)) {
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
  posts_at_fetch_ = posts_;
  ahead_.bytes = ahead_.process.read(ahead_.address, std::span(read_).first(ahead_.bytes));
  if (ahead_.bytes < access.range.bytes) throw transport::DmaError("the memory cannot be read");
}

void ProcessMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) return;
  gather(locate(address, bytes.size()).range, bytes);
  if (more_follows_ && !failed_.contains(stream_)) return;
  flush();
  if (failed_.erase(stream_) != 0) throw transport::DmaError("the memory cannot be written");
}

void ProcessMemory::gather(const Range& range, std::span<const std::uint8_t> bytes) {
  if (ahead_ordered_ || range.overlaps(ahead_)) ahead_ = {};
  if (range.process.id != pending_.process.id || pieces_.size() == IOV_MAX ||
      written_.size() >= kBatchBytes)
    flush();
  written_.insert(written_.end(), bytes.begin(), bytes.end());
  if (pieces_.empty()) pending_ = range;
  const std::uint64_t end = std::max(pending_.end(), range.end());
  pending_.address = std::min(pending_.address, range.address);
  pending_.bytes = end - pending_.address;
  if (!pieces_.empty() && streams_.back() == stream_ &&
      reinterpret_cast<std::uintptr_t>(pieces_.back().iov_base) + pieces_.back().iov_len ==
          range.address) {
    pieces_.back().iov_len += range.bytes;
  } else {
    pieces_.push_back(piece_at(range.address, range.bytes));
    streams_.push_back(stream_);
  }
}

void ProcessMemory::flush() {
  std::span<const std::uint8_t> bytes = written_;
  for (std::size_t next = 0; next < pieces_.size();) {
    std::size_t done = pending_.process.write(std::span(pieces_).subspan(next), bytes);
    // The call stops at a piece that it cannot write. Those after it may be of other streams.
    for (bool whole = true; whole && next < pieces_.size(); ++next) {
      const std::size_t length = pieces_[next].iov_len;
      whole = done >= length;
      if (!whole) failed_.insert(streams_[next]);
      done -= std::min(done, length);
      bytes = bytes.subspan(length);
    }
  }
  pieces_.clear();
  streams_.clear();
  written_.clear();
  pending_ = {};
}

}  // namespace lemni::verbs
