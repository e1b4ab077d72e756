// ib_headers_pkg: the model's description of the headers, as SystemVerilog.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/opcodes.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/link/reduction_header.hpp"
#include "rtl/gen/catalog.hpp"
#include "rtl/gen/header_text.hpp"

namespace lemni::gen {
namespace {

using fmt::format;
using link::HeaderSet;
using link::Lnh;

constexpr Lnh kLnhs[] = {Lnh::raw_ether_type, Lnh::raw_ipv6, Lnh::local, Lnh::global};

std::string icrc_mask_text(const char* name, Lnh lnh) {
  std::string text =
      format("  localparam logic [ICRC_MASK_SLOTS-1:0][63:0] ICRC_MASK_{} = {{\n", name);
  for (int slot = link::kIcrcMaskBytes / 8 - 1; slot >= 0; --slot) {
    const auto mask =
        link::load_crc<std::uint64_t>(std::span(link::icrc_mask(lnh)).subspan(8 * slot));
    text += format("    64'h{:016x}{}\n", mask, slot == 0 ? "" : ",");
  }
  return text + "  };\n";
}

std::string rules_text() {
  return format(R"(
  localparam logic [1:0] LNH_RAW_ETHER_TYPE = 0, LNH_RAW_IPV6 = 1, LNH_LOCAL = 2, LNH_GLOBAL = 3;

  function automatic logic is_raw(logic [1:0] lnh);
    return lnh == LNH_RAW_ETHER_TYPE || lnh == LNH_RAW_IPV6;
  endfunction

  function automatic logic has_grh(logic [1:0] lnh);
    return lnh == LNH_RAW_IPV6 || lnh == LNH_GLOBAL;
  endfunction

  function automatic logic is_multicast(logic [15:0] lid);
    return lid[15:14] == 2'b11 && lid != 16'hffff;
  endfunction

  // Whether `dlid` is one of the 2**lmc LIDs of a port whose base is `lid`.
  function automatic logic is_own_lid(logic [15:0] dlid, logic [15:0] lid, logic [2:0] lmc);
    return ((dlid ^ lid) & (16'hffff << lmc)) == '0;
  endfunction

  function automatic logic [10:0] min_pkt_len(logic [1:0] lnh);
    return is_raw(lnh) ? 11'd{} : 11'd{};
  endfunction

  function automatic logic [1:0] lnh_of(logic [63:0] first_slot);
    lrh_t lrh = lrh_from_wire(first_slot);
    return lrh.lnh;
  endfunction

  function automatic logic [10:0] pkt_len_of(logic [63:0] first_slot);
    lrh_t lrh = lrh_from_wire(first_slot);
    return lrh.pkt_len;
  endfunction

  localparam int MAX_HEADER_BYTES = {};
  typedef logic [8*MAX_HEADER_BYTES-1:0] head_t;  // the start of a packet, in wire order

  function automatic bth_t bth_of(head_t head);
    return bth_from_wire(has_grh(lnh_of(head[63:0])) ?
        head[8*(LRH_BYTES+GRH_BYTES)+:8*BTH_BYTES] : head[8*LRH_BYTES+:8*BTH_BYTES]);
  endfunction

  // Reflected. The LPCRC is the VCRC's code.
  localparam int ICRC_POLYNOMIAL = 32'h{:x};
  localparam int VCRC_POLYNOMIAL = 32'h{:x};

  // The bits that the ICRC takes as ones, by slot.
  localparam int ICRC_MASK_SLOTS = {};
)",
                link::min_pkt_len(Lnh::raw_ipv6), link::min_pkt_len(Lnh::local),
                link::kMaxHeaderBytes, link::kIcrcCode.polynomial, link::kVcrcCode.polynomial,
                link::kIcrcMaskBytes / 8) +
         icrc_mask_text("LOCAL", Lnh::local) + icrc_mask_text("GLOBAL", Lnh::global);
}

std::string all_headers_text(const std::vector<Format>& headers) {
  std::string members, flags;
  for (const Format& header : headers) {
    members += format("    {0}_t {0};\n", header.name);
    flags.insert(0, format("    logic {};\n", header.name));
  }
  return format(R"(
  typedef struct packed {{
{}  }} headers_t;

  typedef struct packed {{
{}  }} header_set_t;

  typedef struct packed {{
    header_set_t present;
    logic [6:0] bytes;
  }} layout_t;
)",
                members, flags);
}

std::string set_literal(unsigned bits) {
  return format("{0}'b{1:0{0}b}", link::kHeaderCount, bits);
}

std::string layout_text() {
  const auto returned = [](HeaderSet set) {
    return format("return {{{}, 7'd{}}};\n", set_literal(set.bits), link::wire_bytes(set));
  };
  std::string text =
      "\n  function automatic layout_t layout_of(logic [1:0] lnh, logic [7:0] opcode);\n    case "
      "(lnh)\n";
  for (const Lnh lnh : kLnhs) {
    const HeaderSet plain = link::headers_of(lnh, 0);
    std::map<std::string, std::vector<int>> opcodes_by_layout;
    for (int opcode = 0; opcode < 256; ++opcode) {
      const HeaderSet set = link::headers_of(lnh, opcode);
      if (set != plain) opcodes_by_layout[returned(set)].push_back(opcode);
    }
    text += format("      2'd{}: case (opcode)\n", static_cast<int>(lnh));
    for (const auto& [layout, opcodes] : opcodes_by_layout) {
      text += format("        8'h{:02x}: {}", fmt::join(opcodes, ", 8'h"), layout);
    }
    text += "        default: " + returned(plain) + "      endcase\n";
  }
  return text + "    endcase\n  endfunction\n";
}

// For each place where header `id` can lie, the test on `present` that picks it. A test looks only
// at the earlier headers that some packets with this one have and others lack.
std::map<std::string, std::size_t> places_of(int id) {
  std::map<unsigned, std::size_t> offsets;
  unsigned in_some = 0, in_all = ~0U;
  for (const Lnh lnh : kLnhs) {
    for (int opcode = 0; opcode < 256; ++opcode) {
      HeaderSet earlier = link::headers_of(lnh, opcode);
      if (!earlier.has(static_cast<link::Header>(id))) continue;
      earlier.bits &= (1U << id) - 1;
      offsets[earlier.bits] = link::wire_bytes(earlier);
      in_some |= earlier.bits;
      in_all &= earlier.bits;
    }
  }
  const unsigned telling = (in_some & ~in_all) | 1U << id;
  std::map<std::string, std::size_t> places;
  for (const auto& [earlier, offset] : offsets) {
    const unsigned value = (earlier | 1U << id) & telling;
    places[format("(present & {}) == {}", set_literal(telling), set_literal(value))] = offset;
  }
  return places;
}

std::string placement_text(const std::vector<Format>& headers) {
  std::string reads, writes;
  for (int id = 0; id < link::kHeaderCount; ++id) {
    const Format& header = headers[id];
    for (const auto& [test, offset] : places_of(id)) {
      const std::string slice = format("head[{}+:{}]", 8 * offset, 8 * header.bytes);
      reads +=
          format("    if ({0}) headers.{1} |= {1}_from_wire({2});\n", test, header.name, slice);
      writes += format("    if ({0}) {2} |= {1}_to_wire(headers.{1});\n", test, header.name, slice);
    }
  }
  return format(R"(
  // In both, `present` comes from layout_of, and what it leaves out is zero.
  function automatic headers_t headers_from_wire(head_t head, header_set_t present);
    headers_t headers = '0;
{}    return headers;
  endfunction

  function automatic head_t headers_to_wire(headers_t headers, header_set_t present);
    head_t head = '0;
{}    return head;
  endfunction
)",
                reads, writes);
}

std::string package_text() {
  std::vector<Format> headers;
  const link::Headers all;
  link::Headers::for_each(
      all, [&](link::Header, const auto& header) { headers.push_back(format_of(header)); });

  std::string text =
      "// Every header as a struct. In wire order, byte 0 is bits 7:0.\n"
      "// Generated by Lemni from cmodel/lemni/link/headers.hpp; do not edit.\n"
      "// verilator lint_off UNUSED\n"
      "package ib_headers_pkg;";
  for (const Format& header : headers) text += struct_text(header);
  return text + struct_text(format_of(link::FlowControl{})) + rules_text() +
         all_headers_text(headers) + layout_text() + placement_text(headers) +
         "endpackage\n// verilator lint_on UNUSED\n";
}

std::string codes_text(const char* prefix, int bits, std::span<const std::string_view> names) {
  std::string text;
  for (int code = 0; const std::string_view name : names) {
    text += format("  localparam logic [{}:0] {}_{} = {};\n", bits - 1, prefix,
                   upper(std::string(name)), code++);
  }
  return text;
}

std::string reduction_package_text() {
  return format(R"(// The wire format of in-network reduction.
// Generated by Lemni from cmodel/lemni/link/reduction_header.hpp; do not edit.
// verilator lint_off UNUSED
package ib_reduction_format_pkg;
  localparam logic [7:0] REDUCTION_VERSION = {};
  localparam logic [7:0] REDUCTION_OPCODE = 8'h{:x};
  localparam logic [23:0] REDUCTION_QP = 24'h{:x};
  localparam int REDUCTION_DATA_AT = {};
{}{}{}{}endpackage
// verilator lint_on UNUSED
)",
                link::kReductionVersion, link::kReductionOpcode, link::kReductionQp,
                link::kReductionDataAt, codes_text("OPERATION", 2, link::kReductionNames),
                codes_text("ELEMENT", 3, link::kElementNames),
                struct_text(format_of(link::Reduction{})),
                struct_text(format_of(link::ReductionTree{})));
}

}  // namespace

void add_header_package(Catalog& catalog) {
  catalog.packages["ib_headers_pkg"] = package_text;
  catalog.packages["ib_reduction_format_pkg"] = reduction_package_text;
}

}  // namespace lemni::gen
