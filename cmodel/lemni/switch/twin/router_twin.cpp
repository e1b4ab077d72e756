#include "lemni/switch/twin/router_twin.hpp"

#include <bit>

#include "lemni/common/error.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"

namespace lemni::switching {
namespace {

constexpr int kDlidAt = 4, kSlidAt = 20, kPortAt = 36, kMaskAt = 44, kPrefixAt = 172;

Route route_from_bits(const RouterTwin::RouteBits& bits) {
  Route route{.length = static_cast<std::uint8_t>(std::popcount(bits.get(kMaskAt, 64)) +
                                                  std::popcount(bits.get(kMaskAt + 64, 64))),
              .port = static_cast<std::uint8_t>(bits.get(kPortAt, 8)),
              .slid = {static_cast<std::uint16_t>(bits.get(kSlidAt, 16))},
              .dlid = {static_cast<std::uint16_t>(bits.get(kDlidAt, 16))},
              .sl = static_cast<std::uint8_t>(bits.get(0, 4))};
  for (int i = 0; i < 16; ++i) route.prefix[i] = bits.get(kPrefixAt + 120 - 8 * i, 8);
  return route;
}

int checked_router_bytes(int bytes, int routes) {
  if ((bytes == 64 || bytes == 128) && routes >= 1) return bytes;
  throw InputError("ib_router: BYTES must be 64 or 128, and ROUTES at least 1");
}

}  // namespace

RouterTwin::RouterTwin(int bytes, int routes)
    : bytes_(checked_router_bytes(bytes, routes)), pipeline_(4 + std::countr_zero(bytes / 4U)) {
  in.routes.resize(routes);
}

RouterTwin::RouteBits RouterTwin::to_bits(const Route& route) {
  RouteBits bits;
  bits.set(0, 4, route.sl);
  bits.set(kDlidAt, 16, route.dlid.value);
  bits.set(kSlidAt, 16, route.slid.value);
  bits.set(kPortAt, 8, route.port);
  for (int i = 0; i < 128; ++i) bits.set(kMaskAt + 127 - i, 1, i < route.length);
  for (int i = 0; i < 16; ++i) bits.set(kPrefixAt + 120 - 8 * i, 8, route.prefix[i]);
  return bits;
}

std::optional<RouterTwin::RoutedWord> RouterTwin::route(Word word, Routing& outcome) {
  const bool first = packet_.empty();
  packet_.insert(packet_.end(), word.data.begin(), word.data.begin() + word.size);
  if (first) {
    routes_.clear();
    for (const RouteBits& bits : in.routes) routes_.push_back(route_from_bits(bits));
    std::vector<std::uint8_t> head = packet_;
    routed_ = route_packet(routes_, head);
    outcome = routed_.outcome;
    if (outcome == Routing::forwarded) {
      std::copy_n(head.begin(), link::kWireBytes<link::Lrh> + link::kWireBytes<link::Grh>,
                  word.data.begin());
    }
  }
  if (word.last && routed_.outcome == Routing::forwarded && word.size > 0) {
    route_packet(routes_, packet_);
    std::ranges::copy(std::span(packet_).last(link::kVcrcBytes),
                      word.data.begin() + word.size - link::kVcrcBytes);
  }
  if (word.last) packet_.clear();
  if (routed_.outcome != Routing::forwarded && routed_.outcome != Routing::local) return {};
  return RoutedWord{word, routed_.port};
}

void RouterTwin::clock() {
  const bool taken = in.rx.valid && out.rx_ready;
  out.rx_ready = in.rst || queue_.size() < 16;
  if (out.tx.valid && in.tx_ready) queue_.pop_front();
  if (const auto& arriving = pipeline_.output()) queue_.push_back(*arriving);

  Routing outcome = Routing::local;
  const Word word = Word::from_pins(in.rx.data.data(), in.rx.keep.data(), in.rx.last, bytes_);
  pipeline_.shift(taken ? route(word, outcome) : std::nullopt);
  outcomes_.shift(outcome);
  if (in.rst) {
    packet_.clear();
    outcomes_.clear();
    pipeline_.clear();
    queue_.clear();
  }

  out.no_route = outcomes_.output() == Routing::no_route;
  out.hop_limit = outcomes_.output() == Routing::hop_limit;
  out.tx.valid = !queue_.empty();
  if (queue_.empty()) return;
  queue_.front().word.to_pins(out.tx.data.data(), out.tx.keep.data(), bytes_);
  out.tx.last = queue_.front().word.last;
  out.port = queue_.front().port;
}

void RouterTwin::pins(Pins& pins) {
  const PinOptions while_valid{.when = &out.tx.valid};
  pins.input("rst_i", in.rst);
  pins.input("routes_i", in.routes, {.element_bits = kRouteBits});
  pins.input("rx_tvalid_i", in.rx.valid);
  pins.input("rx_tdata_i", in.rx.data);
  pins.input("rx_tkeep_i", in.rx.keep);
  pins.input("rx_tlast_i", in.rx.last);
  pins.input("tx_tready_i", in.tx_ready);
  pins.output("rx_tready_o", out.rx_ready);
  pins.output("tx_tvalid_o", out.tx.valid);
  pins.output("tx_tdata_o", out.tx.data, while_valid);
  pins.output("tx_tkeep_o", out.tx.keep, while_valid);
  pins.output("tx_tlast_o", out.tx.last, while_valid);
  pins.output("tx_tdest_o", out.port, while_valid);
  pins.output("no_route_o", out.no_route);
  pins.output("hop_limit_o", out.hop_limit);
}

}  // namespace lemni::switching
