#include "tb/bench/scenario/scenario_table.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <map>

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
  std::map<std::string, Override> overrides;  // by key

  [[nodiscard]] const Override* override_of(std::string_view key) const {
    for (const auto& [name, given] : overrides) {
      if (same_name(name, key)) return &given;
    }
    return nullptr;
  }

  [[nodiscard]] bool was_asked(std::string_view key) const {
    return std::ranges::any_of(asked, [key](const auto& known) { return same_name(known, key); });
  }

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
    const std::string what = fmt::format("{} from {} to {}", kind, least, most);
    const auto fits = [&](Value value) { return value >= least && value <= most; };
    if (const Override* given = override_of(key)) {
      const std::string_view text = given->values.back();
      Value value{};
      const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      if (error == std::errc{} && end == text.end() && fits(value)) return value;
      throw InputError(fmt::format("{} must be {}", given->option, what));
    }
    if (node == nullptr) return std::nullopt;
    const auto value = convert<Value>(*node, key, what + ", without quotes");
    if (!fits(value)) fail(*node, fmt::format("{} must be {}", key, what));
    return value;
  }
};

ScenarioTable ScenarioTable::load(const std::string& path, int newest_version,
                                  const Overrides& overrides) {
  try {
    const std::string lines =
        fmt::to_string(fmt::join(split_lines(read_text(path, kMostScenarioMib)), "\n"));
    ScenarioTable top = of(overrides);
    top.state_->path = path;
    top.state_->table = std::make_shared<toml::table>(toml::parse(lines));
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

ScenarioTable ScenarioTable::of(const Overrides& overrides) {
  ScenarioTable top(std::make_shared<State>(State{"", std::make_shared<toml::table>()}));
  for (const Override& given : overrides) top.state_->overrides.emplace(given.option, given);
  return top;
}

void ScenarioTable::alias(std::string_view option, std::string_view key) {
  auto given = state_->overrides.extract(std::string(option));
  if (given) state_->overrides.emplace(key, given.mapped());
}

bool ScenarioTable::is_overridden(std::string_view key) const {
  return state_->override_of(key) != nullptr;
}

std::optional<std::string> ScenarioTable::text(std::string_view key) {
  const toml::node* node = state_->ask(key);
  if (const Override* given = state_->override_of(key)) return given->values.back();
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
  const Override* given = state_->override_of(key);
  return given != nullptr ? given->values : texts;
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
  for (const auto& [key, given] : state_->overrides) {
    if (!state_->was_asked(key))
      throw InputError(given.option + " is not for this kind of scenario");
  }
  for (const auto& [key, node] : *state_->table) {
    if (state_->was_asked(key)) continue;
    state_->fail(node, fmt::format("{} is not a key here; the keys are {}", quote(key, 40),
                                   fmt::join(state_->asked, ", ")));
  }
}

void ScenarioTable::fail(std::string_view key, std::string_view cause) const {
  if (const Override* given = state_->override_of(key))
    throw InputError(fmt::format("{}: {}", given->option, cause));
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
