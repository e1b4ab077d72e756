#include "tb/tools/fec/text_files.hpp"

#include <fmt/core.h>

#include "lemni/common/error.hpp"

namespace lemni::fec {

void read_words(const std::string& path,
                const std::function<void(std::string_view word, std::uint64_t line)>& take) {
  constexpr std::string_view kSeparators =
      " \n\r\t\f\v,;\"\x1a\xc2\xa0";  // ends with no-break space
  constexpr std::size_t kLongestWord = 1000;
  std::string word;
  std::uint64_t line = 1;
  bool in_comment = false;
  char previous = 0;
  const auto end_word = [&] {
    if (!word.empty()) take(word, line);
    word.clear();
  };
  read_text_in_pieces(path, [&](std::string_view piece) {
    for (const char c : piece) {
      const bool second_slash = c == '/' && word.ends_with('/');
      if (second_slash) word.pop_back();
      in_comment = in_comment || second_slash || c == '#';
      if (in_comment || kSeparators.find(c) != std::string_view::npos) {
        end_word();
      } else if ((word += c).size() > kLongestWord) {
        throw InputError(
            fmt::format("{}, line {}: {} is too long for a number", path, line, quote(word)));
      }
      if (c == '\r' || (c == '\n' && previous != '\r')) {
        ++line;
        in_comment = false;
      }
      previous = c;
    }
  });
  end_word();
}

}  // namespace lemni::fec
