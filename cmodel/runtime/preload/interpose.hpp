// Standing in for a function of another library.
#pragma once

#include <dlfcn.h>

#include <cstdlib>

#include "protocol.hpp"

/// Defines the exported function `name`, whatever a header may have declared under that name.
#define LEMNI_INTERPOSE(result, name, parameters)                                \
  [[gnu::visibility("default")]] result interposed_##name parameters asm(#name); \
  result interposed_##name parameters

/// Calls the function that `name` hides.
#define LEMNI_NEXT(name, ...)                                                 \
  [&] {                                                                       \
    static void* const next = dlsym(RTLD_NEXT, #name);                        \
    return reinterpret_cast<decltype(&interposed_##name)>(next)(__VA_ARGS__); \
  }()

namespace lemni::preload {

/// The number of this program's node, or null outside a run.
inline const char* own_node() {
  return std::getenv(kFolderVariable) != nullptr ? std::getenv(kNodeVariable) : nullptr;
}

/// Opens /dev/infiniband/`name`.
int open_device(const char* name, int flags);
int open_rdma_cm();

}  // namespace lemni::preload
