#include "tb/flow/design/sv_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

#include "lemni/common/error.hpp"

namespace lemni::tb {
namespace {

using Token = std::string_view;

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Words and single punctuation marks, as views into `text`.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  const auto skip_past = [&text](std::string_view end) {
    const std::size_t at = text.find(end, 1);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skip_past("\n");
    } else if (text.starts_with("/*")) {
      skip_past("*/");
    } else if (text.starts_with('"')) {
      skip_past("\"");
    } else {
      const std::size_t word = std::ranges::find_if_not(text, in_word) - text.begin();
      const Token token = text.substr(0, std::max<std::size_t>(word, 1));
      if (std::isspace(static_cast<unsigned char>(token[0])) == 0) tokens.push_back(token);
      text.remove_prefix(token.size());
    }
  }
  return tokens;
}

/// The default expression of each parameter, as a view into `text`.
std::map<std::string, std::string_view> parameter_defaults(std::string_view text) {
  std::map<std::string, std::string_view> defaults;
  const std::vector<Token> tokens = tokens_of(text);
  for (auto at = tokens.begin(); (at = std::find(at, tokens.end(), "parameter")) != tokens.end();) {
    const auto equals = std::find(at, tokens.end(), "=");
    at = equals + 1;
    for (int depth = 0; depth > 0 || (*at != "," && *at != ")" && *at != ";"); ++at) {
      if (*at == "(" || *at == "{") ++depth;
      if (*at == ")" || *at == "}") --depth;
    }
    defaults.emplace(equals[-1], std::string_view(equals[1].begin(), at[-1].end()));
  }
  return defaults;
}

}  // namespace

std::set<std::string> referenced_names(const std::string& text) {
  std::set<std::string> names;
  for (const Token token : tokens_of(text)) {
    if (token.starts_with("ib_")) names.emplace(token);
  }
  return names;
}

bool is_assertion_module(const std::string& module) { return module.starts_with("ib_assert_"); }

bool instantiates(const std::string& text, const std::string& module) {
  return text.find(module) != std::string::npos && std::ranges::count(tokens_of(text), module) > 0;
}

std::set<std::string> input_names(const std::string& text) {
  std::set<std::string> names;
  const std::vector<Token> tokens = tokens_of(text);
  for (auto at = tokens.begin(); (at = std::find(at, tokens.end(), "input")) != tokens.end();) {
    for (int depth = 0; depth > 0 || (*at != "," && *at != ")"); ++at) {
      if (*at == "[") ++depth;
      if (*at == "]") --depth;
    }
    names.emplace(at[-1]);
  }
  return names;
}

std::string default_of(const std::string& text, const std::string& parameter) {
  return std::string(parameter_defaults(text)[parameter]);
}

std::string with_defaults(const std::string& module, std::string text,
                          const std::map<std::string, std::int64_t>& values) {
  for (const auto& [name, value] : values) {
    const auto defaults = parameter_defaults(text);
    const auto found = defaults.find(name);
    if (found == defaults.end()) {
      std::string known;
      for (const auto& entry : defaults) known += " " + entry.first;
      throw InputError(fmt::format("{} has no parameter {}; it has{}", module, name,
                                   known.empty() ? " none" : known));
    }
    text.replace(found->second.data() - text.data(), found->second.size(), std::to_string(value));
  }
  return text;
}

std::string with_fault(std::string text, const Fault& fault, int number) {
  const std::string_view logic = std::string_view(text).substr(0, text.find(kAssertionsStart));
  const std::size_t at = logic.find(fault.original);
  if (at == std::string::npos || at != logic.rfind(fault.original)) {
    throw InputError(fmt::format("{} must hold '{}' exactly once", fault.module, fault.original));
  }
  return text.replace(at, fault.original.size(),
                      fmt::format("(ib_fault_pkg::planted == {} ? ({}) : ({}))", number,
                                  fault.faulty, fault.original));
}

}  // namespace lemni::tb
