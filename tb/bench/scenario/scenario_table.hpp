// A table of a scenario file. Keys match in any letter case, and with - or _. Every InputError
// names the file and the line, or the option, and the cause.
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

/// An option of the command line, which takes the place of the key of its name.
struct Override {
  std::string option;  ///< Such as "--seed".
  std::vector<std::string> values;
};
using Overrides = std::vector<Override>;

class ScenarioTable {
 public:
  /// The top of a TOML file. Its `version`, 1 if absent, must not be above `newest_version`.
  static ScenarioTable load(const std::string& path, int newest_version,
                            const Overrides& overrides = {});
  /// For a run that has options, but no file.
  static ScenarioTable of(const Overrides& overrides);
  /// Lets `option` stand for a key of another name.
  void alias(std::string_view option, std::string_view key);
  [[nodiscard]] bool is_overridden(std::string_view key) const;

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

  /// Throws if the table has a key or an option that nobody asked for.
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
