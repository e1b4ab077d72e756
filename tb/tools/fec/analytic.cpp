#include "tb/tools/fec/analytic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace lemni::fec {
namespace {

// Every channel is a chain of two states: the last bit, or PAM4 level, was right or wrong. A wrong
// level has one wrong bit. Only sums and products follow, so tiny chances keep their precision.
constexpr int kRight = 0;
constexpr int kWrong = 1;

// A set of error patterns: its chance, and its patterns' chances times their wrong bits.
struct Patterns {
  double chance = 0;
  double bits = 0;

  // Any pattern of `first`, then any of `second`.
  void add(const Patterns& first, const Patterns& second) {
    chance += first.chance * second.chance;
    bits += first.chance * second.bits + first.bits * second.chance;
  }
};

// By the number of wrong symbols, then by the state at the end.
using Outcomes = std::vector<std::array<Patterns, 2>>;

struct Chain {
  int steps_per_symbol;
  double wrong;                       // in the steady state
  std::array<double, 2> wrong_after;  // by the state before
};

Chain chain_of(const channel::ErrorModel& model) {
  const int bits_per_step = model.kind == channel::ErrorKind::pam4 ? 2 : 1;
  const double wrong = bits_per_step * model.ber;
  const double stays = model.kind == channel::ErrorKind::random ? wrong : model.propagation;
  return {gf::kBits / bits_per_step, wrong, {wrong * (1 - stays) / (1 - wrong), stays}};
}

// One symbol of the word, and the other words' symbols after it, whose errors do not count.
Outcomes symbol_outcomes(const Chain& chain, int interleave, int first_state) {
  Outcomes outcomes(2);
  outcomes[0][first_state].chance = 1;
  for (int step = 0; step < interleave * chain.steps_per_symbol; ++step) {
    const bool counts = step < chain.steps_per_symbol;
    Outcomes next(2);
    for (const int errors : {0, 1}) {
      for (const int state : {kRight, kWrong}) {
        const double wrong = chain.wrong_after[state];
        next[errors][kRight].add(outcomes[errors][state], {1 - wrong, 0});
        next[counts ? 1 : errors][kWrong].add(outcomes[errors][state], {wrong, counts ? wrong : 0});
      }
    }
    outcomes = next;
  }
  return outcomes;
}

}  // namespace

Prediction predict(const ReedSolomon& code, const channel::ErrorModel& model, int interleave) {
  const Chain chain = chain_of(model);
  const std::array symbol{symbol_outcomes(chain, interleave, kRight),
                          symbol_outcomes(chain, interleave, kWrong)};
  const int too_many = code.t() + 1;
  Outcomes word(too_many + 1);
  word[0] = {{{1 - chain.wrong, 0}, {chain.wrong, 0}}};
  for (int index = 0; index < code.n(); ++index) {
    Outcomes next(word.size());
    for (int errors = 0; errors <= too_many; ++errors) {
      for (const int from : {kRight, kWrong}) {
        for (const int to : {kRight, kWrong}) {
          next[errors][to].add(word[errors][from], symbol[from][0][to]);
          next[std::min(errors + 1, too_many)][to].add(word[errors][from], symbol[from][1][to]);
        }
      }
    }
    word = std::move(next);
  }

  Prediction prediction{
      {}, (word.back()[kRight].bits + word.back()[kWrong].bits) / (code.n() * gf::kBits)};
  for (const auto& ends : word)
    prediction.shares.push_back(ends[kRight].chance + ends[kWrong].chance);
  return prediction;
}

double ber_before(const ReedSolomon& code, channel::ErrorModel model, int interleave,
                  double ber_after) {
  double low = ber_after;
  double high = kHighestBer;
  while (high > low * 1.0001) {
    model.ber = std::sqrt(low * high);
    (predict(code, model, interleave).ber_after < ber_after ? low : high) = model.ber;
  }
  return low;
}

}  // namespace lemni::fec
