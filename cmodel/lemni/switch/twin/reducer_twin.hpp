#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/switch/reducer.hpp"
#include "lemni/switch/reducer_streams.hpp"

namespace lemni::switching {

/// Twin of ib_reducer.
class ReducerTwin {
 public:
  /// As reduction_tree_t, whose first field is most significant.
  using TreeBits = std::array<std::uint8_t, link::kWireBytes<link::ReductionTree>>;

  struct Inputs {
    bool rst = false;
    TreeBits tree{};
    std::uint64_t children = 0;
    ReducerStreams rx;
    std::uint64_t pass_ready = 0;
    bool tx_ready = false;
  } in;
  struct Outputs {
    std::uint64_t rx_ready = 0;
    ReducerStreams pass;
    link::Beat tx;
    std::uint64_t ignored = 0;
    std::uint64_t refused = 0;
  } out;

  /// Throws InputError for parameters with which ib_reducer does not elaborate.
  explicit ReducerTwin(const ReducerShape& shape = {});

  static TreeBits to_bits(const link::ReductionTree& tree);
  [[nodiscard]] const ReducerShape& shape() const { return state_.rule.shape(); }

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  struct Inlet {
    bool open = false;
    bool mine = false;
    DelayLine<std::optional<Word>> words{3};
    std::vector<std::uint8_t> packet;  ///< So far, in whole words.
    Reducer::Arrival arrival;
  };
  struct Job {
    int slot;
    std::uint8_t attempt;
  };
  struct State {
    explicit State(const ReducerShape& shape);

    Reducer rule;
    std::uint64_t children = 0;
    std::vector<Inlet> inlets;
    bool ready_here = false, ready_anywhere = false;  // the slot at `pointer`, and any
    int pointer = 0;
    std::optional<Job> starting;
    int cycles_left = 0;
    std::deque<Word> reading;
    DelayLine<std::optional<Word>> pipeline;
    std::deque<Word> queue;
    std::size_t level = 0;  ///< Of the queue, in the cycle before.
    bool room = true;
  };

  void take_settings();
  void clock_queue();
  void clock_reader();
  void clock_inlet(int port);
  void clock_tap(int port);

  State state_;
  Bits<64 * ReducerStreams::kSlots> passing_slots_;
};

}  // namespace lemni::switching
