// Runs every benchmark and sets each Lemni figure beside its peer's. A benchmark is named WORK/WHO,
// where WHO is "lemni" or a peer, and reports the bytes or the items that it processed.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tb/report/report.hpp"

namespace {

constexpr char kLemni[] = "lemni";

// Short runs in shuffled order, of which the best counts: a busy moment then spoils neither side.
const std::vector<std::string> kDefaultFlags = {"--benchmark_repetitions=7",
                                                "--benchmark_min_time=0.04",
                                                "--benchmark_enable_random_interleaving=true"};

struct Work {
  std::map<std::string, double> rates;  // by who did it
  bool counts_items = false;
};

struct Row {
  std::string work;
  bool counts_items;  // so that rates are in millions a second, and not in Gb/s
  double lemni_rate;
  std::string peer;  // empty if there is none
  double peer_rate;

  double ratio() const { return lemni_rate / peer_rate; }
};

class Collector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) add(run);
    }
    if (isatty(STDERR_FILENO)) fmt::print(stderr, ".");
  }

  void Finalize() override {
    if (isatty(STDERR_FILENO)) fmt::print(stderr, "\r\033[K");
  }

  std::vector<Row> rows() const {
    std::vector<Row> rows;
    for (const auto& [name, work] : works_) {
      if (!work.rates.contains(kLemni)) continue;
      if (work.rates.size() == 1)
        rows.push_back({name, work.counts_items, work.rates.at(kLemni), "", 0});
      for (const auto& [who, rate] : work.rates) {
        if (who != kLemni)
          rows.push_back({name, work.counts_items, work.rates.at(kLemni), who, rate});
      }
    }
    return rows;
  }

  bool failed() const { return failed_; }

 private:
  void add(const Run& run) {
    const std::string name = run.run_name.function_name;
    const std::size_t slash = name.rfind('/');
    const bool counts_items = !run.counters.contains("bytes_per_second");
    const auto rate = run.counters.find(counts_items ? "items_per_second" : "bytes_per_second");
    if (run.error_occurred || slash == std::string::npos || rate == run.counters.end()) {
      fmt::print(stderr, "{}: {}\n", name,
                 run.error_occurred ? run.error_message : "needs a name WORK/WHO and a count");
      failed_ = true;
      return;
    }
    Work& work = works_[name.substr(0, slash)];
    work.counts_items = counts_items;
    double& best = work.rates[name.substr(slash + 1)];
    best = std::max(best, rate->second * (counts_items ? 1e-6 : 8e-9));
  }

  std::map<std::string, Work> works_;
  bool failed_ = false;
};

void print_table(const std::vector<Row>& rows) {
  const std::size_t width =
      std::ranges::max(rows, {}, [](const Row& row) { return row.work.size(); }).work.size();
  fmt::print("{:{}}  {:>10} {:4}  {:8}  {:>8}  {:>7}\n", "one core, CPU time", width, "Lemni", "",
             "peer", "its rate", "ratio");
  for (const Row& row : rows) {
    fmt::print("{:{}}  {:10.2f} {:4}", row.work, width, row.lemni_rate,
               row.counts_items ? "M/s" : "Gb/s");
    if (!row.peer.empty())
      fmt::print("  {:8}  {:8.3f}  {:7.3g}", row.peer, row.peer_rate, row.ratio());
    fmt::print("\n");
  }
}

void print_json(const std::vector<Row>& rows) {
  lemni::tb::Json results;
  for (const Row& row : rows) {
    auto& result = results.emplace_back();
    const std::string unit = row.counts_items ? "_millions_a_second" : "_gbps";
    result = {{"work", row.work}, {"lemni" + unit, row.lemni_rate}};
    if (row.peer.empty()) continue;
    result.update({{"peer", row.peer}, {"peer" + unit, row.peer_rate}, {"ratio", row.ratio()}});
  }
  fmt::print("{}", lemni::tb::json_text({{"benchmarks", results}}));
}

void print_help() {
  fmt::print(
      "Times Lemni's software beside its peers, on one core.\n"
      "  --json                    print JSON in place of the table\n"
      "  --benchmark_filter=REGEX  run only these, for example --benchmark_filter=^RS\n"
      "Google Benchmark's other flags work too.\n");
}

int run(int argc, char** argv) {
  std::vector<std::string> arguments(argv, argv + argc);
  const bool json = std::erase(arguments, "--json") > 0;
  arguments.insert(arguments.begin() + 1, kDefaultFlags.begin(), kDefaultFlags.end());
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data(), print_help);
  if (benchmark::ReportUnrecognizedArguments(count, pointers.data())) return 2;

  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  const std::vector<Row> rows = collector.rows();
  if (rows.empty()) {
    fmt::print(stderr, "none of Lemni's benchmarks ran\n");
    return collector.failed() ? 1 : 2;
  }
  json ? print_json(rows) : print_table(rows);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write standard output");
  return collector.failed() ? 1 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lemni-bench: %s\n", error.what());
    return 2;
  }
}
