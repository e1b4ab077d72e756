#include "cmodel/runtime/server/server.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "cmodel/runtime/preload/protocol.hpp"

namespace lemni::run {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

/// An event that is further off than this is a timer, and waits for the wall clock.
constexpr fabric::Time kHorizon = 100 * fabric::kMicrosecond;
/// The fabric runs in steps of at most this much of its time and this many events, after each of
/// which programs get their completions. Their sockets are heard once in a turn.
constexpr fabric::Time kStep = 12 * fabric::kMicrosecond;
constexpr std::uint64_t kStepEvents = 512;
/// A program that has posted work usually posts more soon, and waking a sleeper costs more than
/// this.
constexpr std::chrono::microseconds kLinger{100};
constexpr std::chrono::microseconds kTurn{500};
/// Picoseconds in 64 bits last for 213 days, so a long sleep counts as a short one.
constexpr fabric::Time kLongestSleep = 3'600'000'000 * fabric::kMicrosecond;
/// RTL runs about this many times slower than programs expect.
constexpr const char* kPatienceWithRtl = "300";

constexpr const char* kPreload = "liblemni-preload.so";

void await(std::vector<pollfd>& polled, std::optional<nanoseconds> most) {
  const std::int64_t ns = most.value_or(nanoseconds{}).count();
  const timespec timeout{ns / 1'000'000'000, ns % 1'000'000'000};
  const int ready = ppoll(polled.data(), polled.size(), most ? &timeout : nullptr, nullptr);
  if (errno != EINTR) os::checked(ready, "wait for programs");
}

void join(std::string& list, const std::string& first, const std::string& second) {
  list = first.empty() || second.empty() ? first + second : first + ':' + second;
}

}  // namespace

Server::Server(Subnet& subnet)
    : subnet_(&subnet),
      fabric_(&subnet.fabric()),
      folder_(std::filesystem::absolute(std::filesystem::temp_directory_path())),
      listener_(listen_on(preload::kSocket, SOCK_STREAM)),
      captures_(*fabric_) {
  // LD_PRELOAD and PATH cannot name a folder with a space or a colon, and this one has none.
  const std::filesystem::path library = os::program_folder() / kPreload;
  os::checked(access(library.c_str(), R_OK), "read " + library.string());
  std::filesystem::create_symlink(library, folder_ / kPreload);
  std::filesystem::create_directory(folder_ / "bin");
  std::filesystem::create_symlink(std::filesystem::read_symlink("/proc/self/exe"),
                                  folder_ / "bin/lemni");
}

Server::~Server() {
  for (Connection& connection : connections_) release(connection);
  for (const auto& [port, agents] : agents_) subnet_->firmware(port.node).to_host = nullptr;
}

