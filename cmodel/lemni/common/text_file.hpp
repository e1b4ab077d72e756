// Users' text files, however their editor saved them.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lemni {

/// Without a byte order mark. "-" is standard input. Throws InputError if the file cannot be read
/// or holds more than `most_mib` MiB.
std::string read_text(const std::string& path, std::size_t most_mib);

/// The same text in pieces, for a file of any size.
void read_text_in_pieces(const std::string& path,
                         const std::function<void(std::string_view)>& take);

/// The log of a terminal without its colours, window titles, bells and rubbed-out characters.
/// No-break spaces, which a copy from a web page has, become plain ones.
std::string as_terminal_shows(std::string_view log);

/// Lines end with LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

std::string lower_case(std::string_view text);

/// A piece of a file as a message may show it: quoted, short and printable.
std::string quote(std::string_view text, std::size_t longest = 20);

}  // namespace lemni
