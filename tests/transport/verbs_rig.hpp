// Directed tests of the transport, on two models or on two RTL adapters. What they expect comes
// from the standard.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <deque>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/link/packet.hpp"
#include "tb/bench/rdma/network.hpp"

namespace lemni::test {

using host::EventType;
using host::QpState;
using host::QpType;
using host::SendOpcode;
using host::Status;
using link::Operation;
using rdma::Bytes;

enum class Built : std::uint8_t { model, rtl };

inline std::unique_ptr<rdma::Network> make_network(Built built,
                                                   const rdma::RtlOptions& options = {}) {
  if (built == Built::model) return rdma::make_model_network(options.capacity);
  return rdma::make_rtl_network(options);
}

#define LEMNI_ON_MODEL_AND_RTL(Suite)                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Built::model, Built::rtl), \
                           [](const auto& test) { return test.index == 0 ? "Model" : "Rtl"; })

/// Side 0 usually requests, and side 1 responds. Each has a buffer of random bytes with every
/// right.
class VerbsRig : public testing::TestWithParam<Built> {
 protected:
  static constexpr std::uint32_t kBufferBytes = 1 << 14, kQkey = 0x11223344;
  /// Tests cross the wrap.
  static constexpr link::Psn kFirstPsn{0xfffffe};

  struct End {
    host::Driver& driver;
    host::Memory& memory;
    host::Pd pd = driver.allocate_pd();
    host::Cqn cq = driver.create_cq(64);
    std::uint64_t buffer = memory.allocate(kBufferBytes);
    host::Key key = driver.register_region({pd, host::kAllAccess, buffer, kBufferBytes});
    std::deque<Bytes> sent;

    [[nodiscard]] Bytes read(std::uint64_t offset = 0, std::size_t length = kBufferBytes) const {
      Bytes bytes(length);
      memory.read(buffer + offset, bytes);
      return bytes;
    }
    [[nodiscard]] host::Sge sge(std::uint64_t offset, std::uint32_t length) const {
      return {buffer + offset, length, key};
    }
  };
  using Pair = std::array<host::Qpn, 2>;

  explicit VerbsRig(const transport::Capacity& capacity = {})
      : VerbsRig(make_network(GetParam(), {capacity})) {}
  explicit VerbsRig(std::unique_ptr<rdma::Network> made) : network(std::move(made)) {
    Random random(1);
    for (End& end : ends) {
      Bytes bytes(kBufferBytes);
      for (std::uint8_t& byte : bytes) byte = random.next();
      end.memory.write(end.buffer, bytes);
    }
    network->tap = [this](int side, const Bytes& packet) { ends[side].sent.push_back(packet); };
  }

  /// From now on only deliver() brings packets.
  void cut_wire() {
    network->wire = [](int, const Bytes&) {};
  }
  void settle() { network->run(20'000); }

  host::Qpn create(int side, host::QpSpec spec = {}) {
    if (spec.type != QpType::xrc_receive) spec.pd = ends[side].pd;
    spec.send_cq = spec.receive_cq = ends[side].cq;
    return ends[side].driver.create_qp(spec);
  }
  static host::QpAttributes towards(int side, host::Qpn qp, host::QpAttributes attributes = {}) {
    attributes.path.dlid = rdma::lid_of(side);
    attributes.dest_qp = qp;
    attributes.qkey = kQkey;
    attributes.mtu = 256;
    attributes.send_psn = attributes.receive_psn = kFirstPsn;
    return attributes;
  }
  Pair join(Pair qps, const host::QpAttributes& attributes = {}) {
    for (const int side : {0, 1}) {
      ends[side].driver.connect_qp(qps[side], towards(1 - side, qps[1 - side], attributes));
    }
    return qps;
  }
  Pair connect(QpType type = QpType::rc, const host::QpAttributes& attributes = {}) {
    return join({create(0, {type}), create(1, {type})}, attributes);
  }

  /// From side 0's buffer. Unless the request has a key, an RDMA goes to the same offset of side
  /// 1's.
  void post(Pair qps, host::SendRequest request, std::uint32_t length, std::uint64_t offset = 0) {
    const host::Sge sge = a.sge(offset, length);
    if (request.sges.empty()) request.sges = {&sge, 1};
    if (request.remote_key == 0) {
      request.remote_address = b.buffer + offset;
      request.remote_key = b.key;
    }
    if (request.path.dlid.value == 0) request.path.dlid = rdma::lid_of(1);
    if (request.remote_qp == 0) request.remote_qp = qps[1];
    if (request.remote_qkey == 0) request.remote_qkey = kQkey;
    ASSERT_TRUE(a.driver.post_send(qps[0], request));
  }
  static void receive(End& end, host::Qpn qp, std::uint64_t id, std::uint32_t length = 1024,
                      std::uint64_t offset = 0) {
    const host::Sge sge = end.sge(offset, length);
    ASSERT_TRUE(end.driver.post_receive(qp, {id, {&sge, 1}}));
  }

  host::Completion await(End& end, int patience_us = 2000) {
    for (int us = 0; us < patience_us; ++us, network->run(1000)) {
      if (const auto completion = end.driver.poll(end.cq)) return *completion;
    }
    throw std::runtime_error("no completion came");
  }
  using Outcome = std::pair<std::uint64_t, Status>;
  /// What completes within a short while.
  std::vector<Outcome> outcomes(End& end) {
    settle();
    std::vector<Outcome> found;
    while (const auto done = end.driver.poll(end.cq)) found.emplace_back(done->id, done->status);
    return found;
  }
  std::vector<host::Event> events(End& end) {
    settle();
    std::vector<host::Event> found;
    while (const auto event = end.driver.poll_event()) found.push_back(*event);
    return found;
  }

  /// A packet as the other side would send it. `psn` counts from kFirstPsn.
  static link::Headers headers_to(int side, host::Qpn qp, Operation operation, int psn,
                                  link::Headers h = {}, link::Service service = link::Service::rc) {
    h.lrh = {.dlid = rdma::lid_of(side), .slid = rdma::lid_of(1 - side)};
    h.bth = {.opcode = make_opcode(service, operation),
             .p_key = 0xffff,
             .dest_qp = qp,
             .ack_req = true,
             .psn = kFirstPsn + psn};
    return h;
  }
  void deliver(int side, const link::Headers& headers, std::size_t payload = 0) {
    network->deliver(side, link::build(headers, Bytes(payload, 0x77)));
  }

  /// What `end` sends within a short while, as "Operation PSN" with any "syndrome MSN" or "DMALen".
  std::vector<std::string> said(End& end) {
    settle();
    std::vector<std::string> lines;
    for (const Bytes& bytes : std::exchange(end.sent, {})) {
      const link::Packet packet = link::parse(bytes);
      const link::Headers& h = packet.headers;
      std::ostringstream line;
      const std::string name = link::opcode_name(h.bth.opcode);
      line << name.substr(name.find(' ') + 1) << " " << h.bth.psn - kFirstPsn;
      if (packet.present.has(link::Header::reth)) line << " " << h.reth.dma_len;
      if (packet.present.has(link::Header::aeth)) {
        line << " " << std::hex << int{h.aeth.syndrome} << std::dec << " " << h.aeth.msn;
      }
      lines.push_back(line.str());
    }
    return lines;
  }

  std::unique_ptr<rdma::Network> network;
  std::array<End, 2> ends{
      {{network->driver(0), network->memory(0)}, {network->driver(1), network->memory(1)}}};
  End &a = ends[0], &b = ends[1];
};

}  // namespace lemni::test
