// Numbers, a reference, and traffic for the tests of in-network reduction.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <map>

#include "lemni/host/reduction_client.hpp"
#include "lemni/switch/combine.hpp"
#include "tb/bench/switch/rtl_reducer.hpp"
#include "tests/link/sample_packets.hpp"

namespace lemni::switching {

using link::Element;
using test::Bytes;
using Operation = link::ReductionOperation;

inline constexpr link::ReductionTree kUpward{
    .root = {7}, .slid = {20}, .dlid = {7}, .q_key = 0x1234, .sgid = {0xfe, 0x80}, .dgid = {0xfe}};
inline constexpr link::ReductionTree kAtRoot{
    .root = {7}, .slid = {7}, .dlid = {0xc001}, .q_key = 0x1234, .dgid = {0xff, 0x12}};

/// Half are zeros, subnormals, infinities, NaNs or the ends of a range, as floats or as integers.
inline std::uint32_t awkward_word(Random& random) {
  constexpr std::uint32_t kEdges[] = {0,          1,          0x007fffff, 0x00800000, 0x3f800000,
                                      0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fffffff};
  const auto bits = static_cast<std::uint32_t>(random.next());
  if (random.chance(0.5)) return (bits & 0x80000000) | kEdges[random.below(std::size(kEdges))];
  return random.chance(0.7) ? (bits & 0x83ffffff) | 0x3c000000 : bits;
}

inline Bytes awkward_data(Random& random, std::size_t bytes) {
  Bytes data(bytes);
  for (std::size_t at = 0; at < bytes; at += 4) {
    const std::uint32_t word = awkward_word(random);
    std::memcpy(&data[at], &word, 4);
  }
  return data;
}

/// Shares no code with the model. Floats go through double, which is exact for one sum.
inline std::uint64_t reference_element(Operation operation, Element element, std::uint64_t a,
                                       std::uint64_t b) {
  if (element != Element::fp32) {
    const std::uint64_t sign = element == Element::int32   ? 1ULL << 31
                               : element == Element::int64 ? 1ULL << 63
                                                           : 0;
    if (operation == Operation::sum) return a + b;
    return ((a ^ sign) < (b ^ sign)) == (operation == Operation::min) ? a : b;
  }
  const double x = std::bit_cast<float>(static_cast<std::uint32_t>(a));
  const double y = std::bit_cast<float>(static_cast<std::uint32_t>(b));
  if (std::isnan(x) || std::isnan(y)) return 0x7fc00000;
  if (operation == Operation::sum)
    return std::isnan(x + y) ? 0x7fc00000 : std::bit_cast<std::uint32_t>(static_cast<float>(x + y));
  if (x == y) return operation == Operation::min ? a | b : a & b;
  return (x < y) == (operation == Operation::min) ? a : b;
}

/// Of the ports from `first`, `count` of them, which is a power of two.
inline std::optional<Bytes> reference(Operation operation, Element element,
                                      const std::map<int, Bytes>& ports, int first = 0,
                                      int count = 64) {
  if (count == 1) return ports.contains(first) ? std::optional(ports.at(first)) : std::nullopt;
  auto low = reference(operation, element, ports, first, count / 2);
  const auto high = reference(operation, element, ports, first + count / 2, count / 2);
  if (!low || !high) return low ? low : high;
  const std::size_t size = element_bytes(element);
  for (std::size_t at = 0; at < low->size(); at += size) {
    std::uint64_t a = 0, b = 0;
    std::memcpy(&a, &(*low)[at], size);
    std::memcpy(&b, &(*high)[at], size);
    a = reference_element(operation, element, a, b);
    std::memcpy(&(*low)[at], &a, size);
  }
  return low;
}

/// A host on each child port. They run every operation on every element, each at its own pace.
class Hosts {
 public:
  Hosts(std::uint64_t children, int mtu, int window, std::size_t most_bytes, std::uint64_t seed) {
    constexpr std::uint32_t kSoonWraps = 0xfffffff0;
    Random random(seed);
    for (int port = 0; port < 64; ++port) {
      if ((children & bit(port)) != 0)
        hosts_.emplace(port, Host{{kUpward, mtu, {window, 300}, kSoonWraps}});
    }
    for (int kind = 0; kind < 20; ++kind) {
      Job& job = jobs_.emplace_back(Job{Operation(kind % 4), Element(kind % 5)});
      const std::size_t size = element_bytes(job.element);
      const std::size_t elements = kind % 4 == 0 ? 0 : 1 + random.below(most_bytes / size);
      for (const auto& [port, host] : hosts_)
        job.data[port] = awkward_data(random, elements * size);
      job.right = reference(job.operation, job.element, job.data).value();
    }
  }

  std::optional<Bytes> next_packet(int port, std::uint64_t now) {
    if (!hosts_.contains(port)) return {};
    Host& host = hosts_.at(port);
    if (host.client.status() == host::ReductionClient::Status::done && host.begun < jobs_.size()) {
      Job& job = jobs_[host.begun++];
      host.client.start(job.operation, job.element, job.data[port]);
    }
    return host.client.next_packet(now);
  }
  void receive(int port, const Bytes& packet, std::uint64_t now) {
    if (hosts_.contains(port)) hosts_.at(port).client.receive(packet, now);
  }
  [[nodiscard]] bool done() const {
    return std::ranges::all_of(hosts_, [this](const auto& each) {
      return each.second.begun == jobs_.size() &&
             each.second.client.status() == host::ReductionClient::Status::done;
    });
  }
  void expect_right_results() const {
    EXPECT_TRUE(done());
    for (const Job& job : jobs_) {
      for (const auto& [port, data] : job.data)
        EXPECT_EQ(data, job.right) << "job " << &job - jobs_.data() << ", port " << port;
    }
  }

 private:
  struct Host {
    host::ReductionClient client;
    std::size_t begun = 0;
  };
  struct Job {
    Operation operation;
    Element element;
    std::map<int, Bytes> data = {};
    Bytes right = {};
  };

  std::map<int, Host> hosts_;
  std::vector<Job> jobs_;
};

/// Loses, repeats and reorders. Some copies come so late that their slot has moved on.
class BadWire {
 public:
  explicit BadWire(std::uint64_t seed) : random_(seed) {}

  void send(int port, const Bytes& packet, std::uint64_t now) {
    if (!random_.chance(0.08)) under_way_.emplace(now + random_.below(40), std::pair(port, packet));
    if (random_.chance(0.15))
      under_way_.emplace(now + random_.below(3000), std::pair(port, packet));
  }
  std::optional<std::pair<int, Bytes>> arrival(std::uint64_t now) {
    if (under_way_.empty() || under_way_.begin()->first > now) return {};
    return under_way_.extract(under_way_.begin()).mapped();
  }

 private:
  Random random_;
  std::multimap<std::uint64_t, std::pair<int, Bytes>> under_way_;
};

}  // namespace lemni::switching
