// `lemni fec encode` and `decode`: files of hexadecimal symbols, first on the wire first.
// They are streamed. Bad input throws InputError, and leaves an output file as it was.
#pragma once

#include <string>

#include "lemni/fec/reed_solomon.hpp"
#include "tb/report/printed.hpp"

namespace lemni::fec {

/// "544,514", "RS(544,514)", or the name of a link's FEC, such as "rs544".
ReedSolomon parse_code(const std::string& text);
std::string name_of(const ReedSolomon& code);

tb::Printed encode_file(const ReedSolomon& code, const std::string& in, const std::string& out);

/// Writes the message symbols; those of an uncorrectable word as they came.
tb::Printed decode_file(const ReedSolomon& code, const std::string& in, const std::string& out);

}  // namespace lemni::fec
