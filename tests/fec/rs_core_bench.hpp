// Sends whole words through a Reed-Solomon core in lockstep, and gathers what comes out.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/fec/rs_words.hpp"

namespace lemni::test {

struct CoreShape {
  int n;
  int k;
  int symbols;
  gen::NetworkForm networks = gen::NetworkForm::rows;
  bool compact = false;  // decoders only

  [[nodiscard]] int t() const { return (n - k) / 2; }
  [[nodiscard]] tb::Design design(const std::string& top) const {
    tb::Design core{top, {{"N", n}, {"K", k}, {"SYMBOLS", symbols}}, networks};
    if (compact) core.parameters["COMPACT"] = 1;
    return core;
  }
  template <class Twin>
  [[nodiscard]] Twin twin() const {
    if constexpr (std::is_same_v<Twin, fec::RsDecoderTwin>) {
      return {n, k, symbols, compact};
    } else {
      return {n, k, symbols};
    }
  }
  friend void PrintTo(const CoreShape& shape, std::ostream* out) {
    *out << shape.n << '_' << shape.k << "_by_" << shape.symbols
         << (shape.networks == gen::NetworkForm::luts ? "_luts" : "")
         << (shape.compact ? "_compact" : "");
  }
};

struct WordOut {
  Word symbols;
  std::vector<int> corrected;  // indices
  bool failed = false;
  int errors = 0;
};

template <class Twin>
class CoreBench {
 public:
  CoreBench(const CoreShape& shape, const std::string& top)
      : shape_(shape), twin_(shape.twin<Twin>()), lockstep_(shape.design(top), twin_) {
    lockstep_.reset(1);
  }

  /// Unused symbols and gaps carry noise. A word that is short of whole beats is left open.
  void send(const Word& word, double gap_chance = 0) {
    for (int start = 0; start < std::ssize(word); start += shape_.symbols) {
      while (random_.chance(gap_chance)) idle();
      fill_with_noise();
      std::copy_n(&word[start], std::min<int>(shape_.symbols, word.size() - start),
                  twin_.in.symbols.begin());
      cycle(true);
    }
  }

  void idle() {
    fill_with_noise();
    cycle(false);
  }

  /// For one cycle, with or without a beat at the input.
  void reset() {
    twin_.in.valid = random_.chance(0.5);
    lockstep_.reset(1);
    done_.clear();
    open_ = {};
  }

  /// Waits for the words on their way, and gives all that came out since the last call.
  std::vector<WordOut> drain() {
    for (int i = 0; i < shape_.n / shape_.symbols + 4 * shape_.t() + 20; ++i) idle();
    return std::exchange(done_, {});
  }

  [[nodiscard]] bool output_valid() const { return twin_.out.valid; }

 private:
  void fill_with_noise() {
    for (int i = 0; i < shape_.symbols; ++i) twin_.in.symbols[i] = random_.below(gf::kSize);
  }

  // The twin's outputs stand for the RTL's, since lockstep throws where they differ.
  void cycle(bool valid) {
    twin_.in.valid = valid;
    lockstep_.cycle();
    const auto& out = twin_.out;
    if (!out.valid) return;
    for (int i = 0; i < shape_.symbols && std::ssize(open_.symbols) < shape_.n; ++i) {
      if constexpr (requires { out.corrected; }) {
        if (out.corrected.get(i)) open_.corrected.push_back(std::ssize(open_.symbols));
        open_.failed = out.failed;
        open_.errors = out.errors;
      }
      open_.symbols.push_back(out.symbols[i]);
    }
    if (out.last) done_.push_back(std::exchange(open_, {}));
  }

  CoreShape shape_;
  Twin twin_;
  tb::Lockstep lockstep_;
  Random random_{7};
  WordOut open_;
  std::vector<WordOut> done_;
};

}  // namespace lemni::test
