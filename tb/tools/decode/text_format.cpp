#include <fmt/core.h>

#include "lemni/link/codec.hpp"
#include "tb/tools/decode/cursor.hpp"
#include "tb/tools/decode/formats.hpp"

namespace lemni::decode {
namespace {

using capture::Kind;
using link::Header;

// Keys, addresses and data read best in hexadecimal; counts and LIDs in decimal.
constexpr bool is_shown_in_hex(std::string_view name, unsigned bits) {
  return (bits >= 32 && name != "dma_len" && name != "serial") || name.ends_with("_qp") ||
         name == "p_key" || name == "opcode" || name == "syndrome" || name == "ether_type";
}

template <class H>
void put_header(Cursor& out, const H& header, bool with_reserved,
                std::string_view title = H::kName) {
  out << title;
  H::describe(header, [&]<class Field>(std::string_view name, unsigned bits, const Field& field) {
    if (!with_reserved && name.starts_with("reserved")) return;
    out << " " << name << "=";
    if constexpr (std::is_same_v<Field, link::Gid> || std::is_same_v<Field, roce::Mac>) {
      out << field;
    } else if (is_dotted<H>(bits)) {
      out << Dotted{static_cast<std::uint32_t>(link::to_number(field))};
    } else if (is_shown_in_hex(name, bits)) {
      out << Hex{link::to_number(field), bits};
    } else {
      out << link::to_number(field);
    }
  });
}

[[gnu::noinline]] char* put_frame_line(char* start, const capture::Unwrapped& unwrapped) {
  const roce::Frame& frame = unwrapped.frame;
  Cursor out(start);
  for (const capture::Wrapper& wrapper : unwrapped.wrappers) {
    out << "  [" << wrapper.name;
    if (wrapper.id != 0) out << " " << wrapper.id;
    out << "]";
  }
  if (!frame.is_roce()) {
    put_header(out << "  " << frame.ethernet.source << "  ", frame.pause, false);
    return out.end();
  }
  out << (frame.is_roce_v2() ? "  RoCEv2" : "  RoCE v1");
  if (frame.vlan) out << "  VLAN " << frame.vlan->id << "  priority " << frame.vlan->pcp;
  if (frame.carries == roce::Carries::ipv4) {
    out << "  " << Dotted{frame.ipv4.source} << " > " << Dotted{frame.ipv4.destination};
  } else if (frame.carries == roce::Carries::ipv6) {
    out << "  " << frame.grh.sgid << " > " << frame.grh.dgid;
  }
  if (frame.is_roce_v2() && frame.ecn() == roce::Ecn::congested) out << "  CE";
  return out.end();
}

void put_packet(Cursor& out, const Dissection& dissection) {
  const link::Packet& packet = dissection.packet;
  const link::Headers& h = packet.headers;
  if (packet.present.has(Header::lrh)) {
    out << "  LID " << h.lrh.slid.value << " > " << h.lrh.dlid.value << "  VL " << h.lrh.vl.value;
  } else if (dissection.frame != nullptr) {
    out = Cursor(put_frame_line(out.end(), *dissection.unwrapped));
  }
  if (packet.present.has(Header::grh)) out << "  " << h.grh.sgid << " > " << h.grh.dgid;
  if (h.lrh.lnh == link::Lnh::raw_ipv6) out << "  raw IPv6";
  if (h.lrh.lnh == link::Lnh::raw_ether_type) out << "  raw";
  if (packet.present.has(Header::bth)) {
    out << "  " << dissection.operation() << "  QP " << Hex{h.bth.dest_qp, 24} << "  PSN "
        << h.bth.psn.value;
  }
  link::Headers::for_each(h, [&](Header id, const auto& header) {
    if (id == Header::lrh || id == Header::grh || id == Header::bth) return;
    if (packet.present.has(id)) put_header(out << "  ", header, false);
  });
  if (const auto reduction = dissection.reduction()) put_header(out << "  ", *reduction, false);
}

void put_verdict(Cursor& out, std::string_view crc, Verdict verdict) {
  if (verdict == Verdict::ok) {
    out << crc << "ok";
  } else if (verdict != Verdict::absent) {
    out << crc << to_string(verdict);
  }
}

}  // namespace

const std::string& cached_opcode_name(std::uint8_t opcode) {
  static const auto kNames = [] {
    std::array<std::string, 256> names;
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = link::opcode_name(i);
    return names;
  }();
  return kNames[opcode];
}

[[gnu::flatten]] char* write_line(char* start, const Dissection& dissection, std::uint64_t number,
                                  std::uint64_t start_ns) {
  const capture::Record& record = dissection.record;
  Cursor out(start);
  out << Padded{number, 6};
  if (record.time_ns >= start_ns) {
    out << " " << Seconds{record.time_ns - start_ns, 4};
  } else {
    out << "   -" << Seconds{start_ns - record.time_ns};
  }
  out << "  dir " << record.direction;
  if (dissection.kind == Kind::other) {
    return (out << (dissection.frame != nullptr ? "  not RoCE\n" : "  not InfiniBand\n")).end();
  }

  out << Padded{record.wire_length, 6} << " B";
  put_verdict(out, "  ICRC ", dissection.icrc);
  put_verdict(out, "  VCRC ", dissection.vcrc);
  put_verdict(out, "  LPCRC ", dissection.lpcrc);
  put_packet(out, dissection);
  if (dissection.flow_control) put_header(out << "  ", *dissection.flow_control, false);
  if (!record.is_whole()) out << "  [only " << record.bytes.size() << " B captured]";
  if (dissection.malformed) out << "  [malformed: " << dissection.malformed << "]";
  return (out << "\n").end();
}

char* write_fields(char* start, const Dissection& dissection) {
  Cursor out(start);
  if (dissection.kind == Kind::other) return start;
  dissection.for_each_frame_header([&](std::string_view name, const auto& header) {
    put_header(out << "        ", header, true, name);
    out << "\n";
  });
  link::Headers::for_each(dissection.packet.headers, [&](Header id, const auto& header) {
    if (!dissection.packet.present.has(id)) return;
    put_header(out << "        ", header, true);
    out << "\n";
  });
  return out.end();
}

std::string totals_text(const Totals& totals) {
  std::string text = fmt::format("{} {}packets: ICRC {} ok, {} bad", totals.packets,
                                 totals.roce != 0 ? "RoCE " : "", totals.icrc_ok, totals.icrc_bad);
  if (totals.roce == 0)
    text += fmt::format("; VCRC {} ok, {} bad", totals.vcrc_ok, totals.vcrc_bad);
  text += "\n";
  if (totals.pauses != 0) {
    text += fmt::format("{} pause frames\n", totals.pauses);
  } else if (totals.flow_control != 0) {
    text += fmt::format("{} flow-control packets: LPCRC {} ok, {} bad\n", totals.flow_control,
                        totals.lpcrc_ok, totals.lpcrc_bad);
  }
  if (totals.malformed != 0) text += fmt::format("{} malformed\n", totals.malformed);
  if (totals.not_checked != 0) {
    text += fmt::format("{} not checked: cut by the snap length or on the way to the tap\n",
                        totals.not_checked);
  }
  if (totals.other != 0) text += fmt::format("{} not InfiniBand or RoCE\n", totals.other);
  return text;
}

}  // namespace lemni::decode
