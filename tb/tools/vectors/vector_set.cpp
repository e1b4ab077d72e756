#include "tb/tools/vectors/vector_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"
#include "tb/report/report.hpp"
#include "tb/tools/vectors/script.hpp"

namespace lemni::vectors {
namespace {

namespace fs = std::filesystem;

constexpr int kFormatVersion = 1;
constexpr const char* kFiles[] = {"stimulus.hex", "expected.hex", "mask.hex", "bench.v",
                                  "manifest.json"};

int digits_of(const blocks::Port& port) { return (port.bits + 3) / 4; }

RowFormat row_format(const blocks::Block& block, bool outputs) {
  RowFormat format;
  for (int index = static_cast<int>(block.ports().size()) - 1; index >= 0; --index) {
    const blocks::Port& port = block.ports()[index];
    if ((port.direction == blocks::Direction::output) != outputs) continue;
    format.columns.insert(format.columns.begin(), {port, index, format.bits});
    format.bits += 4 * digits_of(port);
  }
  return format;
}

class HexFile {
 public:
  explicit HexFile(const fs::path& path) : path_(path), file_(path) {}

  void add(const blocks::Port& port, const std::vector<std::uint8_t>& value) {
    if (!row_.empty()) row_ += '_';
    for (int digit = digits_of(port) - 1; digit >= 0; --digit) {
      const int bits = std::min(4, port.bits - 4 * digit);
      row_ += "0123456789abcdef"[value[digit / 2] >> 4 * (digit % 2) & low_mask(bits)];
    }
  }
  void end_row() {
    file_ << row_ << '\n';
    row_.clear();
  }
  void comment(const std::string& text) { file_ << "// " << text << '\n'; }
  void close() {
    file_.close();
    if (!file_) throw InputError("cannot write " + path_.string());
  }

 private:
  fs::path path_;
  std::ofstream file_;
  std::string row_;
};

void record(VectorSet& set, blocks::Block& block, const fs::path& folder) {
  std::array files{HexFile(folder / kFiles[0]), HexFile(folder / kFiles[1]),
                   HexFile(folder / kFiles[2])};
  HexFile &stimulus = files[0], &expected = files[1], &masks = files[2];
  std::vector<std::uint8_t> value, mask;
  Script script(block, set.request.seed, set.request.random_cycles);
  script.on_section = [&](const std::string& name) {
    set.sections.push_back({name, set.rows});
    for (HexFile& file : files) file.comment(fmt::format("row {}: {}", set.rows, name));
  };
  script.on_step = [&](int clock) {
    for (const auto& [port, index, lsb] : set.stimulus.columns) {
      value.assign(port.bytes(), index == clock ? 0xff : 0);
      if (port.direction == blocks::Direction::input) block.get(index, value);
      stimulus.add(port, value);
    }
    for (const auto& [port, index, lsb] : set.expected.columns) {
      value.assign(port.bytes(), 0);
      mask = value;
      block.get(index, value);
      if (script.outputs_count()) block.get_meaning(index, mask);
      std::ranges::transform(value, mask, value.begin(), std::bit_and{});
      expected.add(port, value);
      masks.add(port, mask);
    }
    for (HexFile& file : files) file.end_row();
    ++set.rows;
  };
  script.run();
  for (HexFile& file : files) file.close();
}

tb::Json describe(const RowFormat& format) {
  tb::Json ports;
  for (const Column& column : format.columns) {
    ports.push_back({{"name", column.port.name},
                     {"lsb", column.lsb},
                     {"bits", column.port.bits},
                     {"clock", column.port.direction == blocks::Direction::clock}});
  }
  return {{"bits", format.bits}, {"ports", ports}};
}

}  // namespace

std::string VectorSet::manifest() const {
  tb::Json json{{"format", "lemni-vectors"},
                {"version", kFormatVersion},
                {"block", request.block},
                {"parameters", request.parameters},
                {"seed", request.seed},
                {"random_cycles", request.random_cycles},
                {"rows", rows},
                {"stimulus", describe(stimulus)},
                {"expected", describe(expected)}};
  for (const Section& section : sections) {
    json["sections"].push_back({{"name", section.name}, {"first_row", section.first_row}});
  }
  return tb::json_text(json);
}

VectorSet write_vectors(Request request, const fs::path& folder) {
  // Training in real time takes millions of rows.
  if (blocks::Block(request.block).parameters().contains("SERDES_BITS")) {
    request.parameters.emplace("CYCLES_PER_MS", 1);
  }
  blocks::Block block(request.block, request.parameters);
  request.parameters = block.parameters();
  for (const char* name : kFiles) {
    if (request.replace || !fs::exists(folder / name)) continue;
    throw InputError(
        fmt::format("{} is in the way; --force replaces it", (folder / name).string()));
  }

  VectorSet set{request, row_format(block, false), row_format(block, true)};
  const os::ScratchFolder scratch(folder);
  record(set, block, scratch.path());
  os::write_file(scratch / "bench.v", set.bench());
  os::write_file(scratch / "manifest.json", set.manifest());
  for (const char* name : kFiles) fs::rename(scratch / name, folder / name);
  return set;
}

}  // namespace lemni::vectors
