// What the options of all commands have in common.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <set>

#include "lemni/common/text_file.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::cli {

/// Rewrites a number in the form that CLI11 cannot misread, or returns what is wrong with it. Left
/// to itself, CLI11 reads 010 as eight, wraps -1 round, and lets nan through a range.
inline std::string normalize_number(std::string& text, bool whole) {
  const std::string lower = lower_case(text);
  const bool hexadecimal = lower.starts_with("0x");
  const auto digits = std::string_view(lower).substr(hexadecimal ? 2 : lower.starts_with('+'));
  const auto took_all = [&digits](std::from_chars_result result) {
    return result.ec == std::errc{} && result.ptr == digits.end();
  };
  if (std::uint64_t value = 0;
      took_all(std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10))) {
    text = std::to_string(value);
    return "";
  }
  if (whole || hexadecimal) return quote(text) + " is not a whole number from 0 to 2^64 - 1";
  double value = 0;
  if (!took_all(std::from_chars(digits.begin(), digits.end(), value)) || !std::isfinite(value))
    return quote(text) + " is not a number";
  text = digits;
  return "";
}

/// Holds the values of every option of `command` and its subcommands to one rule.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the subcommands.
inline void check_all_values(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_expected_min() == 0) continue;
    const std::string type = option->get_type_name();
    const bool whole = type.starts_with("INT") || type.starts_with("UINT");
    if (whole || type.starts_with("FLOAT")) {
      option->transform(
          CLI::Validator([whole](std::string& text) { return normalize_number(text, whole); }, ""));
    } else if (option->nonpositional() && !option->check_name("--opensm") &&
               !option->check_name("--fec")) {
      // As from an unset variable in a script; the option would pass for one that was not given.
      option->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    }
  }
  for (CLI::App* each : command.get_subcommands({})) check_all_values(*each);
}

/// An option that only a scenario's reader reads. `type` is TEXT, UINT or FLOAT.
inline CLI::Option* add_key(CLI::App& command, const char* name, const char* type,
                            const std::string& help) {
  return command.add_option(name)->description(help)->type_name(type);
}

/// The named options that were given, except for the command's `own`, to lay over its scenario.
inline tb::Overrides overrides_of(const CLI::App& command, const std::set<std::string>& own) {
  tb::Overrides overrides;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() == 0 || !option->nonpositional() || own.contains(option->get_name()))
      continue;
    overrides.push_back({option->get_name(), option->results()});
  }
  return overrides;
}

}  // namespace lemni::cli
