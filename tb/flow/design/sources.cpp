#include "tb/flow/design/sources.hpp"

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "lemni/common/error.hpp"
#include "tb/flow/design/sv_text.hpp"
#include "tb/flow/design/toolchain.hpp"

namespace lemni::tb {
namespace {

namespace fs = std::filesystem;

std::map<std::string, fs::path> files_ending_in(std::string_view extension) {
  std::map<std::string, fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(os::source_root() / "rtl")) {
    if (entry.path().extension() == extension) files.emplace(entry.path().stem(), entry.path());
  }
  return files;
}

/// Gathers a top and all that it names, with a probe in the place of each network.
class Collector {
 public:
  Collector(const Design& design, const gen::Catalog& catalog)
      : design_(design), catalog_(catalog) {
    if (!files_.contains(design.top) || design.top.ends_with("_pkg")) {
      throw InputError(fmt::format("there is no block '{}'; see lemni export --list", design.top));
    }
    visit(design.top);
  }

  Sources take() { return std::move(sources_); }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the module hierarchy.
  void visit(const std::string& name) {
    if (!seen_.insert(name).second) return;
    std::string text = text_of(name);
    if (text.empty()) return;
    for (const std::string& used : referenced_names(text)) visit(used);
    for (const auto& [cell, path] : vendor_cells_) {
      if (!instantiates(text, cell) || !seen_.insert(cell).second) continue;
      sources_.push_back({cell, os::read_file(path)});
    }
    // A package serves many blocks, and each uses only some of its constants.
    if (name.ends_with("_pkg")) {
      text =
          "/* verilator lint_off UNUSEDPARAM */ " + text + "/* verilator lint_on UNUSEDPARAM */\n";
    }
    sources_.push_back({name, std::move(text)});
  }

  [[nodiscard]] std::string text_of(const std::string& name) const {
    if (name == "ib_fault_pkg") return "package ib_fault_pkg;\n  int planted = -1;\nendpackage\n";
    if (catalog_.packages.contains(name)) return catalog_.packages.at(name)();
    if (catalog_.networks.contains(name)) return network_probe(name, catalog_.networks.at(name));
    if (!files_.contains(name)) return "";
    std::string text = os::read_file(files_.at(name));
    if (name == design_.top) text = with_defaults(name, std::move(text), design_.parameters);
    for (int number = 0; const Fault& fault : design_.faults) {
      if (fault.module == name) text = with_fault(std::move(text), fault, number);
      ++number;
    }
    return text;
  }

  const Design& design_;
  const gen::Catalog& catalog_;
  std::map<std::string, fs::path> files_ = rtl_files();
  std::map<std::string, fs::path> vendor_cells_ = files_ending_in(".v");
  std::set<std::string> seen_;
  Sources sources_;
};

/// Elaborates the design, once for each version of its sources, and returns the log.
std::string elaboration_log(const Design& design, const Sources& probed) {
  const std::string key = fingerprint({{verilator_version(), fingerprint(probed)}});
  const fs::path kept = design_cache() / fmt::format("{}-{}.log", design.top, key);
  if (!fs::exists(kept)) {
    const os::ScratchFolder folder(design_cache());
    write_sources(probed, folder.path());
    os::write_file(folder / "log",
                   run_verilator(design, folder.path(),
                                 {"--json-only", "--json-only-output", "/dev/null", "-Wno-lint"}));
    fs::rename(folder / "log", kept);
  }
  return os::read_file(kept);
}

/// The words of each `$error` that stopped an elaboration.
std::set<std::string> refusals(const std::string& log) {
  std::set<std::string> messages;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("%Warning-USERERROR: ")) continue;
    const std::size_t file = line.find(' ') + 1;
    messages.insert(line.substr(file, line.find(".sv", file) - file) + ":" +
                    line.substr(line.find(' ', file)));
  }
  return messages;
}

}  // namespace

std::map<std::string, fs::path> rtl_files() { return files_ending_in(".sv"); }

Sources collect_sources(const Design& design) {
  const gen::Catalog catalog = gen::make_catalog();
  Sources sources = Collector(design, catalog).take();
  const std::string log = elaboration_log(design, sources);
  for (auto& [name, text] : sources) {
    const auto network = catalog.networks.find(name);
    if (network == catalog.networks.end()) continue;
    const gen::NetworkFamily& family = network->second;
    text = network_module(name, family, announced_uses(name, family, log), design.networks);
  }
  return sources;
}

void write_sources(const Sources& sources, const fs::path& folder) {
  std::string list;
  for (const auto& [name, text] : sources) {
    os::write_file(folder / (name + ".sv"), text);
    list += name + ".sv\n";
  }
  os::write_file(folder / "files.f", list);
}

std::string run_verilator(const Design& design, const fs::path& folder,
                          std::vector<std::string> options) {
  options.insert(options.begin(), {verilator_root() / "bin/verilator", "--quiet-stats"});
  options.insert(options.end(), {"--top-module", design.top, "-f", "files.f"});
  const os::Outcome outcome = os::run(options, folder);
  if (outcome.status == 0) return outcome.output;
  const std::set<std::string> refused = refusals(outcome.output);
  if (!refused.empty()) throw InputError(fmt::format("{}", fmt::join(refused, "\n")));
  throw InputError(fmt::format("Verilator refuses {}:\n{}", design.top, outcome.output));
}

std::string fingerprint(const Sources& sources) {
  std::string all;
  for (const auto& [name, text] : sources) {
    all += fmt::format("{} {}\n", name.size(), text.size()) + name;
    all += text;
  }
  const XXH128_hash_t digest = XXH3_128bits(all.data(), all.size());
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

}  // namespace lemni::tb
