// Gives a program its node's files in place of the kernel's.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <string_view>

#include "client.hpp"
#include "interpose.hpp"

namespace lemni::preload {
namespace {

constexpr const char* kSysfs = "/sys/class/infiniband";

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
    if (after(kSysfs, path) != nullptr) {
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

/// Gives one of the node's files its path under /sys/class, if it is named from a folder there.
class Absolute {
 public:
  Absolute(int at, const char* path) : path_(path) {
    if (path == nullptr || *path == '/' || own_node() == nullptr) return;
    const int error = errno;
    // The server's files are read-only but for one, which rules out nearly all others at once.
    struct statx status {};
    const long found = syscall(SYS_statx, at, path, 0, STATX_TYPE | STATX_MODE, &status);
    if (found == 0 &&
        (status.stx_mode == (S_IFREG | 0444) || std::string_view(path).ends_with("node_desc"))) {
      look_up(at, path);
    }
    errno = error;
  }
  operator const char*() const { return path_; }

 private:
  void look_up(int at, const char* path) {
    const int file = static_cast<int>(syscall(SYS_openat, at, path, O_PATH | O_CLOEXEC));
    char link[32];
    char target[512] = {};
    std::snprintf(link, sizeof link, "/proc/thread-self/fd/%d", file);
    const bool known = readlink(link, target, sizeof target - 1) > 0;
    if (file >= 0) close(file);
    // The run's folder may lie behind a symbolic link, but its last name is unique.
    char folder[128];
    const int length =
        std::snprintf(folder, sizeof folder, "/%s/%s%s/", basename(std::getenv(kFolderVariable)),
                      kNodeFolder, own_node());
    const char* start = known ? std::strstr(target, folder) : nullptr;
    if (start == nullptr) return;
    std::snprintf(absolute_, sizeof absolute_, "/sys/class/%s", start + length);
    if (after(kSysfs, absolute_) != nullptr) path_ = absolute_;
  }

  const char* path_;
  char absolute_[528];
};

/// As on Linux, the node's description is the one file under sysfs that takes a write.
int open_setting(const char* path, int flags) {
  Call call(flags & O_CLOEXEC ? SOCK_CLOEXEC : 0);
  const bool writable = std::string_view(path).ends_with("/lemni0/node_desc");
  errno = writable ? call.ask({"node_desc", own_node()}) : EACCES;
  if (errno != 0) return -1;
  shutdown(call.socket(), SHUT_RD);
  return call.release();
}

int open_path(int at, const char* given, int flags, auto open_next) {
  if (const char* device = after("/dev/infiniband/", given)) return open_device(device, flags);
  const Absolute path(at, given);
  const bool sets = after(kSysfs, path) != nullptr && (flags & O_ACCMODE) != O_RDONLY;
  return sets ? open_setting(path, flags) : open_next(Redirected(path));
}

void* open_stream(const char* given, const char* mode, auto open_next) {
  const Absolute path(AT_FDCWD, given);
  if (after(kSysfs, path) == nullptr || std::strpbrk(mode, "wa+") == nullptr) {
    return open_next(Redirected(path));
  }
  const int file = open_setting(path, O_CLOEXEC);
  return file < 0 ? nullptr : fdopen(file, "w");
}

}  // namespace

// Each has a twin for large files. The mode of an open is passed on whether or not it was given.
#define LEMNI_OPEN(name, folder, parameters, ...)                                       \
  LEMNI_INTERPOSE(int, name, parameters) {                                              \
    return open_path(folder, path, flags,                                               \
                     [&](const char* moved) { return LEMNI_NEXT(name, __VA_ARGS__); }); \
  }
#define LEMNI_FOPEN(name)                                                                 \
  LEMNI_INTERPOSE(void*, name, (const char* path, const char* mode)) {                    \
    return open_stream(path, mode,                                                        \
                       [&](const char* moved) { return LEMNI_NEXT(name, moved, mode); }); \
  }
#define LEMNI_PATH(result, name, parameters, ...) \
  LEMNI_INTERPOSE(result, name, parameters) { return LEMNI_NEXT(name, __VA_ARGS__); }

// clang-format off
LEMNI_OPEN(open, AT_FDCWD, (const char* path, int flags, int mode), moved, flags, mode)
LEMNI_OPEN(open64, AT_FDCWD, (const char* path, int flags, int mode), moved, flags, mode)
LEMNI_OPEN(__open_2, AT_FDCWD, (const char* path, int flags), moved, flags)
LEMNI_OPEN(__open64_2, AT_FDCWD, (const char* path, int flags), moved, flags)
LEMNI_OPEN(openat, at, (int at, const char* path, int flags, int mode), at, moved, flags, mode)
LEMNI_OPEN(openat64, at, (int at, const char* path, int flags, int mode), at, moved, flags, mode)
LEMNI_FOPEN(fopen)
LEMNI_FOPEN(fopen64)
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
