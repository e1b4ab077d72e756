// A record and the totals as text and as JSON.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "tb/tools/decode/dissection.hpp"

namespace lemni::decode {

/// The write functions need this much room at `start`, and give the end of what they wrote.
inline constexpr std::size_t kMaxRecordText = 4096;

/// One line; time counts from `start_ns`.
char* write_line(char* start, const Dissection& dissection, std::uint64_t number,
                 std::uint64_t start_ns);
/// A line for each header, with all of its fields.
char* write_fields(char* start, const Dissection& dissection);
/// An object on one line.
char* write_json(char* start, const Dissection& dissection, std::uint64_t number);

std::string totals_text(const Totals& totals);
/// The members of an object and its closing brace. `error` is left out if it is empty.
std::string totals_json(const Totals& totals, const std::string& error);

/// Made once, where link::opcode_name() would allocate for every packet.
const std::string& cached_opcode_name(std::uint8_t opcode);

}  // namespace lemni::decode
