#include <fmt/format.h>

#include "tb/tools/vectors/vector_set.hpp"

namespace lemni::vectors {
namespace {

constexpr const char* kBench =
    R"(// Runs the vectors in the current folder on a module that has the ports of {block}{parameters}.
// Define DUT as that module, with any parameters. It ends with PASS, or with $fatal.
module bench;
  localparam ROWS = {rows};
  reg [{stimulus_top}:0] stimulus[0:ROWS-1];
  reg [{expected_top}:0] expected[0:ROWS-1];
  reg [{expected_top}:0] mask[0:ROWS-1];
  reg [{stimulus_top}:0] given;
  reg [{expected_top}:0] wanted, counted;
  integer row;

{declarations}
  `DUT dut (
{connections}
  );

  initial begin
    $readmemh("stimulus.hex", stimulus);
    $readmemh("expected.hex", expected);
    $readmemh("mask.hex", mask);
    for (row = 0; row < ROWS; row = row + 1) begin
      given = stimulus[row];
      wanted = expected[row];
      counted = mask[row];
      if (^{{given, wanted, counted}} === 1'bx) $fatal(1, "row %0d is missing from a file", row);
{inputs}      #1;
{checks}{rises}      #1;
{falls}    end
    $display("PASS: %0d rows", ROWS);
    $finish;
  end
endmodule
)";

constexpr const char* kCheck = R"(      if (({0} & counted{1}) !== wanted{1})
        $fatal(1, "row %0d: {0}: design %h, model %h", row, {0} & counted{1}, wanted{1});
)";

std::string slice(const Column& column) {
  return fmt::format("[{}:{}]", column.lsb + column.port.bits - 1, column.lsb);
}

}  // namespace

std::string VectorSet::bench() const {
  std::string parameters, declarations, inputs, checks, rises, falls;
  std::vector<std::string> connections;
  for (const auto& [name, value] : request.parameters) {
    parameters += fmt::format("{}{}={}", parameters.empty() ? ",\n// for " : " ", name, value);
  }
  for (const Column& column : stimulus.columns) {
    const bool is_clock = column.port.direction == blocks::Direction::clock;
    declarations += fmt::format("  reg [{}:0] {} = 0;\n", column.port.bits - 1, column.port.name);
    (is_clock ? rises : inputs) +=
        fmt::format("      {} = given{};\n", column.port.name, slice(column));
    if (is_clock) falls += fmt::format("      {} = 0;\n", column.port.name);
    connections.push_back(fmt::format("    .{0}({0})", column.port.name));
  }
  for (const Column& column : expected.columns) {
    declarations += fmt::format("  wire [{}:0] {};\n", column.port.bits - 1, column.port.name);
    checks += fmt::format(fmt::runtime(kCheck), column.port.name, slice(column));
    connections.push_back(fmt::format("    .{0}({0})", column.port.name));
  }
  using fmt::arg;
  return fmt::format(
      fmt::runtime(kBench), arg("block", request.block), arg("parameters", parameters),
      arg("rows", rows), arg("stimulus_top", stimulus.bits - 1),
      arg("expected_top", expected.bits - 1), arg("declarations", declarations),
      arg("connections", fmt::format("{}", fmt::join(connections, ",\n"))), arg("inputs", inputs),
      arg("checks", checks), arg("rises", rises), arg("falls", falls));
}

}  // namespace lemni::vectors
