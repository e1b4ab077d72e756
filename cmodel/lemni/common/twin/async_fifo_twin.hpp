#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/common/twin/clock_crossing.hpp"

namespace lemni {

/// Twin of ib_async_fifo, for words of type T.
template <class T>
class AsyncFifoTwin {
 public:
  struct Inputs {
    bool write_rst = false;
    bool write_valid = false;
    T write_data{};
    bool read_rst = false;
    bool read_ready = false;
  } in;
  struct Outputs {
    bool write_ready = true;
    std::uint32_t write_level = 0;
    bool read_valid = false;
    T read_data{};
    std::uint32_t read_level = 0;
  } out;

  explicit AsyncFifoTwin(std::size_t depth) : words_(depth), places_(depth) {}

  void clock_write() {
    const int place = places_.write(in.write_rst, in.write_valid);
    if (place >= 0) words_[place] = in.write_data;
    // While only one side is in reset, a write can hit the word that is being read.
    if (place == places_.oldest()) out.read_data = in.write_data;
    out.write_level = places_.write_level();
    out.write_ready = out.write_level < words_.size();
  }

  void clock_read() {
    places_.read(in.read_rst, in.read_ready);
    out.read_level = places_.read_level();
    out.read_valid = out.read_level > 0;
    if (out.read_valid) out.read_data = words_[places_.oldest()];
  }

  void pins(Pins& pins) {
    pins.input("write_rst_i", in.write_rst);
    pins.input("write_valid_i", in.write_valid);
    pins.input("write_data_i", in.write_data);
    pins.input("read_rst_i", in.read_rst);
    pins.input("read_ready_i", in.read_ready);
    pins.output("write_ready_o", out.write_ready);
    pins.output("write_level_o", out.write_level);
    pins.output("read_valid_o", out.read_valid);
    pins.output("read_data_o", out.read_data, {.when = &out.read_valid});
    pins.output("read_level_o", out.read_level);
  }

 private:
  std::vector<T> words_;
  ClockCrossing places_;
};

}  // namespace lemni
