// Gives a program its node's files in place of the kernel's.
#include "client.hpp"
#include "interpose.hpp"

namespace lemni::preload {
namespace {

/// What follows `prefix` in `path`, if the program is in a run.
const char* after(const char* prefix, const char* path) {
  const std::size_t length = std::strlen(prefix);
  const bool matches = path != nullptr && std::strncmp(path, prefix, length) == 0;
  return matches && own_node() != nullptr ? path + length : nullptr;
}

/// Lives as long as the call that uses it.
class Redirected {
 public:
  explicit Redirected(const char* path) : path_(path) {
    if (after("/sys/class/infiniband", path) != nullptr) {
      move_to_node(after("/sys/class/", path));
    } else if (after("/dev/infiniband/uverbs0", path) != nullptr) {
      path_ = "/dev/null";  // UCX only looks whether a character device is there.
    } else if (after("/var/log/opensm.log", path) != nullptr) {
      move_to_node(after("/var/log/", path));  // which needs root, and may be a real subnet's
    }
  }
  operator const char*() const { return path_; }

 private:
  void move_to_node(const char* rest) {
    const int error = errno;
    Call().ask({"refresh", own_node(), rest});
    errno = error;
    const int length = std::snprintf(moved_, sizeof moved_, "%s/%s%s/%s",
                                     std::getenv(kFolderVariable), kNodeFolder, own_node(), rest);
    path_ = length < static_cast<int>(sizeof moved_) ? moved_ : "";
  }

  const char* path_;
  char moved_[512];
};

}  // namespace

// Each has a twin for large files. The mode of an open is passed on whether or not it was given.
#define LEMNI_OPEN(name, parameters, ...)                                       \
  LEMNI_INTERPOSE(int, name, parameters) {                                      \
    const char* device = after("/dev/infiniband/", path);                       \
    return device ? open_device(device, flags) : LEMNI_NEXT(name, __VA_ARGS__); \
  }
#define LEMNI_PATH(result, name, parameters, ...) \
  LEMNI_INTERPOSE(result, name, parameters) { return LEMNI_NEXT(name, __VA_ARGS__); }

// clang-format off
LEMNI_OPEN(open, (const char* path, int flags, int mode), Redirected(path), flags, mode)
LEMNI_OPEN(open64, (const char* path, int flags, int mode), Redirected(path), flags, mode)
LEMNI_OPEN(__open_2, (const char* path, int flags), Redirected(path), flags)
LEMNI_OPEN(__open64_2, (const char* path, int flags), Redirected(path), flags)
LEMNI_OPEN(openat, (int at, const char* path, int flags, int mode), at, Redirected(path), flags, mode)
LEMNI_OPEN(openat64, (int at, const char* path, int flags, int mode), at, Redirected(path), flags, mode)
LEMNI_PATH(void*, fopen, (const char* path, const char* mode), Redirected(path), mode)
LEMNI_PATH(void*, fopen64, (const char* path, const char* mode), Redirected(path), mode)
LEMNI_PATH(void*, opendir, (const char* path), Redirected(path))
LEMNI_PATH(int, scandir, (const char* path, void* list, void* keep, void* order), Redirected(path), list, keep, order)
LEMNI_PATH(int, scandir64, (const char* path, void* list, void* keep, void* order), Redirected(path), list, keep, order)
LEMNI_PATH(int, stat, (const char* path, void* status), Redirected(path), status)
LEMNI_PATH(int, stat64, (const char* path, void* status), Redirected(path), status)
LEMNI_PATH(int, lstat, (const char* path, void* status), Redirected(path), status)
LEMNI_PATH(int, lstat64, (const char* path, void* status), Redirected(path), status)
LEMNI_PATH(int, fstatat, (int at, const char* path, void* status, int flags), at, Redirected(path), status, flags)
LEMNI_PATH(int, fstatat64, (int at, const char* path, void* status, int flags), at, Redirected(path), status, flags)
LEMNI_PATH(int, statx, (int at, const char* path, int flags, unsigned mask, void* status), at, Redirected(path), flags, mask, status)
LEMNI_PATH(int, access, (const char* path, int mode), Redirected(path), mode)
LEMNI_PATH(int, eaccess, (const char* path, int mode), Redirected(path), mode)
LEMNI_PATH(int, faccessat, (int at, const char* path, int mode, int flags), at, Redirected(path), mode, flags)
LEMNI_PATH(int, chdir, (const char* path), Redirected(path))
LEMNI_PATH(ssize_t, getxattr, (const char* path, const char* name, void* value, size_t size), Redirected(path), name, value, size)
LEMNI_PATH(ssize_t, lgetxattr, (const char* path, const char* name, void* value, size_t size), Redirected(path), name, value, size)
// clang-format on

}  // namespace lemni::preload
