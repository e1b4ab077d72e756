#pragma once

#include <cstdint>
#include <vector>

#include "tb/bench/harness/binding.hpp"

namespace lemni::tb {

/// The comparison of all outputs, as a few tight loops. A port has hundreds of outputs, and the RTL
/// leaves the branch predictor cold, so a branch for each would cost more than all the twins.
class QuickCompare {
 public:
  void add(const Binding& output);
  /// It takes the bits above a twin's small element to be zero, so it may be false where
  /// Binding::describe_difference() finds nothing.
  [[nodiscard]] bool all_agree() const;

 private:
  /// An aligned word of the twin, and the same bytes of the RTL.
  struct Word {
    const std::uint8_t* model;
    const std::uint8_t* rtl;
    std::uint64_t mask;
  };
  /// The outputs that share a `when`.
  struct Group {
    const bool* when;
    std::vector<Word> words;
    std::vector<Binding> packed;  ///< Small elements, which the RTL packs and the twin does not.
    std::vector<Binding> others;
  };

  static void add_words(Group& group, const std::uint8_t* model, const std::uint8_t* rtl, int bits);
  static std::uint64_t differences(const std::vector<Word>& words);
  static bool agrees(const Group& group);

  std::vector<Group> groups_;
};

}  // namespace lemni::tb
