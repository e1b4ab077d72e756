// `lemni fec encode` and `decode`: files of hexadecimal symbols, first on the wire first.
// Bad input throws InputError before anything is written.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "lemni/fec/reed_solomon.hpp"

namespace lemni::fec {

/// "544,514", "RS(544,514)", or the name of a link's FEC, such as "rs544".
ReedSolomon parse_code(const std::string& text);
std::string name_of(const ReedSolomon& code);

/// Gives the number of words.
std::size_t encode_file(const ReedSolomon& code, const std::string& in, const std::string& out);

struct DecodeSummary {
  std::size_t words = 0;
  std::size_t words_corrected = 0;
  std::size_t symbols_corrected = 0;
  std::vector<std::size_t> uncorrectable;  // counted from 1
};

/// Writes the message symbols; those of an uncorrectable word as they came.
DecodeSummary decode_file(const ReedSolomon& code, const std::string& in, const std::string& out);

}  // namespace lemni::fec
