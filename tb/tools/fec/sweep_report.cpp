#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tb/tools/fec/plot.hpp"
#include "tb/tools/fec/report.hpp"
#include "tb/tools/fec/symbol_files.hpp"
#include "tb/tools/fec/table.hpp"

namespace lemni::fec {
namespace {

using fmt::format;

constexpr double kLowestShown = 1e-18;

struct Curve {
  const ReedSolomon& code;
  double ber_for_1e12;
  double ber_for_1e15;
  std::vector<Measurement> points;
};

std::vector<double> spread_evenly(double low, double high, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = low * std::pow(high / low, i / (count - 1.0));
  return values;
}

// From where failures are too rare to count to where most words fail, in round numbers.
std::vector<double> default_bers(const ReedSolomon& code, const Experiment& experiment) {
  const auto before = [&](double after) {
    return ber_before(code, experiment.model, experiment.interleave, after);
  };
  std::vector<double> bers = spread_evenly(before(1e-11), before(1e-3), 10);
  for (double& ber : bers) ber = std::stod(format("{:.1e}", ber));
  return bers;
}

std::vector<Curve> measure_curves(const std::vector<ReedSolomon>& codes,
                                  const Experiment& experiment, const std::vector<double>& bers,
                                  tb::Farm& farm) {
  std::vector<Curve> curves;
  std::vector<SweepPoint> points;
  for (const ReedSolomon& code : codes) {
    curves.push_back({code, ber_before(code, experiment.model, experiment.interleave, 1e-12),
                      ber_before(code, experiment.model, experiment.interleave, 1e-15)});
    Random seeds(experiment.seed);
    for (const double ber : bers.empty() ? default_bers(code, experiment) : bers) {
      Experiment& own = points.emplace_back(SweepPoint{code, experiment}).experiment;
      own.model.ber = ber;
      own.seed = seeds.next();
    }
  }
  for (std::size_t i = 0; const Measurement& point : measure_all(points, farm)) {
    curves[i++ * curves.size() / points.size()].points.push_back(point);
  }
  return curves;
}

// Where enough words failed to count them, an extrapolation adds nothing.
std::optional<Estimate> extrapolated(const Measurement& point) {
  if (!point.tail || point.failures >= kWellFilled) return std::nullopt;
  return point.tail->beyond_t;
}

std::string describe(const Experiment& experiment) {
  const channel::ErrorModel& model = experiment.model;
  std::string text = "random errors";
  if (model.kind != channel::ErrorKind::random) {
    text = format("{} with error propagation {:g}",
                  model.kind == channel::ErrorKind::pam4 ? "PAM4" : "NRZ", model.propagation);
  }
  return experiment.interleave == 1
             ? text
             : format("{}, {} words interleaved", text, experiment.interleave);
}

std::string curve_text(const Curve& curve, const Experiment& experiment) {
  std::string text =
      format("{}, {}\n{:>10} {:>9} {:>7} {:>11} {:>20} {:>9} {:>12} {:>10}\n", name_of(curve.code),
             describe(experiment), "BER before", "words", "failed", "word errors", "95% interval",
             "analytic", "extrapolated", "BER after");
  for (const Measurement& point : curve.points) {
    const Estimate& ratio = point.word_error_ratio;
    const std::optional<Estimate> tail = extrapolated(point);
    text += format("{:10.2e} {:9} {:7} {:11.2e} {:8.2e} to {:8.2e} {:9.2e} {:>12} {:10.2e}{}\n",
                   point.ber, point.words, point.failures, ratio.value, ratio.low, ratio.high,
                   point.analytic.word_error_ratio(), tail ? format("{:.2e}", tail->value) : "",
                   point.ber_after.value, point.agrees() ? "" : "  disagrees");
  }
  return text + format("A BER of 1e-12 after FEC needs {:.2e} before it; 1e-15 needs {:.2e}.\n",
                       curve.ber_for_1e12, curve.ber_for_1e15);
}

Cells point_cells(const ReedSolomon& code, const Measurement& point) {
  const auto tail = [&](double Estimate::*part) {
    return point.tail ? std::optional(point.tail->beyond_t.*part) : std::nullopt;
  };
  return {{"n", code.n()},
          {"k", code.k()},
          {"ber_before", point.ber},
          {"ber_before_measured", point.measured_ber},
          {"words", point.words},
          {"words_failed", point.failures},
          {"words_miscorrected", point.miscorrected},
          {"word_error_ratio", point.word_error_ratio.value},
          {"word_error_ratio_low", point.word_error_ratio.low},
          {"word_error_ratio_high", point.word_error_ratio.high},
          {"word_error_ratio_analytic", point.analytic.word_error_ratio()},
          {"ber_after", point.ber_after.value},
          {"ber_after_low", point.ber_after.low},
          {"ber_after_high", point.ber_after.high},
          {"ber_after_analytic", point.analytic.ber_after},
          {"extrapolated", tail(&Estimate::value)},
          {"extrapolated_low", tail(&Estimate::low)},
          {"extrapolated_high", tail(&Estimate::high)},
          {"agrees", point.agrees()}};
}

void plot_curve(const Curve& curve, Experiment experiment, int colour, Panel& words, Panel& bits) {
  const std::string name = name_of(curve.code);
  for (Panel* const panel : {&words, &bits}) {
    Series line{name + " analytic", colour, Style::line, {}};
    Series dots{name + " measured, 95%", colour, Style::dots, {}};
    Series bounds{name + " upper bound", colour, Style::upper_bounds, {}};
    Series rings{name + " extrapolated", colour, Style::rings, {}};
    for (const double ber : spread_evenly(panel->x.low, panel->x.high, 200)) {
      experiment.model.ber = ber;
      const Prediction after = predict(curve.code, experiment.model, experiment.interleave);
      line.points.push_back(
          {ber, {panel == &bits ? after.ber_after : std::min(1.0, after.word_error_ratio())}});
    }
    for (const Measurement& point : curve.points) {
      const Estimate& measured = panel == &bits ? point.ber_after : point.word_error_ratio;
      if (point.failures != 0) dots.points.push_back({point.ber, measured});
      if (point.failures == 0) bounds.points.push_back({point.ber, {measured.high}});
      const std::optional<Estimate> tail = extrapolated(point);
      if (tail && panel == &words) rings.points.push_back({point.ber, *tail});
    }
    panel->series.insert(panel->series.end(), {line, dots, bounds, rings});
  }
}

std::string plot_curves(const std::vector<Curve>& curves, const Experiment& experiment) {
  double low = 1;
  double high = 0;
  for (const Curve& curve : curves) {
    for (const Measurement& point : curve.points) {
      low = std::min({low, point.ber, curve.ber_for_1e15});
      high = std::max({high, point.ber, curve.ber_for_1e15});
    }
  }
  const Axis before{"bit error rate before FEC", std::pow(10, std::floor(std::log10(low))),
                    std::min(kHighestBer, std::pow(10, std::ceil(std::log10(high) + 0.01)))};
  Panel words{before, {"codeword error ratio after FEC", kLowestShown, 1}, {}};
  Panel bits{before, {"bit error rate after FEC", kLowestShown, 1}, {}};
  for (std::size_t i = 0; i < curves.size(); ++i) plot_curve(curves[i], experiment, i, words, bits);
  return draw_svg("Reed-Solomon FEC, " + describe(experiment), {words, bits});
}

}  // namespace

Report sweep_report(const std::vector<ReedSolomon>& codes, const Experiment& experiment,
                    const std::vector<double>& bers, tb::Farm& farm) {
  const channel::ErrorSource throws_if_impossible(experiment.model, 0);
  Report report;
  const std::vector<Curve> curves = measure_curves(codes, experiment, bers, farm);
  Table points, thresholds;
  for (const Curve& curve : curves) {
    const ReedSolomon& code = curve.code;
    report.as_text += (report.as_text.empty() ? "" : "\n") + curve_text(curve, experiment);
    thresholds.push_back({{"n", code.n()},
                          {"k", code.k()},
                          {"ber_for_1e-12", curve.ber_for_1e12},
                          {"ber_for_1e-15", curve.ber_for_1e15}});
    for (const Measurement& point : curve.points) {
      points.push_back(point_cells(code, point));
      if (!point.agrees()) report.failures = {"a point disagrees with the analytic curve"};
    }
  }
  report.as_json =
      to_json({{"agrees", report.failures.empty()}}, {{"codes", thresholds}, {"points", points}});
  report.csv = to_csv(points);
  report.svg = plot_curves(curves, experiment);
  return report;
}

}  // namespace lemni::fec
