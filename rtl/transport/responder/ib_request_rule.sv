// Judges a request: "A request arrives" in docs/internals/transport-rules.md.
module ib_request_rule
  import ib_host_pkg::*, ib_mover_pkg::*, ib_core_pkg::*, ib_responder_pkg::*;
(
  input  logic        clk_i,

  input  step_t       early_i,
  input  logic        admitted_i,
  input  responder_t  context_i,
  input  index_t      taken_i,
  input  logic [31:0] length_i,  // of the receive WQE, or the DMA length

  input  step_t       late_i,
  input  logic        rq_has_wqe_i,
  input  logic        too_long_i,
  input  faults_t     faults_i,
  output verdict_t    verdict_o,
  output index_t      wqe_index_o,
  output logic [31:0] offset_o,  // of the payload in its message,
  output logic [31:0] total_o    // and of the byte after it
);
  localparam logic [31:0] GRH_ROOM = 40;

  fields_t fields;
  operation_t op;
  index_t wqe_index;
  logic [12:0] mtu;
  logic [31:0] offset;
  logic [32:0] room;  // for the bytes before this packet's
  logic reliable, is_read, offered, follows, sized, allowed, srq_fits, unused;

  assign unused = ^{early_i, late_i, context_i, fields, op};

  always_comb begin
    fields = early_i.packet.fields;
    op = early_i.hint.op;
    reliable = is_reliable(early_i.setup.service);
    is_read = op.is_read || op.is_atomic;
    mtu = mtu_bytes(early_i.setup.mtu);
    offset = !op.starts ? context_i.offset : early_i.setup.service == SERVICE_UD ? GRH_ROOM : '0;
    room = 33'(length_i) - 33'(fields.payload_bytes);
    wqe_index = context_i.holding ? context_i.held_index : taken_i;

    offered = (op.is_send || op.is_write || is_read) && (reliable || !is_read && !op.invalidate);
    follows = op.starts ? !reliable || !context_i.in_send && !context_i.in_write :
        op.is_send ? context_i.in_send : context_i.in_write;
    sized = is_read ? fields.payload_bytes == '0 : !op.ends ? fields.payload_bytes == mtu :
        fields.payload_bytes <= mtu && (op.starts || fields.payload_bytes != '0);
    allowed = (!op.is_write || early_i.setup.rights.remote_write) &&
        (!op.is_read || early_i.setup.rights.remote_read) &&
        (!op.is_atomic || early_i.setup.rights.remote_atomic && fields.va[2:0] == '0);
    srq_fits = early_i.setup.service != SERVICE_XRC || early_i.hint.rq_exists &&
        early_i.rq_setup.ring.enabled && early_i.rq_setup.is_xrc &&
        early_i.rq_setup.xrc_domain == early_i.setup.pd;
    if (early_i.setup.service == SERVICE_XRC || early_i.dynamic.is_rd) begin
      srq_fits &= !context_i.holding || context_i.held_rq == early_i.rq;
    end
  end

  logic is_request_q, reliable_q, is_expected_q, is_behind_q, well_formed_q, allowed_q;
  logic exceeds_q, fills_q, holding_q, has_wqe_q, is_fresh_q;

  always_ff @(posedge clk_i) begin
    is_request_q <= early_i.source.packet && admitted_i && !(reliable && op.is_response);
    {reliable_q, is_behind_q} <= {reliable, is_before(fields.psn, context_i.expected)};
    is_expected_q <= fields.psn == context_i.expected &&
        !(early_i.dynamic.on && context_i.refusal != NO_ANSWER);
    well_formed_q <= offered && follows && sized && allowed;
    allowed_q <= srq_fits && (!is_read ||
        5'(context_i.accepted - context_i.answered) < early_i.setup.max_answers);
    exceeds_q <= room[32] || offset > room[31:0];
    fills_q <= room == 33'(offset);
    holding_q <= context_i.holding;
    has_wqe_q <= early_i.has_wqe && early_i.hint.index == wqe_index;
    is_fresh_q <= early_i.wqe.index == taken_i || early_i.wqe.reserved == UNREADABLE;
    {wqe_index_o, offset_o, total_o} <= {wqe_index, offset, offset + 32'(fields.payload_bytes)};
  end

  operation_t late_op;
  logic in_sequence, invalid, denied, needs_wqe, not_ready, clear, bad_list, unused_op;

  assign late_op = late_i.hint.op;
  assign unused_op = ^late_op;

  always_comb begin
    in_sequence = is_request_q && (is_expected_q || !reliable_q);
    invalid = !well_formed_q || !allowed_q || !is_expected_q && !late_op.starts ||
        late_i.dynamic.foreign || !late_op.is_send && too_long_i ||
        late_op.is_write && (exceeds_q || fills_q != late_op.ends);
    denied = faults_i.ieth || faults_i.key && !late_op.is_send;
    needs_wqe = late_op.is_send || late_op.immediate;
    not_ready = needs_wqe && !holding_q && !rq_has_wqe_i;
    clear = in_sequence && !invalid && !denied && !not_ready;
    bad_list = faults_i.broken_list || faults_i.wrong_sum;

    verdict_o.refetch = clear && needs_wqe && !has_wqe_q;
    verdict_o.skips = clear && needs_wqe && has_wqe_q && !holding_q && !is_fresh_q;
    verdict_o.defers = in_sequence && !invalid && !denied && not_ready && late_i.host_writes;
    verdict_o.arrives = is_request_q && !verdict_o.refetch && !verdict_o.skips && !verdict_o.defers;
    verdict_o.is_ahead = is_request_q && !in_sequence && !is_behind_q;
    verdict_o.is_behind = is_request_q && !in_sequence && is_behind_q;
    verdict_o.runs = in_sequence && verdict_o.arrives;
    verdict_o.invalid = in_sequence && invalid;
    verdict_o.denied = in_sequence && !invalid && denied;
    verdict_o.not_ready = in_sequence && !invalid && !denied && not_ready && !late_i.host_writes;
    verdict_o.uses_wqe = clear && needs_wqe && has_wqe_q && (holding_q || is_fresh_q);
    verdict_o.spoils_wqe = verdict_o.uses_wqe && late_op.is_send &&
        (bad_list || faults_i.key || exceeds_q);
    verdict_o.accepted = clear && !needs_wqe || verdict_o.uses_wqe && !verdict_o.spoils_wqe;
    verdict_o.status = !late_op.is_send ? STATUS_SUCCESS : bad_list ? STATUS_LOCAL_QP_OPERATION :
        faults_i.key ? STATUS_LOCAL_PROTECTION : exceeds_q ? STATUS_LOCAL_LENGTH : STATUS_SUCCESS;
  end
endmodule
