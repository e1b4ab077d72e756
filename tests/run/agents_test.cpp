// The kernel's share of umad, between two ports on a wire that may lose MADs.
#include "cmodel/runtime/umad/agents.hpp"

#include <gmock/gmock.h>

#include <deque>

#include "lemni/common/random.hpp"

namespace lemni::umad {
namespace {

namespace mad = mgmt::mad;
using Bytes = std::vector<std::uint8_t>;

constexpr std::size_t kSaHeaders = 56;
constexpr std::uint64_t kMillisecond = 1'000'000;

struct Inbox : File {
  struct Entry {
    unsigned agent;
    int error;
    Bytes bytes;
  };
  void deliver(const Message& message) override {
    entries.push_back({message.agent, message.error, {message.bytes.begin(), message.bytes.end()}});
  }
  std::vector<Entry> entries;
};

Bytes request(std::uint32_t tid) {
  Bytes bytes{1, mad::kAdministrationClass, 2, mad::kGet};
  bytes.resize(mgmt::kMadBytes);
  mad::tid.put(bytes, tid);
  return bytes;
}

Bytes response_to(Bytes bytes) {
  mad::method.put(bytes, mad::kGetResponse);
  return bytes;
}

class UmadAgents : public testing::Test {
 protected:
  static constexpr Registration kClient{1, mad::kAdministrationClass, 2, 0, true};
  static constexpr Registration kServer{1, mad::kAdministrationClass, 2, 0, true, 1 << mad::kGet};

  UmadAgents() {
    client.add(client_file, kClient);
    server.add(server_file, kServer);
  }

  Agents::Transmit towards(Agents& far_end) {
    return [this, &far_end](const mgmt::Mad& mad, const mgmt::MadAddress&) {
      ++sent;
      if (!random.chance(loss)) wire.emplace_back(&far_end, mad);
      return true;
    };
  }
  void carry() {
    for (; !wire.empty(); wire.pop_front())
      wire.front().first->receive(wire.front().second, {}, now);
  }
  /// Lets time pass until `agents` waits for nothing.
  void settle(Agents& agents) {
    for (carry(); const auto deadline = agents.next_deadline_ns(); carry()) {
      agents.expire(now = *deadline);
    }
  }

  Random random{1};
  double loss = 0;
  int sent = 0;
  std::uint64_t now = 0;
  std::deque<std::pair<Agents*, mgmt::Mad>> wire;
  Agents client{towards(server)};
  Agents server{towards(client)};
  Inbox client_file;
  Inbox server_file;
};

TEST_F(UmadAgents, TwoThatUseOneTransactionIdEachGetTheirOwnResponseOnce) {
  Inbox other;
  client.add(other, kClient);
  client.send(client_file, {.bytes = request(7), .timeout_ms = 1}, now);
  client.send(other, {.bytes = request(7), .timeout_ms = 1}, now);
  carry();
  ASSERT_EQ(server_file.entries.size(), 2);
  const Bytes response = response_to(server_file.entries[1].bytes);
  for (int copy = 0; copy < 2; ++copy) server.send(server_file, {.bytes = response}, now);
  carry();
  EXPECT_EQ(client_file.entries.size(), 0);
  ASSERT_EQ(other.entries.size(), 1);
  EXPECT_EQ(other.entries[0].bytes, response);
}

TEST_F(UmadAgents, AnUnansweredRequestIsRepeatedAndThenComesBack) {
  client.send(client_file, {.bytes = request(7), .timeout_ms = 200, .retries = 3}, now);
  settle(client);
  EXPECT_EQ(sent, 4);
  EXPECT_EQ(now, 800 * kMillisecond);
  ASSERT_EQ(client_file.entries.size(), 1);
  EXPECT_EQ(client_file.entries[0].error, ETIMEDOUT);
  EXPECT_EQ(mad::tid.of(client_file.entries[0].bytes) & 0xffffffff, 7);
}

TEST_F(UmadAgents, AMethodHasOneOwnerUntilItsFileIsClosed) {
  Inbox other;
  EXPECT_EQ(server.add(other, kServer), -EINVAL);
  server.close(server_file);
  EXPECT_EQ(server.add(other, kServer), 0);
}

TEST_F(UmadAgents, WhatCannotBeSentComesBackAtOnce) {
  Bytes too_long = request(1);
  too_long.resize(300);
  client.send(client_file, {.bytes = too_long}, now);
  client.send(client_file, {.agent = 9, .bytes = request(2)}, now);
  EXPECT_THAT(client_file.entries,
              testing::AllOf(testing::SizeIs(2),
                             testing::Each(testing::Field(&Inbox::Entry::error, EINVAL))));
  EXPECT_EQ(sent, 0);
}

TEST_F(UmadAgents, RmppDeliversEveryLengthOnceDespiteLosses) {
  std::uint32_t tid = 0;
  for (const double chance : {0.0, 0.2}) {
    for (const std::size_t length : {0, 1, 199, 200, 201, 400, 6599, 6600, 6601, 30'000}) {
      loss = 0;
      client.send(client_file, {.bytes = request(++tid), .timeout_ms = ~0U}, now);
      carry();
      Bytes table = response_to(server_file.entries.back().bytes);
      table.resize(kSaHeaders + length);
      for (std::size_t at = kSaHeaders; at < table.size(); ++at) table[at] = random.next();
      rmpp::active.put(table, 1);

      loss = chance;
      server.send(server_file, {.bytes = table, .timeout_ms = 0, .retries = 20}, now);
      settle(server);
      ASSERT_EQ(client_file.entries.size(), tid) << length;
      const Bytes& got = client_file.entries.back().bytes;
      EXPECT_TRUE(
          std::equal(got.begin() + kSaHeaders, got.end(), table.begin() + kSaHeaders, table.end()))
          << length;
    }
  }
}

}  // namespace
}  // namespace lemni::umad
