#include "cmodel/runtime/server/poller.hpp"

#include <poll.h>

#include <span>

namespace lemni::run {

Poller::Poller() : epoll_(os::checked(epoll_create1(EPOLL_CLOEXEC), "wait for programs")) {}

void Poller::control(int operation, int descriptor, const Watch& watch) const {
  epoll_event event{watch.events, {.u64 = watch.key}};
  os::checked(epoll_ctl(epoll_.get(), operation, descriptor, &event), "wait for a program");
}

void Poller::watch(int descriptor, std::uint32_t events, std::function<void()> ready) {
  if (watches_.erase(descriptor) != 0) epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
  if (!ready) return;
  control(EPOLL_CTL_ADD, descriptor,
          watches_[descriptor] = {++serial_ << 32 | descriptor, events, std::move(ready)});
}

void Poller::change_events(int descriptor, std::uint32_t events) {
  Watch& watch = watches_.at(descriptor);
  if (std::exchange(watch.events, events) != events) control(EPOLL_CTL_MOD, descriptor, watch);
}

void Poller::wait(std::optional<std::chrono::nanoseconds> most) {
  if (most && most->count() > 0) {
    // epoll_wait() counts only milliseconds.
    const timespec timeout{most->count() / 1'000'000'000, most->count() % 1'000'000'000};
    pollfd any{epoll_.get(), POLLIN};
    ppoll(&any, 1, &timeout, nullptr);
  }
  const int count = epoll_wait(epoll_.get(), found_.data(), std::ssize(found_), most ? 0 : -1);
  count_ = count < 0 && errno == EINTR ? 0 : os::checked(count, "wait for programs");
}

void Poller::dispatch() {
  for (const epoll_event& event : std::span(found_).first(std::exchange(count_, 0))) {
    const auto found = watches_.find(static_cast<int>(event.data.u64));
    if (found != watches_.end() && found->second.key == event.data.u64) {
      std::function(found->second.ready)();
    }
  }
}

}  // namespace lemni::run
