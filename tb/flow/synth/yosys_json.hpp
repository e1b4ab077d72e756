#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>

namespace lemni::synth {

/// The other modules of a flat design are black boxes.
inline nlohmann::json& top_module(nlohmann::json& design) {
  for (nlohmann::json& module : design.at("modules")) {
    const nlohmann::json& attributes = module.at("attributes");
    if (!attributes.contains("blackbox") && !attributes.contains("whitebox")) return module;
  }
  throw std::runtime_error("the netlist has no top module");
}

}  // namespace lemni::synth
