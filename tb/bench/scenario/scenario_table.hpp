// A table of a scenario file. Keys match in any letter case, and with - or _. Every InputError
// names the file, the line and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lemni::tb {

class ScenarioTable {
 public:
  /// The top of a TOML file. Its `version`, 1 if absent, must not be above `newest_version`.
  static ScenarioTable load(const std::string& path, int newest_version);

  std::optional<std::string> text(std::string_view key);
  std::optional<bool> flag(std::string_view key);
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most);
  std::optional<double> number(std::string_view key, double least, double most);
  /// The place of the key's value among `names`, which match as keys do.
  std::optional<int> choice(std::string_view key, std::span<const std::string_view> names);
  /// A list, or a single one; empty if the key is absent.
  std::vector<std::string> texts(std::string_view key);
  std::vector<int> choices(std::string_view key, std::span<const std::string_view> names);
  std::vector<ScenarioTable> tables(std::string_view key);

  /// Throws if the table has a key that nobody asked for.
  void finish() const;
  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;
  /// Where paths in the file start from.
  [[nodiscard]] std::filesystem::path folder() const;

 private:
  struct State;
  explicit ScenarioTable(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// The place of `text` among `names`, in any letter case and with - or _. The InputError lists
/// them.
int choose(std::string_view text, std::span<const std::string_view> names);

}  // namespace lemni::tb
