// What a regression found. Only the times in junit() depend on how its runs were spread.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tb/tools/regress/worker.hpp"

namespace lemni::regress {

struct Summary {
  struct Run {
    Verdict verdict = Verdict::passed;
    std::string message;
    double seconds = 0;
    std::string command = {};  ///< Repeats it, if it did not pass.
  };
  /// The runs that went wrong in one way.
  struct Problem {
    std::size_t first_run;
    std::size_t runs = 0;
    std::string command;  ///< Of the shortest run found that shows it.
    std::string message;
    std::string file;  ///< That run as a plan, below the output folder; empty if it was not cut.
  };

  Plan plan;
  std::vector<Run> runs;
  /// For each event, its count in each configuration that reports it.
  std::map<std::string, std::map<std::size_t, std::uint64_t>> events;
  Points points;
  std::vector<Problem> problems;
  std::size_t resumed = 0;  ///< Runs that were taken from the journal.

  void add(std::size_t run, const Result& result);
  [[nodiscard]] std::size_t count(Verdict verdict) const;
  [[nodiscard]] std::size_t count(Verdict verdict, std::size_t configuration) const;
  [[nodiscard]] std::vector<std::string> events_never_seen() const;
  /// Reached, and in all.
  [[nodiscard]] std::pair<std::size_t, std::size_t> point_counts() const;
  [[nodiscard]] std::string name_of(std::size_t run) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string junit() const;
  [[nodiscard]] std::string html() const;
};

}  // namespace lemni::regress
