#pragma once

#include <string>
#include <vector>

namespace lemni::tb {

/// A report whose figures nobody needs once they are worded.
struct Printed {
  std::string as_text;
  std::string as_json;
  std::vector<std::string> failures = {};

  [[nodiscard]] std::string text() const { return as_text; }
  [[nodiscard]] std::string json() const { return as_json; }
};

}  // namespace lemni::tb
