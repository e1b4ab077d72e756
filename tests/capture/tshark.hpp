// Compares what `lemni decode` reports with what tshark shows, field by field.
#pragma once

#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/environment.hpp"

namespace lemni::test {

/// A field by its name in tshark and by its path in a record of Lemni's JSON.
using TsharkFields = std::vector<std::pair<std::string, std::string>>;
inline const TsharkFields kTsharkFields = {
    {"frame.number", "/number"},
    {"frame.time_epoch", "/time"},
    {"erf.flags.cap", "/direction"},
    {"frame.len", "/bytes"},
    {"infiniband.lrh.vl", "/lrh/vl"},
    {"infiniband.lrh.lver", "/lrh/lver"},
    {"infiniband.lrh.sl", "/lrh/sl"},
    {"infiniband.lrh.reserved2", "/lrh/reserved2"},
    {"infiniband.lrh.lnh", "/lrh/lnh"},
    {"infiniband.lrh.dlid", "/lrh/dlid"},
    {"infiniband.lrh.reserved5", "/lrh/reserved5"},
    {"infiniband.lrh.pktlen", "/lrh/pkt_len"},
    {"infiniband.lrh.slid", "/lrh/slid"},
    {"infiniband.grh.ipver", "/grh/ip_ver"},
    {"infiniband.grh.tclass", "/grh/tclass"},
    {"infiniband.grh.flowlabel", "/grh/flow_label"},
    {"infiniband.grh.paylen", "/grh/pay_len"},
    {"infiniband.grh.nxthdr", "/grh/nxt_hdr"},
    {"infiniband.grh.hoplmt", "/grh/hop_lmt"},
    {"infiniband.grh.sgid", "/grh/sgid"},
    {"infiniband.grh.dgid", "/grh/dgid"},
    {"infiniband.bth.opcode", "/bth/opcode"},
    {"infiniband.bth.se", "/bth/se"},
    {"infiniband.bth.m", "/bth/mig_req"},
    {"infiniband.bth.padcnt", "/bth/pad_cnt"},
    {"infiniband.bth.tver", "/bth/tver"},
    {"infiniband.bth.p_key", "/bth/p_key"},
    {"infiniband.bth.destqp", "/bth/dest_qp"},
    {"infiniband.bth.a", "/bth/ack_req"},
    {"infiniband.bth.reserved7", "/bth/reserved7"},
    {"infiniband.bth.psn", "/bth/psn"},
    {"infiniband.reserved", "/bth/byte4"},
    {"infiniband.deth.q_key", "/deth/q_key"},
    {"infiniband.deth.srcqp", "/deth/src_qp"},
    {"infiniband.reth.va", "/reth/va"},
    {"infiniband.reth.r_key", "/reth/r_key"},
    {"infiniband.reth.dmalen", "/reth/dma_len"},
    {"infiniband.atomiceth.swapdt", "/atomic_eth/swap_add"},
    {"infiniband.atomiceth.cmpdt", "/atomic_eth/compare"},
    {"infiniband.aeth.syndrome", "/aeth/syndrome"},
    {"infiniband.aeth.msn", "/aeth/msn"},
    {"infiniband.atomicacketh.origremdt", "/atomic_ack_eth/original"},
    {"infiniband.immdt", "/imm_dt/data"},
    {"infiniband.ieth", "/ieth/r_key"},
    {"infiniband.invariant.crc", "/icrc_value"},
    {"infiniband.variant.crc", "/vcrc_value"},
    {"infiniband_link.op", "/flow_control/op"},
    {"infiniband_link.fctbs", "/flow_control/fctbs"},
    {"infiniband_link.vl", "/flow_control/vl"},
    {"infiniband_link.fccl", "/flow_control/fccl"},
    {"infiniband_link.lpcrc", "/lpcrc_value"},
};

/// One spelling for each number; times and GIDs stay as they are.
inline std::string canonical(const std::string& text, int base = 0) {
  if (text.empty() || text.find_first_of(".:") != std::string::npos) return text;
  if (text == "True" || text == "False") return text == "True" ? "1" : "0";
  return std::to_string(std::stoull(text, nullptr, base));
}

/// tshark has one field for the BTH's fifth byte, and shows an atomic's target as a RETH's.
inline nlohmann::json in_tshark_terms(nlohmann::json record) {
  if (record.contains("bth")) {
    nlohmann::json& bth = record["bth"];
    bth["byte4"] = int{bth["fecn"]} << 7 | int{bth["becn"]} << 6 | int{bth["reserved6"]};
  }
  if (record.contains("atomic_eth")) {
    for (const char* field : {"va", "r_key"}) record["reth"][field] = record["atomic_eth"][field];
  }
  return record.flatten();
}

/// A field that only one side has is a difference too.
inline std::vector<std::string> differences_from_tshark(
    const std::string& path, const nlohmann::json& records,
    const TsharkFields& fields = kTsharkFields) {
  std::vector<std::string> command{
      "tshark", "-n", "-r", path, "-Tfields", "-Eoccurrence=f", "-oip.check_checksum:TRUE"};
  // These two guess at a short payload and fail, which hides the CRCs after it.
  command.insert(command.end(),
                 {"--disable-protocol=rpcordma", "--disable-protocol=infiniband.eoib"});
  for (const auto& [theirs, ours] : fields) command.push_back("-e" + theirs);
  std::istringstream lines(os::run(command).output);
  std::vector<std::string> differences;
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find('\t') == std::string::npos) continue;  // a warning
    const nlohmann::json record = in_tshark_terms(records.at(count++));
    std::istringstream cells(line);
    for (const auto& [theirs, ours] : fields) {
      std::string cell;
      std::getline(cells, cell, '\t');
      const bool bare_hex = ours == "/bth/byte4" || ours == "/imm_dt/data" || ours == "/ieth/r_key";
      const nlohmann::json value = record.value(ours, nlohmann::json(""));
      const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
      if (canonical(cell, bare_hex ? 16 : 0) == canonical(text)) continue;
      differences.push_back(
          (std::ostringstream() << count << ours << ": " << text << ", not " << cell).str());
    }
  }
  if (count != records.size()) differences.push_back("tshark read " + std::to_string(count));
  return differences;
}

}  // namespace lemni::test
