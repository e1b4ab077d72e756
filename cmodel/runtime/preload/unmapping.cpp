// Pages are not pinned, so the server must hear when registered ones are unmapped. Otherwise a
// region would reach whatever is mapped in their place next.
//
// The server hears first: afterwards, another thread could have registered the same addresses anew.
// Allocators make these calls too, so nothing here allocates or takes a shared lock.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "verbs_objects.hpp"

namespace lemni::preload {
namespace {

/// How many regions hold each page. Pages 4 GiB apart share a count, which costs only a call.
constexpr std::size_t kCountedPages = 1 << 20;
constexpr std::size_t kCountedPageBytes = 4096;
std::atomic<int> regions_on_page[kCountedPages];
std::atomic<int> regions_in_all;

void for_each_count(const void* start, std::size_t bytes, auto visit) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::size_t first = address / kCountedPageBytes;
  const std::size_t pages = (address + bytes + kCountedPageBytes - 1) / kCountedPageBytes - first;
  for (std::size_t page = 0; page < std::min(pages, kCountedPages); ++page) {
    visit(regions_on_page[(first + page) % kCountedPages]);
  }
}

bool is_registered(const void* start, std::size_t bytes) {
  // A call for an address within a page is refused.
  if (regions_in_all == 0 || reinterpret_cast<std::uintptr_t>(start) % getpagesize() != 0)
    return false;
  bool registered = false;
  for_each_count(start, bytes, [&](const auto& count) { registered |= count != 0; });
  return registered;
}

void give_up(const void* start, std::size_t bytes) {
  if (!is_registered(start, bytes)) return;
  Channel().call(Unmapped{{}, reinterpret_cast<std::uintptr_t>(start), bytes});
}

}  // namespace

void count_region(const ibv_mr& region, int change) {
  if (region.length == 0) return;
  regions_in_all += change;
  for_each_count(region.addr, region.length, [&](auto& count) { count += change; });
}

LEMNI_INTERPOSE(int, munmap, (void* start, std::size_t bytes)) {
  give_up(start, bytes);
  return LEMNI_NEXT(munmap, start, bytes);
}

#define LEMNI_MMAP(name)                                                                          \
  LEMNI_INTERPOSE(void*, name,                                                                    \
                  (void* at, std::size_t bytes, int rights, int flags, int file, off_t offset)) { \
    if ((flags & MAP_FIXED) != 0) give_up(at, bytes);                                             \
    return LEMNI_NEXT(name, at, bytes, rights, flags, file, offset);                              \
  }
LEMNI_MMAP(mmap)
LEMNI_MMAP(mmap64)

LEMNI_INTERPOSE(void*, mremap,
                (char* start, std::size_t bytes, std::size_t new_bytes, int flags, void* to)) {
  const auto remap = [&](int how) { return LEMNI_NEXT(mremap, start, bytes, new_bytes, how, to); };
  if ((flags & MREMAP_FIXED) != 0) give_up(to, new_bytes);
  if ((flags & ~MREMAP_MAYMOVE) != 0) {
    give_up(start, bytes);
  } else if (new_bytes < bytes) {
    const std::size_t page = getpagesize();
    const std::size_t kept = std::min(bytes, (new_bytes + page - 1) / page * page);
    give_up(start + kept, bytes - kept);
  } else if (flags != 0 && is_registered(start, bytes)) {
    // It moves only if it cannot grow where it is.
    if (remap(0) == start) return start;
    give_up(start, bytes);
  }
  return remap(flags);
}

}  // namespace lemni::preload
