#include "tb/tools/fec/symbol_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>

#include "lemni/common/error.hpp"
#include "lemni/phy/link_mode.hpp"
#include "tb/tools/fec/text_files.hpp"

namespace lemni::fec {
namespace {

using gf::Symbol;

Symbol parse_symbol(std::string_view word, const std::string& path, int line) {
  const std::string_view digits =
      word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
  unsigned value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error == std::errc() && end == digits.end() && value < gf::kSize) return value;
  throw InputError(fmt::format("{}, line {}: {} is not a hexadecimal symbol from 000 to 3ff", path,
                               line, quote(word)));
}

std::vector<Symbol> read_symbols(const std::string& path, const ReedSolomon& code, int per_word) {
  std::vector<Symbol> symbols;
  for (const Row& row : read_rows(path)) {
    for (const std::string& word : row.words) symbols.push_back(parse_symbol(word, path, row.line));
  }
  if (!symbols.empty() && symbols.size() % per_word == 0) return symbols;
  throw InputError(fmt::format("{} holds {} symbols, but {} needs whole {} of {}", path,
                               symbols.size(), name_of(code),
                               per_word == code.n() ? "codewords" : "messages", per_word));
}

void append_line(std::span<const Symbol> symbols, std::string& text) {
  for (const Symbol symbol : symbols) {
    for (const int shift : {8, 4, 0}) text += "0123456789abcdef"[symbol >> shift & 15];
    text += ' ';
  }
  text.back() = '\n';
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

std::size_t encode_file(const ReedSolomon& code, const std::string& in, const std::string& out) {
  const std::vector<Symbol> symbols = read_symbols(in, code, code.k());
  std::vector<Symbol> word(code.n());
  std::string text;
  for (auto message = symbols.begin(); message != symbols.end(); message += code.k()) {
    std::copy_n(message, code.k(), word.begin());
    code.encode(word);
    append_line(word, text);
  }
  replace_file(out, text);
  return symbols.size() / code.k();
}

DecodeSummary decode_file(const ReedSolomon& code, const std::string& in, const std::string& out) {
  std::vector<Symbol> symbols = read_symbols(in, code, code.n());
  DecodeSummary summary;
  std::string text;
  for (auto start = symbols.begin(); start != symbols.end(); start += code.n()) {
    const std::span<Symbol> word(start, code.n());
    const std::optional<int> changed = code.decode(word);
    ++summary.words;
    if (!changed) summary.uncorrectable.push_back(summary.words);
    summary.words_corrected += changed > 0;
    summary.symbols_corrected += changed.value_or(0);
    append_line(word.first(code.k()), text);
  }
  replace_file(out, text);
  return summary;
}

}  // namespace lemni::fec
