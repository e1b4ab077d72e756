#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/common/twin/sync_twin.hpp"

namespace lemni {

/// Twin of ib_async_fifo, for words of type T. Each side sees the other's count two edges late.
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

  explicit AsyncFifoTwin(std::size_t depth) : words_(depth), depth_(depth) {}

  void clock_write() {
    if (in.write_valid && out.write_ready) {
      // While only one side is in reset, a write can hit the word that is being read.
      if (((written_ - read_) & (depth_ - 1)) == 0) out.read_data = in.write_data;
      words_[written_++ & (depth_ - 1)] = in.write_data;
    }
    if (in.write_rst) written_ = 0;
    seen_read_.in.data = read_;
    seen_read_.clock();
    out.write_level = (written_ - seen_read_.out.data) & (2 * depth_ - 1);
    out.write_ready = out.write_level < depth_;
  }

  void clock_read() {
    if (in.read_ready && out.read_valid) ++read_;
    if (in.read_rst) read_ = 0;
    seen_written_.in.data = written_;
    seen_written_.clock();
    out.read_level = (seen_written_.out.data - read_) & (2 * depth_ - 1);
    out.read_valid = out.read_level > 0;
    if (out.read_valid) out.read_data = words_[read_ & (depth_ - 1)];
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
  std::uint32_t depth_;
  std::uint32_t written_ = 0;
  std::uint32_t read_ = 0;
  SyncTwin<std::uint32_t> seen_read_;
  SyncTwin<std::uint32_t> seen_written_;
};

}  // namespace lemni
