#include "tests/support/environment.hpp"

#include <cstdlib>
#include <string_view>

namespace lemni::test {

std::filesystem::path outside_data(const std::string& name) {
  return std::filesystem::path(LEMNI_OUTSIDE_DATA) / name;
}

bool has_outside_data() {
  if (std::filesystem::is_directory(LEMNI_OUTSIDE_DATA)) return true;
  const char* ci = std::getenv("CI");
  EXPECT_FALSE(ci != nullptr && std::string_view(ci) == "true")
      << "CI needs the outside test data in " << LEMNI_OUTSIDE_DATA;
  return false;
}

std::string lemni_program() { return LEMNI_PROGRAM; }

os::Outcome run_lemni(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), LEMNI_PROGRAM);
  return os::run(arguments);
}

}  // namespace lemni::test
