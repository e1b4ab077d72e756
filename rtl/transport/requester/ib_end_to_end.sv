// An RD event concerns two contexts: a queue pair and an end-to-end context. The pipeline holds
// one, and this looks up the other. It also keeps each end-to-end context's PSN between messages.
module ib_end_to_end
  import ib_host_pkg::*, ib_core_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic       clk_i,
  input  index_t     other_i,  // in the front stage

  // The early stage. For a request, the other is its queue pair;
  input  step_t      early_i,
  output rights_t    rights_o,
  output logic       foreign_o,
  output logic       wrong_q_key_o,
  // and for a WQE, its end-to-end context.
  output route_t     route_o,
  output logic [7:0] fault_o,
  output lease_t     lease_o,

  // The late stage.
  input  logic       modifies_i,
  input  index_t     qp_i,
  input  qp_change_t change_i,
  input  logic       lease_write_i,
  input  index_t     lease_index_i,
  input  lease_t     lease_i
);
  typedef struct packed {
    logic        is_queue_pair;  // that listens
    logic        is_end_to_end;  // in RTS
    logic [31:0] q_key;
    rights_t     rights;
    index_t      domain;
    route_t      route;
  } entry_t;

  entry_t given, other;
  logic is_rd, is_known, unused;

  assign unused = ^{early_i, change_i};
  assign is_rd = change_i.setup.service == SERVICE_RD;
  assign given = '{
    is_queue_pair: is_rd && change_i.setup.sq.enabled &&
        change_i.state inside {QP_RTR, QP_RTS, QP_SQD, QP_SQE},
    is_end_to_end: is_rd && !change_i.setup.sq.enabled && change_i.state == QP_RTS,
    q_key: change_i.setup.q_key, rights: change_i.setup.rights, domain: change_i.setup.pd,
    route: '{
      path: change_i.setup.path, lid: change_i.setup.remote_lid, p_key: change_i.setup.p_key,
      mtu: change_i.setup.mtu, local_end: change_i.setup.number,
      remote_end: change_i.setup.remote_qp, default: '0
    }
  };

  ib_context_ram #(.WIDTH($bits(entry_t)), .DEPTH(QPS), .BYPASS(0)) u_directory (
    .clk_i, .write_i(modifies_i), .write_index_i(qp_i), .write_data_i(given),
    .read_index_i(other_i), .read_data_o(other)
  );

  ib_context_ram #(.WIDTH($bits(lease_t)), .DEPTH(QPS), .BYPASS(0)) u_leases (
    .clk_i, .write_i(lease_write_i), .write_index_i(lease_index_i), .write_data_i(lease_i),
    .read_index_i(other_i), .read_data_o(lease_o)
  );

  // A queue pair's domain is kept with its receive queue.
  always_comb begin
    {rights_o, route_o} = {other.rights, other.route};
    is_known = other.is_queue_pair && other.route.local_end == early_i.packet.fields.queue &&
        early_i.rq_setup.xrc_domain == early_i.setup.pd;
    wrong_q_key_o = is_known && other.q_key != early_i.packet.fields.q_key;
    foreign_o = !is_known || wrong_q_key_o;
    fault_o = !other.is_end_to_end ? STATUS_INVALID_END_TO_END_STATE :
        other.domain != early_i.rq_setup.xrc_domain ? STATUS_LOCAL_RD_DOMAIN : STATUS_SUCCESS;
  end
endmodule
