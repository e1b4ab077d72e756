#include "verbs_channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "client.hpp"
#include "interpose.hpp"

namespace lemni::preload {

std::uint32_t own_node_number() {
  return own_node() != nullptr ? std::strtoul(own_node(), nullptr, 10) : UINT32_MAX;
}

Channel::Channel() : socket_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  connect_to_server(socket_, kVerbsSocket);
}

Channel::~Channel() {
  const int error = errno;
  if (socket_ >= 0) close(socket_);
  errno = error;
}

int Channel::release() { return std::exchange(socket_, -1); }

bool Channel::wake() const {
  return send(socket_, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 || errno == EAGAIN;
}

int Channel::exchange(Verb verb, const void* request, std::size_t request_bytes, void* reply,
                      std::size_t reply_bytes, std::span<int> descriptors) {
  if (socket_ < 0) return EMFILE;
  const Locked locked(mutex_);
  iovec asked[] = {{&verb, sizeof verb}, {const_cast<void*>(request), request_bytes}};
  msghdr message{.msg_iov = asked, .msg_iovlen = 2};
  if (TEMP_FAILURE_RETRY(sendmsg(socket_, &message, MSG_NOSIGNAL)) < 0) return ENODEV;

  int error = 0;
  iovec answered[] = {{&error, sizeof error}, {reply, reply_bytes}};
  alignas(cmsghdr) char control[CMSG_SPACE(kMostDescriptorsGiven * sizeof(int))];
  message = {.msg_iov = answered,
             .msg_iovlen = 2,
             .msg_control = control,
             .msg_controllen = sizeof control};
  if (TEMP_FAILURE_RETRY(recvmsg(socket_, &message, MSG_CMSG_CLOEXEC)) <= 0) return ENODEV;
  if (error != 0 || descriptors.empty()) return error;
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  const std::size_t count = rights != nullptr ? (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
  const std::span given = descriptors.first(std::min(count, descriptors.size()));
  if (!given.empty()) std::memcpy(given.data(), CMSG_DATA(rights), given.size_bytes());
  if (given.size() < descriptors.size()) {
    for (const int each : given) close(each);
    return EMFILE;
  }
  return 0;
}

}  // namespace lemni::preload
