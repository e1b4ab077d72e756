#pragma once

#include <filesystem>

#include "lemni/top/port_twin.hpp"

namespace lemni::cosim {

inline std::filesystem::path view_of(std::filesystem::path waveform) {
  return waveform.replace_extension(".gtkw");
}

/// Throws InputError unless a waveform and its view can be written under this name.
void check_waveform_path(const std::filesystem::path& waveform);

/// Puts a GTKWave view beside a waveform of ib_port, opening at `seconds`. A view that GTKWave has
/// saved there stays.
void write_view(const std::filesystem::path& waveform, const top::PortShape& shape, double seconds);

}  // namespace lemni::cosim
