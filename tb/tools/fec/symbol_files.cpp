#include "tb/tools/fec/symbol_files.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cstdio>
#include <utility>

#include "cmodel/os/output.hpp"
#include "lemni/common/error.hpp"
#include "lemni/phy/link_mode.hpp"
#include "tb/report/report.hpp"
#include "tb/tools/fec/text_files.hpp"

namespace lemni::fec {
namespace {

using gf::Symbol;

Symbol parse_symbol(std::string_view word, const std::string& path, std::uint64_t line) {
  const std::string_view digits =
      word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
  unsigned value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error == std::errc() && end == digits.end() && value < gf::kSize) return value;
  throw InputError(fmt::format("{}, line {}: {} is not a hexadecimal symbol from 000 to 3ff", path,
                               line, quote(word)));
}

void append_line(std::span<const Symbol> symbols, std::string& text) {
  for (const Symbol symbol : symbols) {
    for (const int shift : {8, 4, 0}) text += "0123456789abcdef"[symbol >> shift & 15];
    text += ' ';
  }
  text.back() = '\n';
}

/// Reads `taken` symbols at a time into the front of a codeword, lets `change` work on that, and
/// writes the first `given`. Returns the number of words.
std::size_t convert_file(const ReedSolomon& code, const std::string& in, int taken,
                         const std::string& out, int given,
                         const std::function<void(std::span<Symbol>)>& change) {
  constexpr std::size_t kBytesAtOnce = 1 << 16;
  os::OutputFile file(out);
  std::vector<Symbol> word(code.n());
  std::size_t symbols = 0;
  std::string text;
  read_words(in, [&](std::string_view digits, std::uint64_t line) {
    word[symbols++ % taken] = parse_symbol(digits, in, line);
    if (symbols % taken != 0) return;
    change(word);
    append_line(std::span(word).first(given), text);
    if (text.size() >= kBytesAtOnce) file.write(std::exchange(text, ""));
  });
  if (symbols == 0 || symbols % taken != 0) {
    throw InputError(fmt::format("{} holds {} symbols, but {} needs whole {} of {}", in, symbols,
                                 name_of(code), taken == code.n() ? "codewords" : "messages",
                                 taken));
  }
  file.write(text);
  file.commit();
  return symbols / taken;
}

}  // namespace

ReedSolomon parse_code(const std::string& text) {
  std::string bare;
  for (const unsigned char c : text) {
    if (!std::isspace(c) && c != '(' && c != ')') bare += std::tolower(c);
  }
  if (bare.starts_with("rs")) bare.erase(0, 2);
  int n = 0, k = 0, used = 0;
  if (std::sscanf(bare.c_str(), "%5d,%5d%n", &n, &k, &used) == 2 && used == std::ssize(bare)) {
    return {n, k};
  }
  std::string known;
  for (const phy::Fec fec : phy::kFecs) {
    if (!phy::is_reed_solomon(fec)) continue;
    const phy::RsCode code = phy::rs_code(fec);
    if (bare == std::to_string(code.n)) return {code.n, code.k};
    known += fmt::format(" {},{}", code.n, code.k);
  }
  throw InputError(quote(text) + " is not a code; write N,K, such as one of InfiniBand's:" + known);
}

std::string name_of(const ReedSolomon& code) {
  return fmt::format("RS({},{})", code.n(), code.k());
}

tb::Printed encode_file(const ReedSolomon& code, const std::string& in, const std::string& out) {
  const std::size_t words =
      convert_file(code, in, code.k(), out, code.n(), [&](auto word) { code.encode(word); });
  return {fmt::format("words encoded: {}\n", words), tb::Json{{"words", words}}.dump() + "\n"};
}

tb::Printed decode_file(const ReedSolomon& code, const std::string& in, const std::string& out) {
  std::size_t words = 0, corrected = 0, symbols = 0;
  std::vector<std::size_t> failed;  // counted from 1
  convert_file(code, in, code.n(), out, code.k(), [&](auto word) {
    const std::optional<int> changed = code.decode(word);
    ++words;
    if (!changed) failed.push_back(words);
    corrected += changed > 0;
    symbols += changed.value_or(0);
  });
  const tb::Json json{{"words", words},
                      {"words_corrected", corrected},
                      {"symbols_corrected", symbols},
                      {"words_uncorrectable", failed.size()},
                      {"uncorrectable", failed}};
  tb::Printed report{fmt::format("words: {}, corrected: {} ({} symbols), uncorrectable: {}\n",
                                 words, corrected, symbols, failed.size()),
                     json.dump() + "\n"};
  if (failed.empty()) return report;
  const std::span shown(failed.data(), std::min<std::size_t>(failed.size(), 20));
  report.failures = {fmt::format("written as received, because uncorrectable: word {}{}",
                                 fmt::join(shown, ", "),
                                 shown.size() < failed.size() ? ", ..." : "")};
  return report;
}

}  // namespace lemni::fec
