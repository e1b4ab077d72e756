#include "cmodel/runtime/subnet/module_file.hpp"

#include <fmt/core.h>

#include "cmodel/runtime/subnet/hex_dump.hpp"
#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::run {
namespace {

constexpr std::size_t kMostDumpMib = 1;

}  // namespace

mgmt::Module read_module(const std::string& path) {
  const std::string content = read_text(path, kMostDumpMib);
  // Every EEPROM has reserved bytes, which read as zeros or as ones.
  const bool is_binary = content.find_first_of(std::string_view("\0\xff", 2)) != content.npos;
  const auto bytes = is_binary ? std::vector<std::uint8_t>(content.begin(), content.end())
                               : parse_hex_dump(path, content);
  try {
    if (bytes.size() > 256 && bytes.size() % 128 != 0) {
      throw InputError(fmt::format("{} bytes are not whole pages of 128", bytes.size()));
    }
    return mgmt::decode_module(bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace lemni::run
