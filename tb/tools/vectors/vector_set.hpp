// The job of `lemni vectors`: a block's stimulus and expected output, as files for $readmemh.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lemni/blocks/block.hpp"

namespace lemni::vectors {

struct Request {
  std::string block;
  Parameters parameters = {};
  std::uint64_t seed = 1;
  std::uint64_t random_cycles = 1000;
  bool replace = false;  ///< Whether files that are in the way may be overwritten.
};

/// A port's place in a row. Each takes whole hexadecimal digits.
struct Column {
  blocks::Port port;
  int index;  ///< In Block::ports().
  int lsb;
};

struct RowFormat {
  std::vector<Column> columns;  ///< Most significant first.
  int bits = 0;
};

struct Section {
  std::string name;
  std::uint64_t first_row;
};

struct VectorSet {
  Request request;     ///< With every parameter.
  RowFormat stimulus;  ///< Clocks and inputs.
  RowFormat expected;  ///< Outputs, and their mask.
  std::vector<Section> sections;
  std::uint64_t rows = 0;

  [[nodiscard]] std::string manifest() const;
  /// A Verilog-2005 bench that runs the set on any module with the block's ports.
  [[nodiscard]] std::string bench() const;
};

/// Writes stimulus.hex, expected.hex, mask.hex, manifest.json and bench.v.
VectorSet write_vectors(Request request, const std::filesystem::path& folder);

}  // namespace lemni::vectors
