// The text files of `lemni fec`. A path of "-" is standard input.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "lemni/common/text_file.hpp"

namespace lemni::fec {

/// Gives each word of a file with the number of its line, in constant memory. White space, commas,
/// semicolons and quotes part the words, and # or // starts a comment.
void read_words(const std::string& path,
                const std::function<void(std::string_view word, std::uint64_t line)>& take);

}  // namespace lemni::fec
