// The transport against what nobody here wrote: real adapters' packets, and tshark.
#include <fmt/core.h>

#include <map>

#include "cmodel/runtime/capture/capture_writer.hpp"
#include "tests/check/traces.hpp"
#include "tests/link/sample_packets.hpp"
#include "tests/support/environment.hpp"
#include "tests/transport/verbs_rig.hpp"

namespace lemni::test {
namespace {

/// The BTH, what follows it and the ICRC of each frame of a capture of RoCE, behind an LRH.
std::vector<Bytes> read_roce(const std::string& name) {
  std::vector<Bytes> packets;
  for (const Bytes& frame : real_packets(name)) {
    const std::size_t bth = frame.at(12) == 0x89 ? 54 : 42, words = (8 + frame.size() - bth) / 4;
    Bytes packet{0, 2, 0, 2, std::uint8_t(words >> 8), std::uint8_t(words), 0, 1};
    packet.insert(packet.end(), frame.data() + bth, frame.data() + frame.size());
    packet.resize(packet.size() + 2);
    packets.push_back(packet);
  }
  return packets;
}

class Captures : public VerbsRig {
 protected:
  Captures() { cut_wire(); }

  /// Side 1 becomes the queue pair that `request` is for. The real ones gave no credits, as one
  /// with a shared queue does.
  void become_receiver_of(const link::Headers& request, host::Qpn requester, std::uint32_t mtu) {
    b.driver.set_lid(request.lrh.dlid);
    const host::Qpn qp = create(1, {.srq = srq, .number = request.bth.dest_qp});
    b.driver.connect_qp(qp, {.path = {request.lrh.slid},
                             .mtu = mtu,
                             .dest_qp = requester,
                             .receive_psn = request.bth.psn});
    const host::Sge sge = b.sge(0, 4096);
    while (b.driver.post_shared(srq, {0, {&sge, 1}})) continue;
    settle();
  }
  Bytes answer_to(const Bytes& request) {
    b.sent.clear();
    network->deliver(1, request);
    settle();
    return b.sent.empty() ? Bytes{} : b.sent.back();
  }
  host::Srqn srq = b.driver.create_srq({b.pd, 64});
};

TEST_P(Captures, EachRealSendGetsTheVeryAckThatWasCaptured) {
  REQUIRE_OUTSIDE_DATA();
  const Trace trace = read_trace(outside_data("captures/infiniband-erf.pcap"));
  std::map<host::Qpn, std::vector<std::pair<Bytes, Bytes>>> exchanges;
  for (const Sighted& request : trace) {
    for (const Sighted& ack : trace) {
      const link::Bth asked = link::parse(request.bytes).headers.bth,
                      told = link::parse(ack.bytes).headers.bth;
      if (asked.opcode == 0x04 && told.opcode == 0x11 && asked.psn == told.psn) {
        exchanges[asked.dest_qp].emplace_back(request.bytes, ack.bytes);
      }
    }
  }
  int compared = 0;
  for (const auto& [qp, pairs] : exchanges) {
    become_receiver_of(link::parse(pairs[0].first).headers,
                       link::parse(pairs[0].second).headers.bth.dest_qp, 2048);
    for (const auto& [request, ack] : pairs) {
      EXPECT_EQ(answer_to(request), ack) << "both CRCs too";
      EXPECT_THAT(link::parse(request).payload,
                  testing::ElementsAreArray(b.read(0, await(b).bytes)));
      ++compared;
    }
    b.driver.destroy_qp(qp);
  }
  EXPECT_EQ(compared, 9);
}

TEST_P(Captures, ARealRoceStreamIsReceivedWholeAndEachAckReqAnswered) {
  REQUIRE_OUTSIDE_DATA();
  std::vector<Bytes> packets = read_roce("captures/rocev2-rc-send.pcap");
  packets.erase(packets.begin());  // an ACK for the direction that was not captured
  become_receiver_of(link::parse(packets[0]).headers, 0x45, 1024);
  std::uint32_t messages = 0;
  Bytes message;
  for (const Bytes& bytes : packets) {
    const link::Packet request = link::parse(bytes);
    const Bytes answer = answer_to(bytes);
    message.insert(message.end(), request.payload.begin(), request.payload.end());
    if (request.present.has(link::Header::imm_dt)) {
      ++messages;
      const host::Completion done = await(b);
      EXPECT_EQ(done.immediate, request.headers.imm_dt.data);
      EXPECT_EQ(b.read(0, done.bytes), std::exchange(message, {}));
    }
    if (!request.headers.bth.ack_req) continue;
    EXPECT_EQ(link::parse(answer).headers.bth.psn, request.headers.bth.psn);
    EXPECT_EQ(link::parse(answer).headers.aeth, (link::Aeth{0x1f, messages}));
  }
  EXPECT_EQ(messages, 34);
}

// The capture has a connection's first WRITE, and the ACK of its fifth.
TEST_P(Captures, ARealRoceWriteAndFourLikeItGetTheCapturedPsnAndMsn) {
  REQUIRE_OUTSIDE_DATA();
  const std::vector<Bytes> packets = read_roce("captures/roce-mellanox.pcap");
  link::Packet write = link::parse(packets.at(1));
  const link::Headers ack = link::parse(packets.at(2)).headers;
  link::Reth& reth = write.headers.reth;
  reth.r_key =
      b.driver.register_region({b.pd, host::kAllAccess, reth.va, reth.dma_len, {&b.buffer, 1}});
  become_receiver_of(write.headers, ack.bth.dest_qp, 1024);
  Bytes answer;
  for (int i = 0; i < 5; ++i, write.headers.bth.psn = write.headers.bth.psn + 1) {
    answer = answer_to(link::build(write.headers, write.payload));
  }
  EXPECT_EQ(link::parse(answer).headers.bth, ack.bth);
  EXPECT_EQ(link::parse(answer).headers.aeth.msn, ack.aeth.msn);
  EXPECT_THAT(write.payload, testing::ElementsAreArray(b.read(0, 5)));
}

class Tshark : public VerbsRig {
 protected:
  /// One line a packet, of the fields that tshark finds in it.
  std::vector<std::string> dissect(End& end) {
    const os::ScratchFolder folder;
    capture::CaptureWriter writer(folder / "sent.pcap");
    for (const Bytes& packet : end.sent) writer.write_packet(packet, 0, 0);
    writer.flush();
    std::vector<std::string> command{"tshark",
                                     "-nr",
                                     folder / "sent.pcap",
                                     "-Tfields",
                                     "-Eoccurrence=f",
                                     "--disable-protocol=rpcordma",
                                     "--disable-protocol=infiniband.eoib"};
    for (const std::string field :
         {"bth.opcode", "bth.destqp", "bth.psn", "bth.padcnt", "deth.q_key", "deth.srcqp",
          "reth.va", "reth.r_key", "reth.dmalen", "atomiceth.swapdt", "atomiceth.cmpdt", "aeth.msn",
          "atomicacketh.origremdt", "immdt", "ieth"}) {
      command.push_back("-einfiniband." + field);
    }
    std::vector<std::string> lines;
    std::istringstream output(os::run(command).output);
    for (std::string line; std::getline(output, line);) {
      if (line.find('\t') == std::string::npos) continue;
      std::istringstream cells(line);
      std::string numbers;
      constexpr int kFirstBareHex = 13;
      std::string cell;
      for (int column = 0; std::getline(cells, cell, '\t'); ++column) {
        if (cell.empty()) continue;
        numbers += fmt::format("{} ", std::stoull(cell, nullptr, column < kFirstBareHex ? 0 : 16));
      }
      lines.push_back(numbers);
    }
    return lines;
  }
};

TEST_P(Tshark, ReadsEveryOpcodeWithTheFieldsThatWerePosted) {
  using enum SendOpcode;
  // Opcodes as the standard numbers them: Only, then First, Middle and Last.
  const std::pair<SendOpcode, std::array<int, 4>> works[] = {{send, {4, 0, 1, 2}},
                                                             {send_immediate, {5, 0, 1, 3}},
                                                             {write, {10, 6, 7, 8}},
                                                             {write_immediate, {11, 6, 7, 9}},
                                                             {send_invalidate, {23, 0, 1, 22}},
                                                             {read, {16, 13, 14, 15}},
                                                             {compare_swap, {19}},
                                                             {fetch_add, {20}}};
  std::vector<std::string> requests, responses;
  for (const auto& [type, base, count] :
       {std::tuple(QpType::rc, 0, 8), {QpType::uc, 32, 4}, {QpType::ud, 96, 2}}) {
    const Pair qps = connect(type);
    const int service = base;
    int psn = 0, msn = 0;
    for (const auto& [opcode, numbers] : std::span(works).first(count)) {
      const bool atomic = opcode == compare_swap || opcode == fetch_add;
      for (const std::uint32_t length : {atomic ? 8 : 5, 601}) {
        if (length == 601 && (atomic || type == QpType::ud)) continue;
        const host::Key doomed = b.driver.register_region({.pd = b.pd, .invalidatable = true});
        b.memory.write(b.buffer, Bytes{42, 0, 0, 0, 0, 0, 0, 0});
        receive(b, qps[1], 0);
        post(qps, {.opcode = opcode, .immediate = doomed, .compare = 42, .swap_add = 1234}, length);
        ASSERT_THAT(outcomes(a), testing::ElementsAre(Outcome{0, Status::success}));
        ++msn;
        const int packets = length == 601 ? 3 : 1;
        const std::string target = fmt::format("{} {} ", b.buffer, b.key);
        const std::string immediate = fmt::format("{} ", doomed);
        for (int part = 0; part < packets; ++part, ++psn) {
          const bool last = part + 1 == packets;
          const auto bth = [&](int number, int side, bool padded) {
            return fmt::format("{} {} {} {} ", service + number, qps[side], (kFirstPsn + psn).value,
                               padded ? -length % 4 : 0);
          };
          const int number = numbers[packets == 1 ? 0 : 1 + part];
          if (opcode == read) {
            if (part == 0)
              requests.push_back(bth(12, 1, false) + target + fmt::format("{} ", length));
            responses.push_back(bth(number, 0, last) +
                                (number == 14 ? "" : fmt::format("{} ", msn)));
            continue;
          }
          std::string& request = requests.emplace_back(bth(number, 1, last));
          if (type == QpType::ud) request += fmt::format("{} {} ", kQkey, qps[0]);
          if (opcode <= write_immediate && part == 0)
            request += target + fmt::format("{} ", length);
          if (atomic) request += target + "1234 42 ";
          if (last && !atomic && opcode != send && opcode != write) request += immediate;
          if (last && type == QpType::rc) {
            responses.push_back(bth(atomic ? 18 : 17, 0, false) +
                                fmt::format("{} {}", msn, atomic ? "42 " : ""));
          }
        }
      }
    }
  }
  EXPECT_EQ(dissect(a), requests);
  EXPECT_THAT(dissect(b), testing::IsSupersetOf(responses));
}

LEMNI_ON_MODEL_AND_RTL(Captures);
LEMNI_ON_MODEL_AND_RTL(Tshark);

}  // namespace
}  // namespace lemni::test
