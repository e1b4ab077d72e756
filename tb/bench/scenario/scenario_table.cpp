#include "tb/bench/scenario/scenario_table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::tb {
namespace {

constexpr std::size_t kMostScenarioMib = 16;

bool same_name(std::string_view a, std::string_view b) {
  const auto plain = [](std::string_view name) {
    std::string letters = lower_case(name);
    std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return letters;
  };
  return plain(a) == plain(b);
}

std::vector<const toml::node*> elements_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (!node->is_array()) return {node};
  std::vector<const toml::node*> elements;
  for (const toml::node& element : *node->as_array()) elements.push_back(&element);
  return elements;
}

}  // namespace

struct ScenarioTable::State {
  std::string path;
  std::shared_ptr<const toml::table> table;
  std::vector<std::string> asked;

  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", path, std::max(node.source().begin.line, 1U), cause));
  }

  [[nodiscard]] const toml::node* find(std::string_view key) const {
    const toml::node* found = nullptr;
    for (const auto& [name, node] : *table) {
      if (!same_name(name, key)) continue;
      if (found != nullptr) fail(node, fmt::format("{} is given twice", key));
      found = &node;
    }
    return found;
  }

  const toml::node* ask(std::string_view key) {
    asked.emplace_back(key);
    return find(key);
  }

  template <class Value>
  Value convert(const toml::node& node, std::string_view key, std::string_view what) const {
    std::optional<Value> value = node.value<Value>();
    if (!value || node.is_boolean() != std::is_same_v<Value, bool>)
      fail(node, fmt::format("{} must be {}", key, what));
    return *value;
  }

  template <class Value>
  std::optional<Value> ranged(std::string_view key, std::string_view kind, Value least,
                              Value most) {
    const toml::node* node = ask(key);
    if (node == nullptr) return std::nullopt;
    const std::string what = fmt::format("{} from {} to {}, without quotes", kind, least, most);
    const auto value = convert<Value>(*node, key, what);
    if (!(value >= least && value <= most)) fail(*node, fmt::format("{} must be {}", key, what));
    return value;
  }
};

ScenarioTable ScenarioTable::load(const std::string& path, int newest_version) {
  try {
    const std::string lines =
        fmt::to_string(fmt::join(split_lines(read_text(path, kMostScenarioMib)), "\n"));
    ScenarioTable top(
        std::make_shared<State>(State{path, std::make_shared<toml::table>(toml::parse(lines))}));
    if (const auto version = top.integer("version", 1, INT32_MAX); version > newest_version) {
      top.fail("version",
               fmt::format("this needs a newer Lemni; this one reads up to {}", newest_version));
    }
    return top;
  } catch (const toml::parse_error& error) {
    throw InputError(
        fmt::format("{}:{}: not TOML: {}", path, error.source().begin.line, error.description()));
  }
}

std::optional<std::string> ScenarioTable::text(std::string_view key) {
  const toml::node* node = state_->ask(key);
  if (node == nullptr) return std::nullopt;
  return state_->convert<std::string>(*node, key, "text in quotes");
}

std::optional<bool> ScenarioTable::flag(std::string_view key) {
  const toml::node* node = state_->ask(key);
  if (node == nullptr) return std::nullopt;
  return state_->convert<bool>(*node, key, "true or false");
}

std::optional<std::int64_t> ScenarioTable::integer(std::string_view key, std::int64_t least,
                                                   std::int64_t most) {
  return state_->ranged(key, "a whole number", least, most);
}

std::optional<double> ScenarioTable::number(std::string_view key, double least, double most) {
  return state_->ranged(key, "a number", least, most);
}

std::optional<int> ScenarioTable::choice(std::string_view key,
                                         std::span<const std::string_view> names) {
  const std::optional<std::string> given = text(key);
  try {
    return given ? std::optional(choose(*given, names)) : std::nullopt;
  } catch (const InputError& error) {
    fail(key, error.what());
  }
}

std::vector<std::string> ScenarioTable::texts(std::string_view key) {
  std::vector<std::string> texts;
  for (const toml::node* node : elements_of(state_->ask(key))) {
    texts.push_back(state_->convert<std::string>(*node, key, "a list of texts in quotes"));
  }
  return texts;
}

std::vector<int> ScenarioTable::choices(std::string_view key,
                                        std::span<const std::string_view> names) {
  std::vector<int> places;
  for (const std::string& given : texts(key)) {
    try {
      places.push_back(choose(given, names));
    } catch (const InputError& error) {
      fail(key, error.what());
    }
  }
  return places;
}

std::vector<ScenarioTable> ScenarioTable::tables(std::string_view key) {
  std::vector<ScenarioTable> tables;
  for (const toml::node* node : elements_of(state_->ask(key))) {
    if (!node->is_table()) state_->fail(*node, fmt::format("{0} must be a table, as [{0}]", key));
    tables.push_back(ScenarioTable(
        std::make_shared<State>(State{state_->path, {state_->table, node->as_table()}})));
  }
  return tables;
}

void ScenarioTable::finish() const {
  for (const auto& [name, node] : *state_->table) {
    const std::string_view key = name;
    if (std::ranges::any_of(state_->asked,
                            [&](const auto& known) { return same_name(known, key); }))
      continue;
    state_->fail(node, fmt::format("{} is not a key here; the keys are {}", quote(key, 40),
                                   fmt::join(state_->asked, ", ")));
  }
}

void ScenarioTable::fail(std::string_view key, std::string_view cause) const {
  const toml::node* node = state_->find(key);
  state_->fail(node != nullptr ? *node : *state_->table, fmt::format("{}: {}", key, cause));
}

std::filesystem::path ScenarioTable::folder() const {
  return std::filesystem::path(state_->path).parent_path();
}

int choose(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find_if(names, [&](auto name) { return same_name(name, text); });
  if (found != names.end()) return static_cast<int>(found - names.begin());
  throw InputError(fmt::format("{} is not one of {}", quote(text, 40), fmt::join(names, ", ")));
}

}  // namespace lemni::tb
