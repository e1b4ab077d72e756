#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"

namespace lemni {

/// Twin of ib_fifo, for words of type T.
template <class T>
class FifoTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    T data{};
    bool ready = false;
  } in;
  struct Outputs {
    bool ready = true;
    bool valid = false;
    T data{};
    std::uint32_t level = 0;
  } out;

  explicit FifoTwin(std::size_t depth) : words_(depth) {}

  void clock() {
    if (in.valid && out.ready) words_[written_++ % words_.size()] = in.data;
    if (in.ready && out.valid) ++read_;
    if (in.rst) written_ = read_ = 0;
    out.level = written_ - read_;
    out.ready = out.level < words_.size();
    out.valid = out.level > 0;
    if (out.valid) out.data = words_[read_ % words_.size()];
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("data_i", in.data);
    pins.input("ready_i", in.ready);
    pins.output("ready_o", out.ready);
    pins.output("valid_o", out.valid);
    pins.output("data_o", out.data, {.when = &out.valid});
    pins.output("level_o", out.level);
  }

 private:
  std::vector<T> words_;
  std::uint32_t written_ = 0;
  std::uint32_t read_ = 0;
};

}  // namespace lemni
