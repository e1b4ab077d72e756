// Messages as a program writes and reads them: Linux's ib_user_mad_hdr, then the MAD.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cmodel/runtime/umad/agents.hpp"

namespace lemni::umad {

void append_frame(const Message& message, std::vector<std::uint8_t>& stream);

/// Takes one message off the front of `stream`, if all of it is there. Throws InputError for a
/// length that no message has.
std::optional<Message> take_frame(std::span<const std::uint8_t>& stream, int port);

}  // namespace lemni::umad
