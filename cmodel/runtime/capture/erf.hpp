// Endace's Extensible Record Format, the wrapper in which Wireshark expects native InfiniBand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cmodel/runtime/capture/record.hpp"

namespace lemni::capture::erf {

inline constexpr std::size_t kHeaderBytes = 16;
using Header = std::span<const std::uint8_t, kHeaderBytes>;

/// The size of the record that the header opens, the header included.
std::size_t record_bytes(Header header);

/// ERF files have no magic number, so this is all that tells one from any other file.
bool is_plausible(Header header);

/// The result points into `bytes`, which hold a record or as much of it as was captured.
Record unwrap(std::span<const std::uint8_t> bytes);

/// Replaces the contents of `bytes` with a whole packet or flow-control packet in its wrapper.
void wrap(const Record& record, std::vector<std::uint8_t>& bytes);

}  // namespace lemni::capture::erf
