#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/link/beat.hpp"
#include "lemni/switch/route_bits.hpp"
#include "lemni/switch/words.hpp"

namespace lemni::switching {

/// Twin of ib_router.
class RouterTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::vector<RouteBits> routes;
    link::Beat rx;
    bool tx_ready = false;
  } in;
  struct Outputs {
    bool rx_ready = true;
    link::Beat tx;
    std::uint8_t port = 0;
    bool no_route = false;
    bool hop_limit = false;
  } out;

  /// Throws InputError for parameters with which ib_router does not elaborate.
  explicit RouterTwin(int bytes = 64, int routes = 8);

  void clock();
  void pins(Pins& pins);

 private:
  struct RoutedWord {
    Word word;
    std::uint8_t port = 0;
  };

  std::optional<RoutedWord> route(Word word, Routing& outcome);

  int bytes_;
  std::vector<Route> routes_;         ///< As they were when the packet began.
  std::vector<std::uint8_t> packet_;  ///< So far, as it came.
  Routed routed_;
  DelayLine<Routing> outcomes_{2};
  DelayLine<std::optional<RoutedWord>> pipeline_;
  std::deque<RoutedWord> queue_;
};

}  // namespace lemni::switching
