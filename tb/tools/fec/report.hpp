// What `lemni fec sweep` gives, in each of its forms.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tb/report/printed.hpp"
#include "tb/tools/fec/sweep_farm.hpp"

namespace lemni::fec {

struct Report : tb::Printed {
  std::string csv;
  std::string svg;
};

/// Measures each code at each bit error rate, or at rates that span its curve if none are given.
/// The farm's work is count_batch().
Report sweep_report(const std::vector<ReedSolomon>& codes, const Experiment& experiment,
                    const std::vector<double>& bers, tb::Farm& farm);

/// Extrapolates from a file with rows of "wrong symbols, words".
Report histogram_report(const ReedSolomon& code, const std::string& path);

}  // namespace lemni::fec
