// What `lemni module` prints.
#pragma once

#include <string>

#include "lemni/mgmt/module.hpp"

namespace lemni::tb {

std::string module_text(const mgmt::Module& module);
std::string module_json(const mgmt::Module& module);

}  // namespace lemni::tb
