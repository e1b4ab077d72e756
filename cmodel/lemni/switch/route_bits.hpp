// A route as ib_router takes it: ib_router_pkg::route_t.
#pragma once

#include <bit>

#include "lemni/common/bits.hpp"
#include "lemni/switch/router.hpp"

namespace lemni::switching {

inline constexpr int kRouteBits = 300;
using RouteBits = Bits<kRouteBits>;
inline constexpr int kRouteDlidAt = 4, kRouteSlidAt = 20, kRoutePortAt = 36, kRouteMaskAt = 44,
                     kRoutePrefixAt = 172;

/// Takes the mask to be a run of leading ones.
inline Route route_from_bits(const RouteBits& bits) {
  Route route{.length = static_cast<std::uint8_t>(std::popcount(bits.get(kRouteMaskAt, 64)) +
                                                  std::popcount(bits.get(kRouteMaskAt + 64, 64))),
              .port = static_cast<std::uint8_t>(bits.get(kRoutePortAt, 8)),
              .slid = {static_cast<std::uint16_t>(bits.get(kRouteSlidAt, 16))},
              .dlid = {static_cast<std::uint16_t>(bits.get(kRouteDlidAt, 16))},
              .sl = static_cast<std::uint8_t>(bits.get(0, 4))};
  for (int i = 0; i < 16; ++i) route.prefix[i] = bits.get(kRoutePrefixAt + 120 - 8 * i, 8);
  return route;
}

inline RouteBits to_bits(const Route& route) {
  RouteBits bits;
  bits.set(0, 4, route.sl);
  bits.set(kRouteDlidAt, 16, route.dlid.value);
  bits.set(kRouteSlidAt, 16, route.slid.value);
  bits.set(kRoutePortAt, 8, route.port);
  for (int i = 0; i < 128; ++i) bits.set(kRouteMaskAt + 127 - i, 1, i < route.length);
  for (int i = 0; i < 16; ++i) bits.set(kRoutePrefixAt + 120 - 8 * i, 8, route.prefix[i]);
  return bits;
}

}  // namespace lemni::switching
