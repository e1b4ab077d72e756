#include "cmodel/runtime/umad/frame.hpp"

#include <endian.h>
#include <rdma/ib_user_mad.h>

#include <algorithm>
#include <cstring>

#include "cmodel/runtime/preload/protocol.hpp"
#include "lemni/common/error.hpp"

namespace lemni::umad {

void append_frame(const Message& message, std::vector<std::uint8_t>& stream) {
  const mgmt::MadAddress& address = message.address;
  ib_user_mad_hdr header{.id = message.agent,
                         .status = static_cast<__u32>(message.error),
                         .length = static_cast<__u32>(sizeof header + message.bytes.size()),
                         .qpn = htobe32(address.qp),
                         .lid = htobe16(address.lid.value),
                         .sl = address.sl,
                         .path_bits = address.path_bits,
                         .pkey_index = address.pkey_index};
  if (address.global) {
    header.grh_present = 1;
    header.gid_index = address.global->gid_index;
    header.hop_limit = address.global->hop_limit;
    header.traffic_class = address.global->traffic_class;
    header.flow_label = htobe32(address.global->flow_label);
    std::ranges::copy(address.global->gid, header.gid);
  }
  const auto* first = reinterpret_cast<const std::uint8_t*>(&header);
  stream.insert(stream.end(), first, first + sizeof header);
  stream.insert(stream.end(), message.bytes.begin(), message.bytes.end());
}

std::optional<Message> take_frame(std::span<const std::uint8_t>& stream, int port) {
  ib_user_mad_hdr header;
  if (stream.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, stream.data(), sizeof header);
  if (header.length < sizeof header + mgmt::mad::kHeaderBytes ||
      header.length > preload::kMostMessageBytes) {
    throw InputError("a umad file takes messages only through umad_send()");
  }
  if (stream.size() < header.length) return std::nullopt;

  // As in Linux, QP1 sends its own Q_Key whatever the program gives.
  Message message{.agent = header.id,
                  .address = {.port = port,
                              .lid = {be16toh(header.lid)},
                              .qp = be32toh(header.qpn) & 0xffffff,
                              .sl = static_cast<std::uint8_t>(header.sl & 15),
                              .path_bits = header.path_bits,
                              .pkey_index = header.pkey_index},
                  .bytes = stream.first(header.length).subspan(sizeof header),
                  .timeout_ms = header.timeout_ms,
                  .retries = header.retries};
  if (header.grh_present != 0) {
    message.address.global = {.gid_index = header.gid_index,
                              .traffic_class = header.traffic_class,
                              .hop_limit = header.hop_limit,
                              .flow_label = be32toh(header.flow_label) & 0xfffff};
    std::ranges::copy(header.gid, message.address.global->gid.begin());
  }
  stream = stream.subspan(header.length);
  return message;
}

}  // namespace lemni::umad
