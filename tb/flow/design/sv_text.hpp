// The little that Lemni's tools need to read from, and change in, its own SystemVerilog.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "tb/flow/design/design.hpp"

namespace lemni::tb {

/// The line after which a module has only assertions.
inline constexpr std::string_view kAssertionsStart = "`ifndef SYNTHESIS";

/// Every name that starts with `ib_`, outside comments and strings.
std::set<std::string> referenced_names(const std::string& text);

/// Whether it is one of rtl/common/assertions, which serve other modules and are not blocks.
bool is_assertion_module(const std::string& module);

/// Whether `module` is named, outside comments and strings.
bool instantiates(const std::string& text, const std::string& module);

/// The names declared as `input`.
std::set<std::string> input_names(const std::string& text);

/// The expression after a parameter's `=`, or empty if there is no such parameter.
std::string default_of(const std::string& text, const std::string& parameter);

/// Makes `values` the defaults of a module's parameters. Throws InputError for an unknown name.
std::string with_defaults(const std::string& module, std::string text,
                          const std::map<std::string, std::int64_t>& values);

/// Builds a fault into a module's text, to act while `ib_fault_pkg::planted` equals `number`.
/// The assertions at its foot stay as they are.
std::string with_fault(std::string text, const Fault& fault, int number);

}  // namespace lemni::tb
