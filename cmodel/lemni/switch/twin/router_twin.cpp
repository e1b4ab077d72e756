#include "lemni/switch/twin/router_twin.hpp"

#include <bit>

#include "lemni/common/error.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"

namespace lemni::switching {

RouterTwin::RouterTwin(int bytes, int routes)
    : bytes_(bytes), pipeline_(4 + std::countr_zero(bytes / 4U)) {
  if ((bytes != 64 && bytes != 128) || routes < 1) {
    throw InputError("ib_router: BYTES must be 64 or 128, and ROUTES at least 1");
  }
  in.routes.resize(routes);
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
  pins.input("rst_i", in.rst);
  pins.input("routes_i", in.routes, {.element_bits = kRouteBits});
  in.rx.inputs(pins, "rx_");
  pins.input("tx_tready_i", in.tx_ready);
  pins.output("rx_tready_o", out.rx_ready);
  out.tx.outputs(pins, "tx_");
  pins.output("tx_tdest_o", out.port, {.when = &out.tx.valid});
  pins.output("no_route_o", out.no_route);
  pins.output("hop_limit_o", out.hop_limit);
}

}  // namespace lemni::switching
