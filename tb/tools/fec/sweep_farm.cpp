#include "tb/tools/fec/sweep_farm.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lemni/common/random.hpp"

namespace lemni::fec {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, words, failures, miscorrected, wrong_before, wrong_after,
                                   histogram)

namespace {

constexpr std::uint64_t kBatchWords = 500'000;
constexpr std::uint64_t kMostBatchesInRound = 4096;

struct Batch {
  std::size_t point;
  Experiment experiment;
};

std::string batch_task(const ReedSolomon& code, const Experiment& experiment) {
  const channel::ErrorModel& model = experiment.model;
  return nlohmann::json{code.n(),
                        code.k(),
                        model.kind,
                        model.ber,
                        model.propagation,
                        experiment.interleave,
                        experiment.most_words,
                        experiment.enough_failures,
                        experiment.seed}
      .dump();
}

/// What a point has had so far.
struct Progress {
  Random seeds;
  Tally tally;
  std::uint64_t words_dealt = 0;

  std::optional<Experiment> next_batch(Experiment whole) {
    if (words_dealt >= whole.most_words || tally.failures >= whole.enough_failures) return {};
    if (words_dealt > 0) whole.seed = Random(seeds.next()).next();
    whole.most_words = std::min(kBatchWords, whole.most_words - words_dealt);
    whole.enough_failures -= tally.failures;
    words_dealt += whole.most_words;
    return whole;
  }
};

}  // namespace

std::string count_batch(const std::string& task) {
  const auto given = nlohmann::json::parse(task);
  const Experiment experiment{
      {given[2], given[3], given[4]}, given[5], given[6], given[7], given[8]};
  return nlohmann::json(count_errors(ReedSolomon(given[0], given[1]), experiment)).dump();
}

std::vector<Measurement> measure_all(const std::vector<SweepPoint>& points, tb::Farm& farm) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  std::vector<Progress> progress;
  progress.reserve(points.size());
  for (const SweepPoint& point : points) progress.push_back({Random(point.experiment.seed)});
  std::uint64_t words = 0;
  for (std::uint64_t each = 1;; each = std::min(2 * each, kMostBatchesInRound)) {
    std::vector<Batch> round;
    for (std::size_t i = 0; i < each * points.size(); ++i) {
      const std::size_t point = i % points.size();
      const auto batch = progress[point].next_batch(points[point].experiment);
      if (batch) round.push_back({point, *batch});
    }
    if (round.empty()) break;
    farm.run(
        round.size(),
        [&](std::size_t i) { return batch_task(points[round[i].point].code, round[i].experiment); },
        [&](std::size_t i, const std::string& result) {
          const Tally tally = nlohmann::json::parse(result);
          progress[round[i].point].tally += tally;
          if (on_terminal) fmt::print(stderr, "{} words\r", words += tally.words);
        });
  }
  if (on_terminal) fmt::print(stderr, "\033[K");
  std::vector<Measurement> measurements;
  for (std::size_t i = 0; i < points.size(); ++i) {
    measurements.push_back(conclude(points[i].code, points[i].experiment, progress[i].tally));
  }
  return measurements;
}

}  // namespace lemni::fec
