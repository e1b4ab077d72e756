// The ports of a slot stream, for twins.
#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

inline void input_pins(Pins& pins, SlotWord& word) {
  pins.input("valid_i", word.valid);
  pins.input("data_i", word.data);
  pins.input("keep_i", word.keep);
  pins.input("first_i", word.first);
  pins.input("last_i", word.last);
  pins.input("six_i", word.six);
}

inline void output_pins(Pins& pins, SlotWord& word) {
  pins.output("valid_o", word.valid);
  pins.output("data_o", word.data, {.when = &word.valid});
  pins.output("keep_o", word.keep, {.when = &word.valid});
  pins.output("first_o", word.first, {.when = &word.valid});
  pins.output("last_o", word.last, {.when = &word.valid});
  pins.output("six_o", word.six, {.when = &word.valid});
}

}  // namespace lemni::link
