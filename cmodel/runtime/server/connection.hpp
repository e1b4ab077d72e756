// The server's end of one connection. It never waits for its program.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cmodel/os/descriptor.hpp"
#include "cmodel/runtime/service/allowance.hpp"
#include "cmodel/runtime/umad/agents.hpp"
#include "lemni/fabric/topology/topology.hpp"

namespace lemni::run {

class Connection : public umad::File {
 public:
  enum class Role : std::uint8_t { asking, answered, umad, issm, node_desc };

  /// It calls `on_output` when it comes to have something to write.
  Connection(os::Descriptor socket, std::function<void()> on_output)
      : socket_(std::move(socket)), on_output_(std::move(on_output)) {}

  /// Takes in what has arrived, and returns whether that was anything.
  bool read();
  void write();
  [[nodiscard]] int socket() const { return socket_.get(); }
  [[nodiscard]] bool has_output() const { return !output_.empty(); }
  [[nodiscard]] bool ended() const { return ended_; }
  void end();

  /// These take only what has arrived whole. A request that is too long throws InputError.
  std::optional<std::vector<std::string>> take_request();
  void take_messages(const std::function<void(const umad::Message&)>& handle);
  /// All that has arrived.
  std::string take_text();

  void reply(int error, std::string_view text);
  void deliver(const umad::Message& message) override;

  Role role = Role::asking;
  /// Of a device file.
  fabric::Endpoint port;
  std::string token;
  Allowance::Share share;

 private:
  os::Descriptor socket_;
  std::function<void()> on_output_;
  std::vector<std::uint8_t> input_;
  std::vector<std::uint8_t> output_;
  std::size_t written_ = 0;
  bool ended_ = false;
};

}  // namespace lemni::run
