#include "tb/tools/fec/sweep.hpp"

#include <algorithm>
#include <bit>

#include "lemni/common/random.hpp"

namespace lemni::fec {
namespace {

using Word = std::vector<gf::Symbol>;

// Interleaved codewords, and their bits as the channel sees them.
struct Frame {
  std::vector<Word> words;
  std::vector<std::uint64_t> bits;

  std::size_t bit_count() const { return words.size() * words[0].size() * gf::kBits; }
};

// The symbol to which a bit of a frame belongs.
auto& symbol_at(auto& words, std::size_t bit) {
  const std::size_t symbol = bit / gf::kBits;
  return words[symbol % words.size()][symbol / words.size()];
}

Frame random_frame(const ReedSolomon& code, int interleave, Random& random) {
  Frame frame{std::vector<Word>(interleave, Word(code.n())), {}};
  for (Word& word : frame.words) {
    for (gf::Symbol& symbol : word) symbol = random.below(gf::kSize);
    code.encode(word);
  }
  frame.bits.resize((frame.bit_count() + 63) / 64);
  for (std::size_t bit = 0; bit < frame.bit_count(); ++bit) {
    const std::uint64_t value = symbol_at(frame.words, bit) >> bit % gf::kBits & 1;
    frame.bits[bit / 64] |= value << bit % 64;
  }
  return frame;
}

// Gives the number of wrong bits.
std::size_t transmit(const Frame& sent, channel::ErrorSource& errors, Frame& received) {
  received = sent;
  const std::size_t wrong_bits = errors.corrupt(received.bits, sent.bit_count());
  for (std::size_t limb = 0; limb < sent.bits.size(); ++limb) {
    for (auto flips = sent.bits[limb] ^ received.bits[limb]; flips != 0; flips &= flips - 1) {
      const std::size_t bit = 64 * limb + std::countr_zero(flips);
      symbol_at(received.words, bit) ^= 1 << bit % gf::kBits;
    }
  }
  return wrong_bits;
}

int wrong_bits_between(const Word& sent, const Word& received) {
  int count = 0;
  for (std::size_t i = 0; i < sent.size(); ++i)
    count += std::popcount<unsigned>(sent[i] ^ received[i]);
  return count;
}

channel::ErrorModel gray_coded(channel::ErrorModel model) {
  model.pam4_bits = channel::Pam4Bits::gray;
  return model;
}

}  // namespace

bool Measurement::agrees() const {
  constexpr double kRisk = 1e-6;
  const Estimate possible = estimate_ratio(failures, words, kRisk);
  const double expected = std::min(1.0, analytic.word_error_ratio());
  return possible.low <= expected && expected <= possible.high;
}

Tally& Tally::operator+=(const Tally& more) {
  words += more.words;
  failures += more.failures;
  miscorrected += more.miscorrected;
  wrong_before += more.wrong_before;
  wrong_after += more.wrong_after;
  histogram.resize(more.histogram.size());
  std::ranges::transform(histogram, more.histogram, histogram.begin(), std::plus{});
  return *this;
}

Tally count_errors(const ReedSolomon& code, const Experiment& experiment) {
  Random random(experiment.seed);
  channel::ErrorSource errors(gray_coded(experiment.model), random.next());
  // The code is linear, so only PAM4's outer levels make the data matter; a few frames do.
  std::vector<Frame> frames(64);
  for (Frame& frame : frames) frame = random_frame(code, experiment.interleave, random);

  Tally result{.histogram = std::vector<double>(code.t() + 2)};
  Frame received;
  while (result.words < experiment.most_words && result.failures < experiment.enough_failures) {
    const Frame& sent = frames[random.below(frames.size())];
    result.wrong_before += transmit(sent, errors, received);
    for (int i = 0; i < experiment.interleave; ++i, ++result.words) {
      const std::optional<int> changed = code.decode(received.words[i]);
      const bool restored = changed && received.words[i] == sent.words[i];
      ++result.histogram[restored ? *changed : code.t() + 1];
      if (restored) continue;
      ++result.failures;
      result.miscorrected += changed.has_value();
      result.wrong_after += wrong_bits_between(sent.words[i], received.words[i]);
    }
  }
  return result;
}

Measurement conclude(const ReedSolomon& code, const Experiment& experiment, const Tally& tally) {
  Measurement result{tally, experiment.model.ber};
  const double word_bits = code.n() * gf::kBits;
  const Estimate ratio = estimate_ratio(result.failures, result.words);
  result.measured_ber = tally.wrong_before / word_bits / result.words;
  result.word_error_ratio = ratio;
  result.analytic = predict(code, gray_coded(experiment.model), experiment.interleave);
  result.tail = fit_tail(result.histogram, code.t());
  // Wrong bits come in whole failed words, so their interval is that of the words. Where none
  // failed, the model says how many bits one would have had.
  const double share_wrong = result.failures != 0
                                 ? tally.wrong_after / word_bits / result.failures
                                 : result.analytic.ber_after / result.analytic.word_error_ratio();
  result.ber_after = {ratio.value * share_wrong, ratio.low * share_wrong, ratio.high * share_wrong};
  return result;
}

}  // namespace lemni::fec
