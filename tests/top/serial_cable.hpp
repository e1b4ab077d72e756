// Two ib_serial_ports with the clocks of the ECP5 board, a cable between them and a terminal on
// each.
#pragma once

#include <array>
#include <string>

#include "tb/bench/harness/simulator.hpp"

namespace lemni::test {

class SerialCable {
 public:
  SerialCable() {
    for (End& end : ends_) {
      end.rtl.signal("rst_i").set(1);
      end.uart_in.set(1);
    }
    for (int cycle = 0; cycle < 40; ++cycle) core_cycle();
    for (End& end : ends_) end.rtl.signal("rst_i").set(0);
    for (End& end : ends_) end.listening = true;
  }

  /// Types `line`, and returns all that comes back until the port falls silent.
  std::string ask(int side, const std::string& line) {
    End& end = ends_[side];
    end.heard.clear();
    for (const unsigned char character : line) {
      for (int bit = 0; bit < 10; ++bit) {
        end.uart_in.set((0x200 | character << 1) >> bit & 1);
        for (int cycle = 0; cycle < kCyclesPerBit; ++cycle) core_cycle();
      }
    }
    for (end.silence = 0; end.silence < (end.heard.empty() ? 400 : 60); ++end.silence) core_cycle();
    return end.heard;
  }

 private:
  static constexpr int kCyclesPerBit = 4;
  static constexpr int kSlipBits = 7;

  struct End {
    explicit End(std::uint64_t seed)
        : rtl({"ib_serial_port", {{"CYCLES_PER_MS", 1}, {"CYCLES_PER_BIT", kCyclesPerBit}}}, seed) {
    }

    void edge(const tb::Signal& clock) {
      clock.set(1);
      rtl.eval();
      clock.set(0);
      rtl.eval();
    }

    void listen() {
      if (!listening || (phase == 0 && uart_out.get() != 0)) return;
      silence = 0;
      if (phase % kCyclesPerBit == kCyclesPerBit / 2) frame = frame >> 1 | uart_out.get() << 9;
      if (++phase < 10 * kCyclesPerBit) return;
      heard += frame >> 9 != 0 ? static_cast<char>(frame >> 1) : '!';
      phase = 0;
    }

    tb::Simulator rtl;
    tb::Signal clk = rtl.signal("clk_i"), tx_clk = rtl.signal("tx_clk_i");
    tb::Signal rx_clk = rtl.signal("rx_clk_i"), tx_enable = rtl.signal("tx_enable_o");
    tb::Signal tx_word = rtl.signal("tx_word_o"), rx_word = rtl.signal("rx_word_i");
    tb::Signal uart_in = rtl.signal("uart_i"), uart_out = rtl.signal("uart_o");
    std::uint64_t wire = 0;
    std::uint64_t frame = 0;
    int phase = 0;
    int silence = 0;
    bool listening = false;
    std::string heard;
  };

  /// 75 MHz, with the words that 125 MHz brings meanwhile.
  void core_cycle() {
    for (words_due_ += 125; words_due_ >= 75; words_due_ -= 75) {
      for (int side = 0; side < 2; ++side) {
        End& from = ends_[side];
        End& to = ends_[1 - side];
        from.edge(from.tx_clk);
        from.wire = from.wire >> 20 | from.tx_enable.get() * from.tx_word.get() << kSlipBits;
        to.rx_word.set(from.wire & 0xfffff);
        to.edge(to.rx_clk);
      }
    }
    for (End& end : ends_) {
      end.edge(end.clk);
      end.listen();
    }
  }

  std::array<End, 2> ends_{End(1), End(2)};
  int words_due_ = 0;
};

}  // namespace lemni::test
