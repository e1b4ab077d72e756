#include "lemni/host/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lemni/common/error.hpp"

namespace lemni::host {
namespace {

std::uint64_t pages_for(std::uint64_t bytes) {
  return bytes == 0 ? 1 : (bytes - 1) / kPageBytes + 1;
}

}  // namespace

std::uint64_t SparseMemory::offset_of(std::uint64_t address, std::uint64_t bytes) const {
  const std::uint64_t offset = address - base_, size = pages_.size() * kPageBytes;
  if (bytes != 0 && (offset > size || bytes > size - offset)) {
    throw transport::DmaError(
        fmt::format("{} bytes at {:#x} lie outside host memory", bytes, address));
  }
  return offset;
}

void SparseMemory::check_refusals(std::uint64_t address, std::uint64_t bytes, bool writes) const {
  for (const auto& [first, end, what] : refused_) {
    if (std::max(address, first) >= std::min(address + bytes, end)) continue;
    if (what == (writes ? Refusing::reads : Refusing::writes)) continue;
    throw transport::DmaError(fmt::format("host memory refuses {} bytes at {:#x}", bytes, address));
  }
}

void SparseMemory::read(std::uint64_t address, std::span<std::uint8_t> bytes) {
  check_refusals(address, bytes.size(), false);
  for (std::uint64_t at = offset_of(address, bytes.size()); !bytes.empty();) {
    const std::size_t count = std::min(bytes.size(), kPageBytes - at % kPageBytes);
    if (const auto& page = pages_[at / kPageBytes]) {
      std::copy_n(page->data() + at % kPageBytes, count, bytes.data());
    } else {
      std::fill_n(bytes.data(), count, std::uint8_t{0});
    }
    at += count;
    bytes = bytes.subspan(count);
  }
}

void SparseMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  check_refusals(address, bytes.size(), true);
  for (std::uint64_t at = offset_of(address, bytes.size()); !bytes.empty();) {
    const std::size_t count = std::min(bytes.size(), kPageBytes - at % kPageBytes);
    auto& page = pages_[at / kPageBytes];
    if (!page) page = std::make_unique<Page>();
    std::copy_n(bytes.data(), count, page->data() + at % kPageBytes);
    at += count;
    bytes = bytes.subspan(count);
  }
}

std::uint64_t SparseMemory::allocate(std::uint64_t bytes) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 36;
  if (const auto found = released_.find(pages_for(bytes)); found != released_.end()) {
    return released_.extract(found).mapped();
  }
  const std::uint64_t used = pages_.size() * kPageBytes;
  if (bytes > kMostBytes - used) {
    throw InputError(fmt::format("no room for {} bytes: host memory ends at 64 GB", bytes));
  }
  pages_.resize(pages_.size() + pages_for(bytes));
  return base_ + used;
}

void SparseMemory::release(std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t first = offset_of(address, pages_for(bytes) * kPageBytes) / kPageBytes;
  for (std::uint64_t page = 0; page < pages_for(bytes); ++page) pages_[first + page].reset();
  released_.emplace(pages_for(bytes), address);
}

}  // namespace lemni::host
