#include "cmodel/runtime/verbs/service.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "cmodel/runtime/rdmacm/files.hpp"
#include "cmodel/runtime/service/event_loop.hpp"
#include "cmodel/runtime/verbs/context.hpp"

namespace lemni::verbs {

using preload::Verb;

class Service::State {
 public:
  explicit State(run::EventLoop& server)
      : server_(server),
        listener_(server.listen_on(preload::kVerbsSocket, SOCK_SEQPACKET)),
        cm_(server) {
    server.watch(listener_.get(), [this] { accept_program(); });
  }
  ~State() {
    while (!clients_.empty()) drop(clients_.front());
  }

  bool take_work() {
    bool any = false;
    for (std::size_t index = open_.size(); index-- > 0;) any |= take_work(*open_[index]);
    return any;
  }

  void publish() {
    flush_memories();
    for (auto& [node, device] : devices_) device.publish();
  }

  void watch_ports() {
    for (auto& [node, device] : devices_) device.watch_port();
  }

  bool fall_asleep() {
    for (Client* client : open_) client->context->ask_for_waking();
    return !take_work();
  }

 private:
  struct Client {
    Client(os::Descriptor accepted, pid_t peer) : socket(std::move(accepted)), process(peer) {}

    os::Descriptor socket;
    pid_t process;
    os::Descriptor exit;  ///< Readable once the process is gone, even if a child keeps the socket.
    std::optional<Context> context;
    std::optional<std::uint64_t> cm_file;
  };

  void accept_program() {
    os::Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    ucred peer{};
    socklen_t bytes = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0) return;
    Client& client = clients_.emplace_back(std::move(socket), peer.pid);
    server_.watch(client.socket.get(), [this, &client] { serve(client); });
  }

  void drop(Client& client) {
    server_.watch(client.socket.get(), {});
    server_.watch(client.exit.get(), {});
    if (client.cm_file) cm_.close(*client.cm_file);
    std::erase(open_, &client);
    clients_.remove_if([&](const Client& each) { return &each == &client; });
  }

  void flush_memories() {
    for (auto& [node, device] : devices_) device.memory.flush();
  }

  /// A send to the own adapter arrives at once, and must find a receive that another program posted
  /// before it.
  void take_neighbours_receives(const Context& sender) {
    for (Client* client : open_) {
      Context& other = *client->context;
      if (&other == &sender || &other.device() != &sender.device()) continue;
      try {
        other.take_work(other.posted(), true);
      } catch (const std::runtime_error&) {
        continue;  // It fails again in its own turn.
      }
    }
  }

  /// The library checks all that it posts, so only a program that wrote over its ring fails here.
  bool take_work(Client& client) {
    if (!client.context->has_work()) return false;
    for (auto& [node, device] : devices_) device.memory.forget();
    const auto give_up = [&](const std::exception& error) {
      fmt::print(stderr, "lemni: closing the device of process {}: {}\n", client.process,
                 error.what());
      std::erase(open_, &client);
      client.context.reset();
      return true;
    };
    try {
      const std::uint32_t posted = client.context->posted();
      take_neighbours_receives(*client.context);
      return client.context->take_work(posted);
    } catch (const InputError& error) {
      return give_up(error);
    } catch (const std::system_error& error) {
      return give_up(error);
    }
  }

