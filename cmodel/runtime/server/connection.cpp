#include "cmodel/runtime/server/connection.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "cmodel/runtime/preload/protocol.hpp"
#include "cmodel/runtime/umad/frame.hpp"

namespace lemni::run {

bool Connection::read() {
  std::array<std::uint8_t, 65536> buffer;
  const ssize_t count = recv(socket(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count <= 0) {
    ended_ = ended_ || count == 0 || (errno != EAGAIN && errno != EINTR);
    return false;
  }
  if (role != Role::answered && role != Role::issm) {
    input_.insert(input_.end(), buffer.begin(), buffer.begin() + count);
  }
  return true;
}

void Connection::end() {
  ended_ = true;
  shutdown(socket(), SHUT_RDWR);  // which makes it readable
}

void Connection::write() {
  if (output_.empty()) return;
  const ssize_t count =
      send(socket(), &output_[written_], output_.size() - written_, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  // A program that has gone may have sent more, so only reading ends the connection.
  written_ = count < 0 ? output_.size() : written_ + count;
  if (2 * written_ < output_.size()) return;
  output_.erase(output_.begin(), output_.begin() + std::exchange(written_, 0));
}

std::optional<std::vector<std::string>> Connection::take_request() {
  std::uint32_t bytes = 0;
  if (input_.size() < sizeof bytes) return std::nullopt;
  std::memcpy(&bytes, input_.data(), sizeof bytes);
  if (bytes > preload::kMostRequestBytes) throw InputError("the request is too long");
  if (input_.size() < sizeof bytes + bytes) return std::nullopt;
  std::vector<std::string> words;
  const auto end = input_.begin() + sizeof bytes + bytes;
  for (auto start = input_.begin() + sizeof bytes; start != end;) {
    const auto stop = std::find(start, end, 0);
    words.emplace_back(start, stop);
    start = stop == end ? end : stop + 1;
  }
  input_.erase(input_.begin(), end);
  return words;
}

void Connection::take_messages(const std::function<void(const umad::Message&)>& handle) {
  std::span<const std::uint8_t> rest = input_;
  while (const auto message = umad::take_frame(rest, port.port)) handle(*message);
  input_.erase(input_.begin(), input_.end() - std::ssize(rest));
}

std::string Connection::take_text() {
  const std::vector<std::uint8_t> bytes = std::exchange(input_, {});
  return {bytes.begin(), bytes.end()};
}

void Connection::reply(int error, std::string_view text) {
  on_output_();
  const std::string words = fmt::format("{}{}{}{}", error, '\0', text, '\0');
  const std::uint32_t bytes = words.size();
  output_.resize(sizeof bytes);
  std::memcpy(output_.data(), &bytes, sizeof bytes);
  output_.insert(output_.end(), words.begin(), words.end());
}

void Connection::deliver(const umad::Message& message) {
  if (output_.empty()) on_output_();
  // MADs are unreliable, so a program that has stopped reading simply loses them.
  if (output_.size() - written_ < preload::kMostMessageBytes) umad::append_frame(message, output_);
}

}  // namespace lemni::run
