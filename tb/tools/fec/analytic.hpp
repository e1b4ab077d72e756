// Error rates after FEC, computed exactly for the channel models of tb/bench/channel.
#pragma once

#include <vector>

#include "lemni/fec/reed_solomon.hpp"
#include "tb/bench/channel/errors.hpp"

namespace lemni::fec {

/// Every channel model reaches this rate before FEC.
inline constexpr double kHighestBer = 0.25;

struct Prediction {
  std::vector<double> shares;  // of words with 0 to t wrong symbols, then with more
  double ber_after;            // a word with more than t keeps the wrong bits it came with

  double word_error_ratio() const { return shares.back(); }
};

/// The symbols of `interleave` codewords take turns on the wire.
Prediction predict(const ReedSolomon& code, const channel::ErrorModel& model, int interleave = 1);

/// The bit error rate before FEC that gives this one after it.
double ber_before(const ReedSolomon& code, channel::ErrorModel model, int interleave,
                  double ber_after);

}  // namespace lemni::fec
