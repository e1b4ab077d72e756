#include <fmt/format.h>

#include <map>
#include <memory>

#include "cmodel/os/output.hpp"
#include "lemni/common/error.hpp"
#include "tb/bench/opa/scenario.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/fec/report.hpp"
#include "tb/tools/fec/retry_comparison.hpp"
#include "tb/tools/fec/symbol_files.hpp"

namespace lemni::cli {
namespace {

struct FileOptions {
  std::string code;
  std::string in;
  std::string out;
  bool json = false;
};

CLI::App* add_file_command(CLI::App& fec, const char* name, const char* help,
                           FileOptions& options) {
  CLI::App* command = fec.add_subcommand(name, help);
  command->add_option("--code", options.code, "Such as 544,514 or 528,514")
      ->type_name("N,K")
      ->required();
  command->add_option("IN", options.in, "Hexadecimal symbols, first on the wire first; or -")
      ->required();
  command->add_option("OUT", options.out, "A line of symbols for each word; or -")->required();
  command->add_flag("--json", options.json, "Report in JSON");
  command->footer(fmt::format("Example:\n  lemni fec {} --code 544,514 in.hex out.hex", name));
  return command;
}

void add_file_commands(CLI::App& fec, int& status) {
  const auto options = std::make_shared<FileOptions>();
  const auto run = [options, &status](auto convert) {
    const fec::ReedSolomon code = fec::parse_code(options->code);
    os::check_outputs({{options->in}, {options->out}});
    const auto summary = convert(code, options->in, options->out);
    status = conclude(summary, options->json, report_stream({options->out}));
    for (const std::string& failure : summary.failures) fmt::print(stderr, "lemni: {}\n", failure);
  };
  add_file_command(fec, "encode", "Add parity to messages", *options)->callback([run] {
    run(fec::encode_file);
  });
  add_file_command(fec, "decode", "Correct codewords and write their messages", *options)
      ->callback([run] { run(fec::decode_file); });
}

struct ChartOptions {
  std::string svg;
  std::string csv;
  bool json = false;

  void add_outputs(CLI::App& command) {
    command.add_option("--svg", svg, "The chart")->type_name("FILE");
    command.add_option("--csv", csv, "The figures")->type_name("FILE");
    command.add_flag("--json", json, "Print JSON");
  }

  /// With no output chosen, the files are named after `stem`.
  void settle_outputs(const std::string& stem, const std::string& input = "") {
    if (svg.empty() && csv.empty() && !json) {
      svg = stem + ".svg";
      csv = stem + ".csv";
    }
    os::check_outputs({{input}, {svg, csv}});
  }