os::Descriptor Server::listen_on(const char* name, int type) const {
  os::Descriptor listener(
      os::checked(socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket"));
  const std::string path = folder_ / name;
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path || path.find_first_of(" :") != std::string::npos) {
    throw InputError("set TMPDIR to a short path without spaces or colons, not " +
                     folder().parent_path().string());
  }
  path.copy(address.sun_path, path.size());
  os::checked(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
              "bind " + path);
  os::checked(listen(listener.get(), SOMAXCONN), "listen on " + path);
  return listener;
}

os::Environment Server::environment(int node) const {
  os::Environment all = os::own_environment();
  all[preload::kFolderVariable] = folder();
  all[preload::kNodeVariable] = std::to_string(node);
  all[preload::kPatienceVariable] = subnet_->has_rtl() ? kPatienceWithRtl : "1";
  join(all["LD_PRELOAD"], all["LD_PRELOAD"], folder_ / kPreload);
  join(all["ASAN_OPTIONS"], "verify_asan_link_order=0", all["ASAN_OPTIONS"]);
  // Debian keeps OpenSM and the diagnostics in sbin.
  const std::string& path = all.try_emplace("PATH", "/usr/bin:/bin").first->second;
  all["PATH"] = fmt::format("{}:{}:/usr/local/sbin:/usr/sbin", (folder_ / "bin").string(), path);
  all.try_emplace("OSM_TMP_DIR", folder());
  all.try_emplace("OSM_CACHE_DIR", folder());
  return all;
}

void Server::watch(int descriptor, std::function<void()> readable) {
  if (readable) {
    watched_[descriptor] = std::move(readable);
  } else {
    watched_.erase(descriptor);
  }
}

std::uint64_t Server::now_ns() const { return fabric_->now() / fabric::kNanosecond; }

std::optional<fabric::Time> Server::rest() const {
  std::optional<fabric::Time> next = fabric_->next_event();
  for (const auto& [port, agents] : agents_) {
    if (const auto deadline = agents.next_deadline_ns()) {
      const fabric::Time time = *deadline * fabric::kNanosecond;
      next = std::min(next.value_or(time), time);
    }
  }
  if (!next) return std::nullopt;
  return std::max(*next, fabric_->now()) - fabric_->now();
}

void Server::advance() {
  for (auto now = Clock::now(), end = now + kTurn; now < end; now = Clock::now()) {
    if (verbs_.take_work()) last_work_ = now;
    const std::optional<fabric::Time> gap = rest();
    const bool busy = gap && *gap <= kHorizon;
    if (busy) {
      fabric_->run_until(fabric_->now() + *gap + kStep, kStepEvents);
      for (auto& [port, agents] : agents_) agents.expire(now_ns());
    }
    verbs_.publish();
    if (busy) continue;
    if (now > last_work_ + kLinger) return;
    sched_yield();
  }
}

bool Server::serve_until(const std::function<bool()>& done,
                         std::optional<std::chrono::duration<double>> limit) {
  const auto start = Clock::now();
  for (;;) {
    advance();
    verbs_.watch_ports();
    captures_.flush();
    for (Connection& connection : connections_) connection.write();
    if (done()) return true;
    std::optional<nanoseconds> left;
    if (limit) left = duration_cast<nanoseconds>(*limit - (Clock::now() - start));
    if (left && left->count() <= 0) return false;
    wait_and_serve(left);
  }
}

void Server::wait_and_serve(std::optional<nanoseconds> most) {
  std::vector<pollfd> polled;
  polled.reserve(connections_.size() + watched_.size() + 1);
  for (const Connection& each : connections_) {
    polled.push_back(
        {each.socket(), static_cast<short>(POLLIN | (each.has_output() ? POLLOUT : 0))});
  }
  for (const auto& [descriptor, readable] : watched_) polled.push_back({descriptor, POLLIN});
  polled.push_back({listener_.get(), POLLIN});

  if (Clock::now() < last_work_ + kLinger || !verbs_.fall_asleep()) most = nanoseconds(0);
  const std::optional<fabric::Time> gap = rest();
  const bool busy = gap && *gap <= kHorizon;
  if (gap) {
    const nanoseconds timer(busy ? 0 : *gap / fabric::kNanosecond);
    most = std::min(most.value_or(timer), timer);
  }
  const auto before = Clock::now();
  await(polled, most);
  if (!busy) {
    const auto slept = std::min<fabric::Time>((Clock::now() - before) / nanoseconds(1),
                                              kLongestSleep / fabric::kNanosecond);
    fabric_->run_until(fabric_->now() + std::min(slept * fabric::kNanosecond, gap.value_or(~0ULL)));
  }

  auto result = polled.begin();
  for (Connection& connection : connections_) {
    if (result++->revents & ~POLLOUT) serve(connection);
  }
  connections_.remove_if([&](Connection& each) {
    if (each.ended()) release(each);
    return each.ended();
  });
  for (; result != polled.end() - 1; ++result) {
    const auto found = watched_.find(result->fd);
    if (result->revents != 0 && found != watched_.end()) std::function(found->second)();
  }
  if (polled.back().revents == 0) return;
  const int accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
  connections_.emplace_back(
      os::Descriptor(os::checked(accepted, "take another program's connection")));
}

bool Server::serve(Connection& connection) {
  if (!connection.read()) return false;
  try {
    if (connection.role == Connection::Role::asking) {
      if (const auto request = connection.take_request()) answer(connection, *request);
    }
    if (connection.role == Connection::Role::umad) {
      umad::Agents& port = agents(connection.port);
      connection.take_messages(
          [&](const umad::Message& each) { port.send(connection, each, now_ns()); });
    }
  } catch (const InputError& error) {
    fmt::print(stderr, "lemni: closing a program's connection: {}\n", error.what());
    connection.end();
  }
  return !connection.ended();
}

void Server::release(Connection& connection) {
  const auto role = std::exchange(connection.role, Connection::Role::answered);
  if (role == Connection::Role::umad) agents(connection.port).close(connection);
  if (role == Connection::Role::issm) {
    subnet_->firmware(connection.port.node).set_is_sm(connection.port.port, false);
  }
}

umad::Agents& Server::agents(fabric::Endpoint port) {
  if (const auto found = agents_.find(port); found != agents_.end()) return found->second;
  mgmt::Firmware& firmware = subnet_->firmware(port.node);
  firmware.to_host = [this, node = port.node](const mgmt::Mad& mad, const mgmt::MadAddress& from) {
    const auto found = agents_.find({node, from.port});
    return found != agents_.end() && found->second.receive(mad, from, now_ns());
  };
  const auto transmit = [&firmware](const mgmt::Mad& mad, const mgmt::MadAddress& to) {
    return firmware.send(mad, to);
  };
  return agents_.try_emplace(port, transmit).first->second;
}

}  // namespace lemni::run
