#include <gtest/gtest.h>

#include <algorithm>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/rdmacm/identifier.hpp"
#include "lemni/link/packet.hpp"
#include "support/environment.hpp"

namespace lemni::rdmacm {
namespace {

TEST(CmMessages, ARealHandshakeNamesTheQueuePairsAndPsnsOfTheDataThatFollows) {
  REQUIRE_OUTSIDE_DATA();
  capture::CaptureReader reader(test::outside_data("captures/infiniband-erf.pcap"));
  std::optional<Terms> replied;
  int followed = 0;
  while (const auto record = reader.next()) {
    const link::Packet packet = link::parse(record->bytes);
    const link::Headers& headers = packet.headers;
    mgmt::Mad mad{};
    if (headers.bth.dest_qp == 1) std::ranges::copy(packet.payload, mad.begin());
    const auto kind = static_cast<cm::Message>(
        mgmt::mad::mgmt_class.of(mad) == cm::kClass ? mgmt::mad::attribute.of(mad) : 0);
    if (kind == cm::Message::req) {
      const Connection asked = read_request(mad);
      EXPECT_EQ(asked.path.dlid, headers.lrh.slid.value);
      EXPECT_EQ(asked.path.slid, headers.lrh.dlid.value);
      EXPECT_EQ(asked.transport, Transport::rc);
    } else if (kind == cm::Message::rep) {
      replied = read_terms(cm::rep_terms, mad);
    } else if (replied && headers.bth.dest_qp == replied->qp) {
      EXPECT_EQ(headers.bth.psn.value, replied->psn);
      replied.reset();
      ++followed;
    }
  }
  EXPECT_EQ(followed, 3);
}

TEST(CmMessages, AMulticastAddressBecomesAGroupOfItsPartition) {
  EXPECT_EQ(group_of(Address::ipv4(0xe0000002), RDMA_PS_IPOIB, 0x0001),
            (link::Gid{0xff, 0x12, 0x40, 0x1b, 0x80, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2}));
}

}  // namespace
}  // namespace lemni::rdmacm
