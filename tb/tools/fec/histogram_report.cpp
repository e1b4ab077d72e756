#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>

#include "lemni/common/error.hpp"
#include "tb/tools/fec/plot.hpp"
#include "tb/tools/fec/report.hpp"
#include "tb/tools/fec/symbol_files.hpp"
#include "tb/tools/fec/table.hpp"
#include "tb/tools/fec/text_files.hpp"

namespace lemni::fec {
namespace {

using fmt::format;

// Spreadsheets write counts as 12.0 or 1.2E+12, but 1.000 might be a thousand.
std::optional<double> parse_count(std::string_view word) {
  double count = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), count);
  const bool ambiguous = word.ends_with(".000");
  if (error != std::errc() || end != word.end() || ambiguous) return std::nullopt;
  return count >= 0 && count < 1e30 && count == std::floor(count) ? std::optional(count)
                                                                  : std::nullopt;
}

// "3", "BIN3:" and "Bin 3" are all bin 3.
void drop_bin_label(std::vector<std::string>& words) {
  std::string& first = words.front();
  std::string label = first.substr(0, 3);
  for (char& c : label) c = std::tolower(static_cast<unsigned char>(c));
  if (label == "bin") first.erase(0, 3);
  for (std::string& word : words) {
    if (word.ends_with(':')) word.pop_back();
  }
  std::erase(words, "");
}

/// The words of each line that has any, by its number.
std::map<std::uint64_t, std::vector<std::string>> read_rows(const std::string& path) {
  constexpr std::size_t kMostWords = 10'000;
  std::map<std::uint64_t, std::vector<std::string>> rows;
  std::size_t count = 0;
  read_words(path, [&](std::string_view word, std::uint64_t line) {
    if (++count > kMostWords)
      throw InputError(format("{} has over {} words, so it is no histogram", path, kMostWords));
    rows[line].emplace_back(word);
  });
  return rows;
}

// Entry t + 1 counts the uncorrectable words.
std::vector<double> read_histogram(const ReedSolomon& code, const std::string& path) {
  std::vector<std::optional<double>> bins(code.t() + 2);
  bool started = false;
  for (auto& [line, words] : read_rows(path)) {
    drop_bin_label(words);
    const std::optional<double> bin = parse_count(words.empty() ? "" : words[0]);
    if (!bin && !started) continue;  // titles
    started = true;
    const std::optional<double> count = words.size() == 2 ? parse_count(words[1]) : std::nullopt;
    const std::string place = format("{}, line {}: ", path, line);
    if (!bin || !count) {
      throw InputError(
          place +
          "a row is two whole numbers, wrong symbols and words, without thousands separators");
    }
    if (*bin >= bins.size()) {
      throw InputError(place + format("{} has bins 0 to {}, and {} for uncorrectable words; is "
                                      "--code right, and is the bin in the first column?",
                                      name_of(code), code.t(), code.t() + 1));
    }
    if (bins[*bin]) throw InputError(place + "bin " + words[0] + " comes twice");
    bins[*bin] = count;
  }
  if (!bins[0])
    throw InputError(path + " has no row for bin 0: a 0, then the words without errors");
  std::vector<double> words(bins.size());
  std::ranges::transform(bins, words.begin(), [](auto count) { return count.value_or(0); });
  return words;
}

// The bit error rate at which independent errors would spoil as many symbols.
double equivalent_ber(const ReedSolomon& code, const std::vector<double>& words, double total) {
  double wrong_symbols = 0;
  for (std::size_t bin = 0; bin < words.size(); ++bin) wrong_symbols += bin * words[bin];
  return -std::expm1(std::log1p(-wrong_symbols / total / code.n()) / gf::kBits);
}

std::string plot(const ReedSolomon& code, const std::vector<double>& words, double total,
                 const TailFit& fit, const Prediction& independent) {
  Series measured{"measured", 0, Style::dots, {}};
  Series tail{"the tail at its slope", 1, Style::dashes, {}};
  Series beyond{"extrapolated, 95%", 1, Style::rings, {{code.t() + 1.0, fit.beyond_t}}};
  Series random{"if errors were independent", 2, Style::line, {}};
  for (int bin = 0; bin <= code.t() + 1; ++bin) {
    measured.points.push_back({1.0 * bin, {words[bin] / total}});
    random.points.push_back({1.0 * bin, {independent.shares[bin]}});
    if (bin >= fit.first_bin) tail.points.push_back({1.0 * bin, {fit.share(bin)}});
  }
  const double lowest =
      std::pow(10, std::floor(std::log10(std::clamp(fit.beyond_t.low, 1e-60, 1 / total))) - 2);
  const Axis bins{
      format("wrong symbols in a codeword ({} stands for all uncorrectable words)", code.t() + 1),
      -0.5, code.t() + 1.5, false};
  return draw_svg(name_of(code) + ": errors per codeword",
                  {{bins, {"share of codewords", lowest, 1}, {measured, random, tail, beyond}}});
}

}  // namespace

Report histogram_report(const ReedSolomon& code, const std::string& path) {
  const std::vector<double> words = read_histogram(code, path);
  const std::optional<TailFit> fit = fit_tail(words, code.t());
  if (!fit) {
    throw InputError(
        format("{} has no tail to extrapolate: that takes two bins from 1 to {} with at least {} "
               "words each, the later one smaller",
               path, code.t(), kWellFilled));
  }
  const double total = std::reduce(words.begin(), words.end());
  const double ber = equivalent_ber(code, words, total);
  const Prediction independent = predict(code, {.ber = ber});
  const Estimate& beyond = fit->beyond_t;

  Table bins;
  for (int bin = 0; bin <= code.t() + 1; ++bin) {
    const double tail = bin > code.t() ? beyond.value : fit->share(bin);
    bins.push_back(
        {{"wrong_symbols", bin},
         {"words", words[bin]},
         {"share", words[bin] / total},
         {"share_extrapolated", bin >= fit->first_bin ? std::optional(tail) : std::nullopt},
         {"share_independent", independent.shares[bin]}});
  }
  const Cells summary{{"n", code.n()},
                      {"k", code.k()},
                      {"words", total},
                      {"words_failed", words.back()},
                      {"ber_before", ber},
                      {"extrapolated", beyond.value},
                      {"extrapolated_low", beyond.low},
                      {"extrapolated_high", beyond.high},
                      {"independent", independent.word_error_ratio()}};
  const std::string text = format(
      "{}: {:.0f} words, {:.0f} of them uncorrectable\n"
      "BER before FEC, at one wrong bit in a wrong symbol: {:.2e}\n"
      "Codeword error ratio after FEC\n"
      "  if the tail keeps its slope in bins {} to {}: {:.2e} (95%: {:.2e} to {:.2e})\n"
      "  if errors were independent: {:.2e}\n",
      name_of(code), total, words.back(), ber, fit->first_bin, fit->last_bin, beyond.value,
      beyond.low, beyond.high, independent.word_error_ratio());
  return {{text, to_json(summary, {{"bins", bins}})},
          to_csv(bins),
          plot(code, words, total, *fit, independent)};
}

}  // namespace lemni::fec
