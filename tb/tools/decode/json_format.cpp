#include <nlohmann/json.hpp>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "tb/tools/decode/cursor.hpp"
#include "tb/tools/decode/formats.hpp"

namespace lemni::decode {
namespace {

using capture::Kind;

// Every string in a record is Lemni's own, so none needs escaping.
template <class Value>
void put_string(Cursor& out, std::string_view key, const Value& value) {
  out << ",\"" << key << "\":\"" << value << "\"";
}

void put_number(Cursor& out, std::string_view key, std::uint64_t value) {
  out << ",\"" << key << "\":" << value;
}

// A 64-bit field is a string, since many readers of JSON round numbers to 53 bits.
template <class H>
void put_header(Cursor& out, const H& header, std::string_view key = H::kName) {
  out << ",\"" << key << "\":";
  char* const first_comma = out.end();
  H::describe(header, [&]<class Field>(std::string_view name, unsigned bits, const Field& field) {
    if constexpr (std::is_same_v<Field, link::Gid> || std::is_same_v<Field, roce::Mac>) {
      put_string(out, name, field);
    } else if constexpr (sizeof(Field) == 8) {
      put_string(out, name, Hex{field, bits});
    } else if (is_dotted<H>(bits)) {
      put_string(out, name, Dotted{static_cast<std::uint32_t>(link::to_number(field))});
    } else {
      put_number(out, name, link::to_number(field));
    }
  });
  *first_comma = '{';
  out << "}";
}

bool is_checked(Verdict verdict) { return verdict == Verdict::ok || verdict == Verdict::bad; }

// The CRC ends `from_end` bytes before the packet does.
void put_crc(Cursor& out, std::string_view name, Verdict verdict,
             std::span<const std::uint8_t> packet, std::size_t bytes, std::size_t from_end) {
  if (verdict == Verdict::absent) return;
  put_string(out, name, to_string(verdict));
  if (!is_checked(verdict)) return;
  out << ",\"" << name << "_value\":\"" << wire_order(packet.last(bytes + from_end).first(bytes))
      << "\"";
}

[[gnu::noinline]] char* put_frame(char* start, const Dissection& dissection) {
  Cursor out(start);
  const auto& wrappers = dissection.unwrapped->wrappers;
  for (const capture::Wrapper& wrapper : wrappers) {
    out << (&wrapper == &wrappers.front() ? ",\"wrappers\":[" : ",") << "{\"name\":\""
        << wrapper.name << "\",\"id\":" << wrapper.id
        << (&wrapper == &wrappers.back() ? "}]" : "}");
  }
  dissection.for_each_frame_header(
      [&](std::string_view name, const auto& header) { put_header(out, header, name); });
  if (is_checked(dissection.icrc))
    put_number(out, "payload_bytes", dissection.packet.payload.size());
  put_crc(out, "icrc", dissection.icrc, dissection.frame->transport, link::kIcrcBytes, 0);
  return out.end();
}

}  // namespace

[[gnu::flatten]] char* write_json(char* start, const Dissection& dissection, std::uint64_t number) {
  constexpr std::string_view kKinds[] = {"packet", "flow_control", "other"};
  const capture::Record& record = dissection.record;
  const link::Packet& packet = dissection.packet;
  Cursor out(start);
  out << "{\"number\":" << number;
  put_string(out, "kind", kKinds[static_cast<int>(dissection.kind)]);
  put_string(out, "time", Seconds{record.time_ns});
  put_number(out, "direction", record.direction);
  if (dissection.kind == Kind::other) return (out << "}").end();

  put_number(out, "bytes", record.wire_length);
  if (!record.is_whole()) put_number(out, "captured_bytes", record.bytes.size());
  if (dissection.malformed) put_string(out, "malformed", dissection.malformed);
  if (packet.present.has(link::Header::bth)) {
    put_string(out, "operation", dissection.operation());
  }
  link::Headers::for_each(packet.headers, [&](link::Header id, const auto& header) {
    if (packet.present.has(id)) put_header(out, header);
  });
  if (const auto reduction = dissection.reduction()) put_header(out, *reduction);
  if (dissection.frame != nullptr) return (Cursor(put_frame(out.end(), dissection)) << "}").end();
  if (dissection.flow_control) put_header(out, *dissection.flow_control);
  if (is_checked(dissection.vcrc)) put_number(out, "payload_bytes", packet.payload.size());
  put_crc(out, "icrc", dissection.icrc, record.bytes, link::kIcrcBytes, link::kVcrcBytes);
  put_crc(out, "vcrc", dissection.vcrc, record.bytes, link::kVcrcBytes, 0);
  put_crc(out, "lpcrc", dissection.lpcrc, record.bytes, link::kVcrcBytes,
          record.bytes.size() - std::tuple_size_v<link::FlowControlBytes>);
  return (out << "}").end();
}

std::string totals_json(const Totals& totals, const std::string& error) {
  nlohmann::ordered_json json{{"packets", totals.packets},
                              {"icrc_ok", totals.icrc_ok},
                              {"icrc_bad", totals.icrc_bad},
                              {"vcrc_ok", totals.vcrc_ok},
                              {"vcrc_bad", totals.vcrc_bad},
                              {"malformed", totals.malformed},
                              {"not_checked", totals.not_checked},
                              {"flow_control", totals.flow_control},
                              {"lpcrc_ok", totals.lpcrc_ok},
                              {"lpcrc_bad", totals.lpcrc_bad},
                              {"roce", totals.roce},
                              {"pauses", totals.pauses},
                              {"other", totals.other}};
  if (!error.empty()) json["error"] = error;
  // The message holds a file name, which need not be UTF-8.
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).substr(1) + "\n";
}

}  // namespace lemni::decode