  /// Returns the exit status.
  [[nodiscard]] int publish(const fec::Report& report) const {
    std::FILE* const stream = report_stream({svg, csv});
    const int status = conclude(report, json, stream);
    for (const auto& [path, text] : {std::pair(svg, report.svg), {csv, report.csv}}) {
      if (path.empty()) continue;
      os::replace_file(path, text);
      if (!json && path != "-") fmt::print(stream, "Wrote {}\n", path);
    }
    return status;
  }
};

struct SweepOptions : fec::Experiment, ChartOptions {
  std::vector<std::string> codes;
  std::string channel = "random";
  std::optional<double> propagation;
  std::vector<double> bers;
  double words = most_words;  // so that 1e7 is a number
  std::string histogram;
};

const std::map<std::string, channel::ErrorModel> kChannels{
    {"random", {.kind = channel::ErrorKind::random}},
    {"burst", {.kind = channel::ErrorKind::burst, .propagation = 0.5}},
    {"pam4", {.kind = channel::ErrorKind::pam4}}};

fec::Report sweep(SweepOptions options, tb::Farm& farm) {
  if (!options.histogram.empty()) {
    if (options.codes.size() != 1)
      throw InputError("--histogram needs the one --code that was in use");
    return fec::histogram_report(fec::parse_code(options.codes[0]), options.histogram);
  }
  if (options.propagation && options.channel == "random")
    throw InputError("--propagation needs --channel burst or pam4");
  options.most_words = options.words;
  options.model = kChannels.at(options.channel);
  options.model.propagation = options.propagation.value_or(options.model.propagation);
  if (options.codes.empty()) options.codes = {"528,514", "544,514"};
  std::vector<fec::ReedSolomon> codes;
  codes.reserve(options.codes.size());
  for (const std::string& code : options.codes) codes.push_back(fec::parse_code(code));
  return fec::sweep_report(codes, options, options.bers, farm);
}

void add_sweep(CLI::App& fec, int& status) {
  const auto options = std::make_shared<SweepOptions>();
  CLI::App* command =
      fec.add_subcommand("sweep", "Draw error rates after FEC against those before it");
  command->add_option("--code", options->codes, "May be repeated; 528,514 and 544,514 if absent")
      ->type_name("N,K");
  CLI::Option* histogram =
      command->add_option("--histogram", options->histogram,
                          "Simulate nothing; extrapolate from rows of: wrong symbols, words");
  histogram->option_text("FILE");
  const auto simulation = [&](const char* name, const char* type, auto& value, const char* help) {
    return command->add_option(name, value, help)
        ->option_text(type)
        ->excludes(histogram)
        ->group("Simulation");
  };
  simulation("--channel", "NAME", options->channel,
             "random (default), burst (NRZ behind a DFE) or pam4")
      ->transform(CLI::IsMember(kChannels, CLI::ignore_case));
  simulation("--propagation", "P", options->propagation,
             "The chance that an error causes the next (burst 0.5, pam4 0)");
  simulation("--interleave", "N", options->interleave, "Codewords whose symbols take turns (1)")
      ->check(CLI::Range(1, 8));
  simulation("--ber", "RATE,...", options->bers, "Bit error rates before FEC (ten along the curve)")
      ->delimiter(',')
      ->check(CLI::Range(1e-15, fec::kHighestBer));
  simulation("--words", "N", options->words, "The most words for each point (5e5)")
      ->check(CLI::Range(1.0, 1e15));
  simulation("--failures", "N", options->enough_failures, "Failed words that end a point (200)")
      ->check(CLI::Range(1, 100'000));
  simulation("--seed", "N", options->seed, "The same seed gives the same run (1)");
  options->add_outputs(*command);
  command->footer(
      "With none of --svg, --csv and --json, it writes fec-sweep.svg and fec-sweep.csv.\n"
      "Examples:\n"
      "  lemni fec sweep\n"
      "  mpirun lemni fec sweep --words 1e9\n"
      "  lemni fec sweep --code 544,514 --channel pam4 --propagation 0.75 --svg pam4.svg\n"
      "  lemni fec sweep --code 544,514 --histogram port1.txt --svg port1.svg");
  command->callback([options, &status] {
    tb::Farm farm(fec::count_batch, os::job_count());
    if (!farm.leads()) return farm.serve();
    options->settle_outputs("fec-sweep", options->histogram);
    status = options->publish(sweep(*options, farm));
  });
}

void add_retry(CLI::App& fec, int& status) {
  struct RetryOptions : opa::Comparison, ChartOptions {};
  const auto options = std::make_shared<RetryOptions>();
  CLI::App* command = fec.add_subcommand(
      "retry", "Draw the latency and goodput of Omni-Path's retry beside Reed-Solomon's");
  command->add_option("--ber", options->bers, "Bit error rates (ten from 1e-8 to 3e-4)")
      ->option_text("RATE,...")
      ->delimiter(',')
      ->check(CLI::Range(1e-15, opa::kHighestBer));
  command->option_defaults()->always_capture_default();
  command->add_option("--cable-cycles", options->cable_cycles, "The delay each way, in 2.56 ns")
      ->check(CLI::Range(1, opa::LinkShape{}.longest_cable_cycles()));
  command->add_option("--packets", options->packets, "In each run")
      ->check(CLI::Range(100, 100'000'000));
  command->add_option("--seed", options->seed, "The same seed gives the same run");
  options->add_outputs(*command);
  command->footer(
      "With none of --svg, --csv and --json, it writes fec-retry.svg and fec-retry.csv.\n"
      "Examples:\n"
      "  lemni fec retry\n"
      "  lemni fec retry --cable-cycles 100 --ber 1e-7,1e-6,1e-5 --svg long.svg");
  command->callback([options, &status] {
    options->settle_outputs("fec-retry");
    status = options->publish(opa::compare_with_fec(*options));
  });
}

}  // namespace

void add_fec_command(CLI::App& app, int& status) {
  CLI::App* fec = app.add_subcommand("fec", "Reed-Solomon codewords from files; error-rate curves");
  fec->require_subcommand(1);
  add_file_commands(*fec, status);
  add_sweep(*fec, status);
  add_retry(*fec, status);
}

}  // namespace lemni::cli
