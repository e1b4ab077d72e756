#include "tb/flow/export/export.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "lemni/common/error.hpp"
#include "lemni/common/parameters.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/flow/design/sv_text.hpp"
#include "tb/flow/export/ceilings.hpp"
#include "tb/flow/export/fusesoc.hpp"

namespace lemni::tb {
namespace {

namespace fs = std::filesystem;

/// Lists what an export wrote, with a fingerprint of each file.
constexpr std::string_view kRecord = ".lemni-export";

std::string record_line(const fs::path& file) {
  return fingerprint({{"", os::read_file(file)}}) + " " + file.filename().string();
}

/// The first release's records, which are still read so that an export can replace one of its own.
std::string first_record_line(const fs::path& file) {
  return fmt::format("{:016x} {}", std::hash<std::string>{}(os::read_file(file)),
                     file.filename().string());
}

/// The files of an earlier export that nobody has changed since.
std::set<fs::path> untouched_files(const fs::path& folder) {
  std::set<fs::path> files;
  if (!fs::exists(folder / kRecord)) return files;
  std::istringstream lines(os::read_file(folder / kRecord));
  for (std::string line; std::getline(lines, line);) {
    const fs::path file = folder / fs::path(line.substr(line.find(' ') + 1)).filename();
    if (!fs::is_regular_file(file)) continue;
    if (line == record_line(file) || line == first_record_line(file)) files.insert(file);
  }
  return files;
}

}  // namespace

std::vector<std::string> block_names() {
  std::vector<std::string> names;
  for (const auto& entry : rtl_files()) {
    if (entry.first.ends_with("_pkg") || is_assertion_module(entry.first)) continue;
    names.push_back(entry.first);
  }
  return names;
}

Design design_from_settings(const std::string& top, const std::vector<std::string>& settings) {
  Design design{top, parse_settings(settings)};
  refuse_absurd_values(design.parameters);
  return design;
}

std::vector<std::string> export_design(Design design, const fs::path& folder,
                                       std::optional<double> core_mhz) {
  design.networks = gen::NetworkForm::rows_if_verilator;
  const Sources sources = collect_sources(design);
  std::vector<std::string> names;
  for (const SourceFile& source : sources) names.push_back(source.name + ".sv");
  std::vector<std::string> written = names;
  written.emplace_back("files.f");
  TextFiles others = constraints_of(design, sources, core_mhz);
  others.emplace(design.top + ".core", fusesoc_core(design.top, sources, others));
  for (const auto& file : others) written.push_back(file.first);

  const std::set<fs::path> replaceable = untouched_files(folder);
  for (const std::string& name : written) {
    if (fs::exists(folder / name) && !replaceable.contains(folder / name)) {
      throw InputError(fmt::format("{} was not exported as it is now; move it, or export elsewhere",
                                   (folder / name).string()));
    }
  }
  const os::ScratchFolder draft(folder);
  write_sources(sources, draft.path());
  for (const auto& [name, text] : others) os::write_file(draft / name, text);
  std::string record;
  for (const std::string& name : written) record += record_line(draft / name) + "\n";
  os::write_file(draft / kRecord, record);
  written.emplace_back(kRecord);
  for (const fs::path& file : replaceable) fs::remove(file);
  for (const std::string& name : written) fs::rename(draft / name, folder / name);
  return names;
}

}  // namespace lemni::tb
