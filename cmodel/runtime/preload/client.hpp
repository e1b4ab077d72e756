// The client's end of protocol.hpp. It is loaded into every program of a run, so it uses the C
// library alone.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "protocol.hpp"

namespace lemni::preload {

inline bool send_all(int socket, const void* data, std::size_t bytes) {
  for (const char* at = static_cast<const char*>(data); bytes != 0;) {
    const ssize_t count = send(socket, at, bytes, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) at += count, bytes -= count;
  }
  return true;
}

inline bool receive_all(int socket, void* data, std::size_t bytes) {
  for (char* at = static_cast<char*>(data); bytes != 0;) {
    const ssize_t count = recv(socket, at, bytes, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) at += count, bytes -= count;
  }
  return true;
}

/// OpenSM would log the error and try again for ever, and a program that polls would never know.
[[noreturn]] inline void leave_with_the_fabric() {
  std::fprintf(stderr, "%s: the fabric has stopped\n", program_invocation_short_name);
  _exit(1);
}

inline bool connect_to_server(int socket, const char* name) {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) return false;
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", folder, name);
  return TEMP_FAILURE_RETRY(
             connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0;
}

/// A number as a word of a request.
class Number {
 public:
  explicit Number(unsigned long long value) { std::snprintf(text_, sizeof text_, "%llu", value); }
  operator const char*() const { return text_; }

 private:
  char text_[24];
};

/// A connection to the server of the run that this program is in.
class Call {
 public:
  explicit Call(int socket_flags = SOCK_CLOEXEC)
      : socket_(::socket(AF_UNIX, SOCK_STREAM | socket_flags, 0)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    const int error = errno;
    if (socket_ >= 0) close(socket_);
    std::free(reply_);
    errno = error;
  }

  /// Returns the reply's errno value, or ENODEV if there is no server.
  int ask(std::initializer_list<const char*> words) {
    if (socket_ < 0) return EMFILE;
    if (!connect_to_server(socket_, kSocket)) return ENODEV;

    std::uint32_t bytes = std::strlen(kVersion) + 1;
    for (const char* word : words) bytes += std::strlen(word) + 1;
    if (bytes > kMostRequestBytes) return ENAMETOOLONG;
    char* request = static_cast<char*>(alloca(sizeof bytes + bytes));
    std::memcpy(request, &bytes, sizeof bytes);
    char* end = stpcpy(request + sizeof bytes, kVersion) + 1;
    for (const char* word : words) end = stpcpy(end, word) + 1;

    if (!send_all(socket_, request, end - request) || !receive_all(socket_, &bytes, sizeof bytes)) {
      return ENODEV;
    }
    reply_ = static_cast<char*>(std::calloc(bytes + 2, 1));
    if (reply_ == nullptr || !receive_all(socket_, reply_, bytes)) return ENODEV;
    return std::atoi(reply_);
  }

  [[nodiscard]] const char* text() const { return reply_ ? reply_ + std::strlen(reply_) + 1 : ""; }
  [[nodiscard]] int socket() const { return socket_; }
  /// Leaves the connection open.
  int release() {
    const int kept = socket_;
    socket_ = -1;
    return kept;
  }

 private:
  int socket_;
  char* reply_ = nullptr;
};

}  // namespace lemni::preload
