// The names and IP addresses of a subnet's adapters.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <optional>
#include <string>

#include "cmodel/runtime/subnet/subnet.hpp"

namespace lemni::rdmacm {

/// IPv4 or IPv6, as the kernel's interface holds either.
struct Address {
  sockaddr_in6 raw{};

  static Address ipv4(std::uint32_t address);
  [[nodiscard]] bool is_ip() const {
    return raw.sin6_family == AF_INET || raw.sin6_family == AF_INET6;
  }
  /// Also of an IPv6 address that maps one.
  [[nodiscard]] std::optional<std::uint32_t> ipv4() const;
  [[nodiscard]] bool is_wildcard() const;
  /// The wildcard, or localhost.
  [[nodiscard]] bool names_no_node() const;
  [[nodiscard]] bool is_multicast() const;
  [[nodiscard]] std::uint16_t port() const { return ntohs(raw.sin6_port); }
  void set_port(std::uint16_t port) { raw.sin6_port = htons(port); }
};

/// What cannot be found throws std::system_error or InputError.
class Hosts {
 public:
  explicit Hosts(run::Subnet& subnet);

  [[nodiscard]] std::optional<int> at(const Address& address) const;
  [[nodiscard]] int named(const std::string& name) const;
  /// The port that verbs use: the node's first with a cable.
  [[nodiscard]] fabric::Endpoint adapter(std::uint32_t node) const;
  [[nodiscard]] const mgmt::EndPort& end_port(int node) const;

 private:
  run::Subnet& subnet_;
  std::vector<int> ports_;  ///< 0 for a node that is no adapter.
};

}  // namespace lemni::rdmacm
