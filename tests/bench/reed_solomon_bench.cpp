// Reed-Solomon beside libfec, one word a call. Rates count message bits.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <utility>

#include "tests/fec/libfec_peer.hpp"
#include "tests/fec/rs_words.hpp"

namespace lemni::test {
namespace {

// More words than a branch predictor can learn the error positions of.
constexpr int kWords = 1024;

enum class Work { encode, decode_clean, decode_errors };

template <class Codec, class Symbol>
void run(benchmark::State& state, int n, int k, Work work) {
  const fec::ReedSolomon code(n, k);
  const int weight = work == Work::decode_errors ? code.t() : 0;
  Random random(1);
  std::vector<Symbol> words;
  std::vector<std::pair<int, Symbol>> errors;
  for (int i = 0; i < kWords; ++i) {
    const Word sent = random_codeword(code, random);
    const Word received = with_errors(sent, weight, random);
    words.insert(words.end(), sent.begin(), sent.end());
    for (int index = 0; index < n; ++index) {
      if (received[index] != sent[index]) errors.emplace_back(index, received[index]);
    }
  }

  const Codec codec(n, k);
  for (auto _ : state) {
    // Decoding removes the errors, so every pass puts them back, in the time of both codecs.
    for (std::size_t i = 0; i < errors.size(); i += weight) {
      for (const auto& [index, value] : std::span(errors).subspan(i, weight)) {
        words[i / weight * n + index] = value;
      }
    }
    for (int i = 0; i < kWords; ++i) {
      const std::span<Symbol> word = std::span(words).subspan(i * n, n);
      if (work == Work::encode) {
        codec.encode(word);
      } else if (codec.decode(word) != weight) {
        state.SkipWithError("a word decoded wrongly");
        return;
      }
    }
  }
  state.SetBytesProcessed(state.iterations() * kWords * k * gf::kBits / 8);
}

void add(const std::string& what, int n, int k, Work work) {
  const std::string name = "RS(" + std::to_string(n) + "," + std::to_string(k) + ") " + what;
  benchmark::RegisterBenchmark((name + "/lemni").c_str(), run<fec::ReedSolomon, gf::Symbol>, n, k,
                               work);
  benchmark::RegisterBenchmark((name + "/libfec").c_str(), run<Libfec, unsigned>, n, k, work);
}

[[maybe_unused]] const bool kAdded = [] {
  for (const int n : {528, 544}) {
    add("encode", n, 514, Work::encode);
    add("decode, clean", n, 514, Work::decode_clean);
    add("decode, t errors", n, 514, Work::decode_errors);
  }
  return true;
}();

}  // namespace
}  // namespace lemni::test
