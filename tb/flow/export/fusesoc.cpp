#include "tb/flow/export/fusesoc.hpp"

#include <fmt/format.h>

namespace lemni::tb {
namespace {

constexpr const char* kCore = R"yaml(CAPI=2:
name: lemni:ib:{top}
description: {top} of Lemni, an open InfiniBand

filesets:
{filesets}
targets:
  default:
    filesets: [rtl{for_vivado}]
  lint:
    filesets: [{for_lint}rtl]
    toplevel: {top}
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall]
)yaml";

/// FuseSoC refuses an empty one.
std::string fileset(std::string_view name, std::string_view type,
                    const std::vector<std::string>& files) {
  if (files.empty()) return "";
  return fmt::format("  {}:\n    file_type: {}\n    files:\n      - {}\n", name, type,
                     fmt::join(files, "\n      - "));
}

}  // namespace

std::string fusesoc_core(const std::string& top, const Sources& sources,
                         const TextFiles& constraints) {
  std::vector<std::string> rtl;
  std::vector<std::string> black_boxes;
  for (const SourceFile& source : sources) {
    (source.name.starts_with("ib_") ? rtl : black_boxes).push_back(source.name + ".sv");
  }
  const bool crosses = constraints.contains("crossings.xdc");
  const std::string filesets = fileset("rtl", "systemVerilogSource", rtl) +
                               fileset("black_boxes", "systemVerilogSource", black_boxes) +
                               (crosses ? fileset("crossings", "xdc", {"crossings.xdc"}) : "");
  return fmt::format(kCore, fmt::arg("top", top), fmt::arg("filesets", filesets),
                     fmt::arg("for_vivado", crosses ? ", \"tool_vivado? (crossings)\"" : ""),
                     fmt::arg("for_lint", black_boxes.empty() ? "" : "black_boxes, "));
}

}  // namespace lemni::tb
