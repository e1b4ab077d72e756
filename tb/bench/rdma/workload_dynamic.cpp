// The workload's DC and RD queue pairs. Each has a flow to every other side.
#include "tb/bench/rdma/workload_run.hpp"

namespace lemni::rdma {

host::Qpn WorkloadRun::open_dynamic(int side, host::QpSpec spec, host::QpAttributes attributes) {
  Side& at = sides_[side];
  spec.pd = spec.type == host::QpType::end_to_end ? at.xrc_domain : at.pd;
  spec.rd_domain = at.xrc_domain;
  spec.send_cq = at.send_cq;
  spec.receive_cq = at.receive_cq;
  spec.send_depth = spec_.outstanding;
  spec.receive_depth = at.cell_srq.size();
  spec.send_sges = spec.receive_sges = spec_.sges;
  spec.inline_bytes = kInlineBytes;
  attributes.qkey = kQkey;
  attributes.timeout = spec_.timeout + (spec.type == host::QpType::dc_target ? kLinger : 0);
  const host::Qpn qp = at.driver.create_qp(spec);
  at.driver.connect_qp(qp, attributes);
  return qp;
}

void WorkloadRun::add_dc() {
  const std::uint32_t mtu = some_mtu();
  std::vector<host::Qpn> targets;
  targets.reserve(sides_.size());
  for (int side = 0; side < network_.sides(); ++side) {
    targets.push_back(open_dynamic(
        side, {.type = host::QpType::dc_target, .srq = sides_[side].srq, .pool = spec_.pool},
        {.mtu = mtu}));
  }
  for (int from = 0; from < (spec_.both_ways ? network_.sides() : 1); ++from) {
    for (std::uint32_t i = 0; i < spec_.dc; ++i) {
      const host::Qpn initiator =
          open_dynamic(from, {host::QpType::dc_initiator}, {.mtu = mtu, .send_psn = some_psn()});
      for (int to = 0; to < network_.sides(); ++to) {
        if (to == from) continue;
        add_flow({host::QpType::dc_initiator, from, to, initiator, targets[to], mtu,
                  some_path(to, random_.chance(0.3)), sides_[to].srq});
      }
    }
  }
}

void WorkloadRun::add_rd() {
  const int sides = network_.sides();
  std::vector<std::vector<host::Qpn>> qps(sides);
  for (int side = 0; side < sides; ++side) {
    for (std::uint32_t i = 0; i < spec_.rd; ++i) {
      qps[side].push_back(open_dynamic(side, {host::QpType::rd}, {}));
    }
  }
  // The contexts have the highest indices, and numbers with high bits.
  const auto end_to_end = [&](int at, int peer) {
    return static_cast<host::Qpn>(0x100000 * (at % 15 + 1) - 1 - peer);
  };
  const auto join = [&](int from, int to, std::uint32_t mtu, bool global, link::Psn psn) {
    const host::Path path = some_path(to, global);
    open_dynamic(from, {.type = host::QpType::end_to_end, .number = end_to_end(from, to)},
                 {.path = path,
                  .mtu = mtu,
                  .dest_qp = end_to_end(to, from),
                  .receive_psn = psn,
                  .send_psn = psn});
    if (from != 0 && !spec_.both_ways) return;
    for (const host::Qpn sender : qps[from]) {
      add_flow({.type = host::QpType::rd,
                .from = from,
                .to = to,
                .sender = sender,
                .receiver = qps[to][random_.below(spec_.rd)],
                .mtu = mtu,
                .path = path,
                .end_to_end = end_to_end(from, to)});
    }
  };
  for (int one = 0; one < sides; ++one) {
    for (int other = 0; other < one; ++other) {
      const std::uint32_t mtu = some_mtu();
      const bool global = random_.chance(0.4);
      const link::Psn psn = some_psn();
      join(one, other, mtu, global, psn);
      join(other, one, mtu, global, psn);
    }
  }
}

}  // namespace lemni::rdma
