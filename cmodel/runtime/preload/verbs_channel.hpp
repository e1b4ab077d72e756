// A program's connection to the verbs socket.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cstddef>
#include <span>

#include "verbs_protocol.hpp"

namespace lemni::preload {

class Locked {
 public:
  explicit Locked(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

/// Most verbs give their error both ways.
inline int failure(int error) { return error == 0 ? 0 : errno = error; }
inline std::nullptr_t none(int error) {
  errno = error;
  return nullptr;
}

/// The number of this program's node, or one that no node has.
std::uint32_t own_node_number();

class Channel {
 public:
  Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Returns an errno value, which is ENODEV if there is no server.
  template <class Ask>
  int call(const Ask& request, typename Ask::Reply& reply, std::span<int> descriptors = {}) {
    static_assert(sizeof request + sizeof(Verb) <= kLargestVerbsMessage);
    return exchange(Ask::kVerb, &request, sizeof request, &reply, sizeof reply, descriptors);
  }
  template <class Ask>
  int call(const Ask& request) {
    typename Ask::Reply unused;
    return call(request, unused);
  }
  /// False if the server is gone.
  bool wake() const;

  [[nodiscard]] int socket() const { return socket_; }
  /// Leaves the connection open.
  int release();

 private:
  int exchange(Verb verb, const void* request, std::size_t request_bytes, void* reply,
               std::size_t reply_bytes, std::span<int> descriptors);

  int socket_;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

}  // namespace lemni::preload