  void serve(Client& client) {
    const ssize_t bytes = recv(client.socket.get(), message_.data(), message_.size(), 0);
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) return drop(client);
    if (bytes < static_cast<ssize_t>(sizeof(Verb))) return;
    message_bytes_ = bytes;
    // What the program posted before it called must come first.
    if (client.context) take_work(client);
    publish();
    try {
      dispatch(client);
    } catch (const InputError& error) {
      reply(client, std::strstr(error.what(), "no room") != nullptr ? ENOMEM : EINVAL);
    } catch (const std::system_error& error) {
      reply(client, error.code().value());
    }
  }

  void dispatch(Client& client) {
    using namespace preload;
    const auto here = [&](const auto& request) { return answer(client, request); };
    const auto in_context = [&](const auto& request) {
      if (!client.context) refuse(ENODEV);
      return client.context->call(request);
    };
    if (!handle<Describe, OpenDevice, OpenCm, CmCommand>(client, here) &&
        !handle<QueryPort, QueryTables, Destroy, AllocatePd, OpenXrcd, RegisterMemory,
                CreateChannel, CreateCq, CreateSrq, LimitSrq, CreateQp, OpenQp, ModifyQp, QueryQp,
                Multicast, CheckPath>(client, in_context)) {
      refuse(EOPNOTSUPP);
    }
  }

  /// Returns whether the message was one of these requests.
  template <class First, class... Others>
  bool handle(Client& client, const auto& handler) {
    if (std::memcmp(message_.data(), &First::kVerb, sizeof(Verb)) != 0) {
      if constexpr (sizeof...(Others) > 0) return handle<Others...>(client, handler);
      return false;
    }
    First request{};
    if (message_bytes_ != sizeof(Verb) + sizeof request) refuse(EPROTO);
    std::memcpy(static_cast<void*>(&request), message_.data() + sizeof(Verb), sizeof request);
    typename First::Reply result = handler(request);
    flush_memories();
    reply(client, 0, {&result, sizeof result});
    return true;
  }

  void reply(const Client& client, int error, iovec result = {}) {
    iovec parts[] = {{&error, sizeof error}, result};
    alignas(cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))] = {};
    msghdr message{.msg_iov = parts, .msg_iovlen = 2};
    if (error == 0 && !given_.empty()) {
      message.msg_control = control;
      message.msg_controllen = CMSG_SPACE(given_.size() * sizeof(int));
      *CMSG_FIRSTHDR(&message) = {CMSG_LEN(given_.size() * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
      std::ranges::transform(given_, reinterpret_cast<int*>(CMSG_DATA(CMSG_FIRSTHDR(&message))),
                             &os::Descriptor::get);
    }
    sendmsg(client.socket.get(), &message, MSG_NOSIGNAL);
    given_.clear();
  }

  preload::Description answer(const Client& /*client*/, const preload::Describe& request) {
    const std::string name(request.name, strnlen(request.name, sizeof request.name));
    const int node =
        name.empty() ? cm_.hosts().adapter(request.node).node : cm_.hosts().named(name);
    const fabric::Fabric& fabric = server_.subnet().fabric();
    return {fabric.topology().nodes[node].guid, fabric::ipv4_address(node), fabric.is_ethernet()};
  }

  preload::OpenedDevice answer(Client& client, const preload::OpenDevice& request) {
    const fabric::Endpoint port = cm_.hosts().adapter(request.node);
    if (client.context) refuse(EBUSY);
    if (!can_reach(client.process, request.readable)) {
      fmt::print(stderr,
                 "lemni: cannot reach the memory of process {}: {}. DMA needs process_vm_readv\n",
                 client.process, std::strerror(errno));
      refuse(EPERM);
    }
    Device& device =
        devices_.try_emplace(port.node, server_.subnet(), port, [this] { flush_memories(); })
            .first->second;
    client.context.emplace(device, client.process, given_);
    open_.push_back(&client);
    client.exit = os::Descriptor(static_cast<int>(syscall(SYS_pidfd_open, client.process, 0)));
    if (client.exit.get() >= 0) server_.watch(client.exit.get(), [this, &client] { drop(client); });
    return device.describe();
  }

  preload::Nothing answer(Client& client, const preload::OpenCm& request) {
    if (client.cm_file) refuse(EBUSY);
    cm_.open(request, client.socket.get());
    client.cm_file = request.file;
    return {};
  }

  preload::CmResponse answer(const Client& /*client*/, const preload::CmCommand& request) {
    return cm_.run(request);
  }

  run::EventLoop& server_;
  os::Descriptor listener_;
  rdmacm::Files cm_;
  std::map<int, Device> devices_;
  std::list<Client> clients_;
  std::vector<Client*> open_;
  std::array<char, preload::kLargestVerbsMessage> message_{};
  std::size_t message_bytes_ = 0;
  Context::Descriptors given_;
};

Service::Service(run::EventLoop& server) : state_(std::make_unique<State>(server)) {}
Service::~Service() = default;
bool Service::take_work() { return state_->take_work(); }
void Service::publish() { state_->publish(); }
void Service::watch_ports() { state_->watch_ports(); }
bool Service::fall_asleep() { return state_->fall_asleep(); }

}  // namespace lemni::verbs
