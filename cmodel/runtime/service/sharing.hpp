// Memory that the server shares with a program, and how it refuses a call.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <system_error>

#include "cmodel/os/descriptor.hpp"

namespace lemni::verbs {

/// Ends a program's call with this errno value.
[[noreturn]] inline void refuse(int error) {
  throw std::system_error(error, std::generic_category());
}

/// It starts as zeros, and is sealed so that a program cannot cut it short.
template <class Layout>
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t bytes = sizeof(Layout))
      : bytes_(bytes), file_(memfd_create("lemni", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (file_.get() < 0 || ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0) refuse(errno);
    fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
    memory_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (memory_ == MAP_FAILED) refuse(errno);
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { munmap(memory_, bytes_); }

  Layout* operator->() const { return static_cast<Layout*>(memory_); }
  /// Once.
  os::Descriptor hand_over() { return std::move(file_); }
  /// For memory that many programs share.
  [[nodiscard]] os::Descriptor copy_of_file() const {
    os::Descriptor copy(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
    if (copy.get() < 0) refuse(errno);
    return copy;
  }

 private:
  std::size_t bytes_;
  os::Descriptor file_;
  void* memory_;
};

}  // namespace lemni::verbs
