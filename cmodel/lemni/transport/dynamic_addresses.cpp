// Which packets a DC or RD context takes, and where its own go (docs/internals/dynamic-rules.md).
#include "lemni/transport/core.hpp"

namespace lemni::transport {
namespace {

Path way_back(Path path, const Origin& origin) {
  path.dgid = origin.gid;
  path.dlid = origin.lid;
  path.sl = origin.sl;
  path.has_grh = origin.has_grh;
  return path;
}

}  // namespace

Origin origin_of(const link::Headers& h) {
  return {to_halves(h.grh.sgid), h.lrh.slid.value, h.lrh.sl, h.lrh.lnh == link::Lnh::global};
}

bool is_from_peer(const QueuePair& qp, const link::Headers& h) {
  const Binding& binding = qp.binding;
  const std::uint8_t opcode = h.bth.opcode;
  const bool bound = binding.phase != Binding::Phase::idle;
  if (!link::is_defined(opcode) || opcode == link::kCnpOpcode ||
      shape_of(opcode).is_response() == qp.only_responds()) {
    return false;
  }
  if (qp.setup.type == QpType::rd) {
    if (qp.only_responds()) return h.lrh.slid.value == qp.setup.remote_lid;
    return bound && h.rdeth.ee_context == binding.local_end && h.lrh.slid.value == binding.peer.lid;
  }
  if (opcode == link::kConnectOpcode || opcode == link::kAcceptOpcode) return true;
  if (qp.only_responds())
    return bound && h.deth.q_key == binding.key && h.lrh.slid.value == binding.peer.lid;
  const bool acks = operation_of(opcode) == link::Operation::acknowledge &&
                    answer_of(h.aeth.syndrome) == Answer::ack;
  return binding.phase == Binding::Phase::open || (bound && !acks);
}

Path dynamic_path(const Core& core, const QueuePair& qp) {
  if (!qp.only_responds()) return core.paths[qp.binding.path];
  const Path& own = core.paths[qp.setup.path];
  return qp.setup.type == QpType::dc ? way_back(own, qp.binding.peer) : own;
}

link::Headers reply_to(const Core& core, const QueuePair& qp, const link::Headers& heard,
                       link::Operation operation) {
  link::Headers h = core.address(qp, way_back(dynamic_path(core, qp), origin_of(heard)));
  h.bth.opcode = qp.opcode(operation);
  h.bth.dest_qp = heard.deth.src_qp;
  h.bth.psn = heard.bth.psn;
  h.deth.src_qp = qp.setup.number;
  return h;
}

}  // namespace lemni::transport
