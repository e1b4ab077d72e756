// The responder: its contexts, what the verdict of ib_request_rule does to them, and "Respond" in
// docs/internals/transport-rules.md. All that a queue pair owes is in its context, so requests are
// taken even while the link lets nothing out.
module ib_responder
  import ib_host_pkg::*, ib_core_pkg::*, ib_responder_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        clearing_i,
  input  index_t      coming_qp_i,

  input  step_t       front_i,
  input  logic        steady_i,
  input  logic        leaves_i,
  output logic        ready_o,
  output sge_t        slot_range_o,
  output index_t      slot_pd_o,

  input  step_t       early_i,
  input  logic        admitted_i,
  input  logic        resets_i,
  input  logic        opens_i,
  input  psn_t        first_psn_i,
  input  index_t      taken_i,
  input  logic [31:0] length_i,
  output psn_t        part_o,

  input  step_t       late_i,
  input  logic        commits_i,
  input  logic        modified_i,
  input  logic        enters_error_i,
  input  logic        posts_i,  // a doorbell for this queue pair's own receive queue
  input  logic        rq_has_wqe_i,
  input  logic [4:0]  credits_i,
  input  segment_t    segment_i,
  input  faults_t     faults_i,
  input  sge_t        range_i,
  input  index_t      pd_i,
  output verdict_t    verdict_o,
  output index_t      wqe_index_o,
  output logic [31:0] offset_o,
  output logic [31:0] total_o,
  output emit_t       emit_o,
  output logic [63:0] original_o,
  output report_t     report_o,
  output logic        acts_o,  // a respond event does something
  output logic        takes_o,
  output logic        flushes_o,
  output logic        fails_o,
  output logic        request_error_o,
  output logic        access_error_o,
  output logic        last_wqe_o,
  output psn_t        expected_o,
  output psn_t        msn_o,
  input  service_t    service_i,
  output logic        advances_o,  // a request or RESYNC that is no duplicate

  output logic        joins_o,  // the response queue, a cycle after the commit
  output logic        only_ack_o,

  output logic        atomic_waits_o,
  input  logic        original_valid_i,
  input  logic [63:0] original_i
);
  responder_t stored, was, now;
  verdict_t verdict;
  slot_t front_slot, slot, filled;
  operation_t op;
  logic found, admits_read, repeats_read, answers_read, unused;
  logic [3:0] early_number, number;

  assign op = late_i.hint.op;
  assign {slot_range_o, slot_pd_o, verdict_o} = {front_slot.range, front_slot.pd, verdict};
  assign unused = ^{front_slot, slot, op, segment_i, service_i};

  ib_context_ram #(.WIDTH($bits(responder_t)), .DEPTH(QPS)) u_contexts (
    .clk_i, .write_i(commits_i), .write_index_i(late_i.qp), .write_data_i(now),
    .read_index_i(front_i.qp), .read_data_o(stored)
  );

  // To the rule, a repeated RESYNC is one more duplicate. It does not see the rest of their kind.
  logic resyncs, resyncs_q, holds_evicted_q, is_request;

  assign resyncs = early_i.dynamic.is_resync &&
      !is_before(early_i.packet.fields.psn, stored.expected);
  assign is_request = admitted_i && !resyncs && !early_i.dynamic.is_connect &&
      !early_i.dynamic.is_disconnect;

  ib_request_rule u_request (
    .clk_i, .early_i, .admitted_i(is_request), .context_i(stored), .taken_i, .length_i,
    .late_i, .rq_has_wqe_i, .too_long_i(segment_i.too_long), .faults_i,
    .verdict_o(verdict), .wqe_index_o, .offset_o, .total_o
  );

  ib_read_slots #(.QPS(QPS)) u_slots (
    .clk_i, .rst_i, .coming_qp_i, .front_i, .steady_i, .leaves_i,
    .ready_o, .front_slot_o(front_slot), .part_o, .early_number_o(early_number),
    .qp_i(late_i.qp), .commits_i, .context_i(now),
    .found_o(found), .number_o(number), .slot_o(slot), .original_o,
    .fills_i(commits_i && (admits_read || repeats_read && op.is_read ||
                           verdict.accepted && op.is_write && op.starts)),
    .slot_i(filled), .sets_part_i(commits_i && (admits_read || repeats_read || answers_read)),
    .part_i(late_i.source.respond ? segment_i.part + 1'b1 : '0),
    .awaits_i(commits_i && admits_read && op.is_atomic), .waiting_o(atomic_waits_o),
    .original_valid_i, .original_i
  );

  logic others_pending_q, is_unanswered_q, unwritten_q;

  always_ff @(posedge clk_i) begin
    was <= resets_i ? '0 : stored;
    was.queued <= stored.queued && !early_i.source.respond && !clearing_i;
    if (opens_i) was.expected <= first_psn_i;
    resyncs_q <= admitted_i && resyncs;
    holds_evicted_q <= stored.holding && stored.held_rq == first_psn_i[15:0];
    others_pending_q <= (stored.pending & ~(16'd1 << early_number)) != '0;
    is_unanswered_q <= early_number == stored.answered[3:0] && stored.answered != stored.accepted;
  end

  // A respond event.
  logic in_error, own_rq, read_denied, read_fails, read_ends, answers, cleans_up, flushes_held;
  logic [4:0] credits;

  always_comb begin
    in_error = late_i.state == QP_ERROR;
    own_rq = !late_i.setup.uses_srq && late_i.setup.service != SERVICE_XRC;
    credits = own_rq ? credits_i : NO_CREDITS_GIVEN;
    answers_read = late_i.source.respond && was.has_pending && !late_i.pacing.held;
    read_denied = answers_read && !slot.is_atomic && faults_i.key;
    // A stale duplicate can cause that, so a DC or RD context drops only the one READ.
    read_fails = read_denied && !late_i.dynamic.on;
    read_ends = answers_read && segment_i.is_last || read_denied && late_i.dynamic.on;
    answers = late_i.source.respond && !was.has_pending && was.answer != NO_ANSWER;
    cleans_up = late_i.source.respond && !was.has_pending && was.answer == NO_ANSWER && in_error;
    flushes_held = cleans_up && was.holding;
    flushes_o = cleans_up && !was.holding && own_rq && rq_has_wqe_i;
    last_wqe_o = cleans_up && !was.holding && late_i.setup.uses_srq && !was.told_last_wqe;
    acts_o = answers_read || answers || flushes_held || flushes_o || last_wqe_o;

    emit_o = '0;
    emit_o.valid = answers_read || answers;
    emit_o.operation = OP_ACKNOWLEDGE;
    emit_o.syndrome = {AETH_ACK, credits};
    if (was.has_pending) begin
      {emit_o.psn, emit_o.msn} = {slot.psn + segment_i.part, slot.msn};
      if (slot.is_atomic) emit_o.operation = OP_ATOMIC_ACKNOWLEDGE;
      else if (faults_i.key) emit_o.syndrome = {AETH_NAK, NAK_ACCESS};
      else begin
        {emit_o.has_payload, emit_o.after_writes} = {1'b1, unwritten_q};
        case ({segment_i.is_first, segment_i.is_last})
          2'b11: emit_o.operation = OP_READ_RESPONSE_ONLY;
          2'b10: emit_o.operation = OP_READ_RESPONSE_FIRST;
          2'b01: emit_o.operation = OP_READ_RESPONSE_LAST;
          default: emit_o.operation = OP_READ_RESPONSE_MIDDLE;
        endcase
      end
    end else begin
      {emit_o.psn, emit_o.msn} = {was.expected - psn_t'(was.answer == ANSWER_ACK), was.msn};
      if (was.answer == ANSWER_RNR) emit_o.syndrome = {AETH_RNR, late_i.setup.min_rnr_timer};
      if (was.answer >= ANSWER_SEQUENCE) emit_o.syndrome = {AETH_NAK, 3'd0, was.answer[1:0]};
      if (late_i.dynamic.is_rd && was.answer == ANSWER_INVALID_RD) begin
        emit_o.syndrome = {AETH_NAK, NAK_INVALID_RD};
      end
    end
  end

  // A request.
  logic reliable, is_read, too_long, clears, evicts, aborts;
  psn_t next_msn;
  index_t cq;

  always_comb begin
    reliable = is_reliable(late_i.setup.service);
    is_read = op.is_read || op.is_atomic;
    too_long = verdict.status == STATUS_LOCAL_LENGTH;
    next_msn = was.msn + 1'b1;
    cq = late_i.setup.service == SERVICE_XRC || late_i.dynamic.is_rd && late_i.dynamic.serves ?
        late_i.rq_setup.xrc_cq : late_i.setup.receive_cq;
    clears = service_i.connects || service_i.frees || resyncs_q;
    evicts = service_i.evicts && holds_evicted_q;
    aborts = clears && was.holding || evicts;
    admits_read = verdict.accepted && is_read;
    repeats_read = verdict.is_behind && is_read && found && !segment_i.too_long;
    takes_o = verdict.uses_wqe && !was.holding;
    request_error_o = reliable && verdict.invalid && !late_i.dynamic.on;
    access_error_o = reliable && verdict.denied && !late_i.dynamic.on || read_fails;
    fails_o = request_error_o || access_error_o || !late_i.dynamic.on &&
        verdict.spoils_wqe && !(too_long && late_i.setup.service == SERVICE_UD);

    filled = '{
      is_atomic: op.is_atomic, psn: late_i.packet.fields.psn, last_part: segment_i.last_part,
      range: range_i, pd: pd_i, msn: next_msn
    };
    if (verdict.is_behind) {filled.pd, filled.msn} = {slot.pd, slot.msn};

    report_o.valid = flushes_held || flushes_o || verdict.spoils_wqe || aborts ||
        verdict.uses_wqe && op.ends;
    report_o.cq = was.holding ? was.held_cq : cq;
    report_o.rq = was.holding ? was.held_rq : late_i.rq;
    report_o.index = wqe_index_o;
    report_o.status = late_i.source.respond ? STATUS_FLUSHED :
        aborts ? STATUS_REMOTE_ABORTED : verdict.status;
  end

  logic owes, joins;

  always_comb begin
    now = was;
    if (clears) begin
      {now.in_send, now.in_write, now.nak_sent, now.has_pending, now.pending} = '0;
      {now.accepted, now.answered, now.wrapped} = '0;
      now.answer = resyncs_q ? ANSWER_ACK : NO_ANSWER;
      now.refusal = NO_ANSWER;
    end
    if (service_i.connects) now.msn = late_i.packet.fields.immediate[23:0] + 1'b1;
    if (resyncs_q) now.msn = next_msn;
    if (service_i.connects || resyncs_q) now.expected = late_i.packet.fields.psn + 1'b1;

    if (verdict.accepted || verdict.runs && !reliable) begin
      now.in_send = verdict.accepted && op.is_send && !op.ends;
      now.in_write = verdict.accepted && op.is_write && !op.ends;
      now.offset = total_o;
    end
    if (verdict.accepted) begin
      now.expected = late_i.packet.fields.psn + (op.is_read ? segment_i.last_part : '0) + 1'b1;
      if (op.ends) now.msn = next_msn;
    end
    {now.held_index, now.held_rq, now.held_cq} = {report_o.index, report_o.rq, report_o.cq};
    now.holding = (was.holding || takes_o) && !report_o.valid;
    if (last_wqe_o) now.told_last_wqe = 1'b1;

    if (admits_read || repeats_read) {now.has_pending, now.pending[number]} = '1;
    if (admits_read) now.accepted = was.accepted + 1'b1;
    if (admits_read && &number) now.wrapped = 1'b1;
    if (read_ends) {now.has_pending, now.pending[number]} = {others_pending_q, 1'b0};
    if (read_ends && !read_fails && is_unanswered_q) now.answered = was.answered + 1'b1;

    if (verdict.is_ahead && !was.nak_sent) {now.nak_sent, now.answer} = {1'b1, ANSWER_SEQUENCE};
    if (verdict.is_ahead && late_i.dynamic.on && was.refusal != NO_ANSWER) now.answer = was.refusal;
    if (verdict.is_behind && (!is_read || segment_i.too_long) && was.answer == NO_ANSWER) begin
      now.answer = ANSWER_ACK;
    end
    if (reliable) begin
      if (verdict.invalid) now.answer = late_i.dynamic.foreign ? ANSWER_INVALID_RD : ANSWER_INVALID;
      if (verdict.denied) now.answer = ANSWER_ACCESS;
      if (verdict.not_ready) {now.nak_sent, now.answer} = {1'b1, ANSWER_RNR};
      if (verdict.spoils_wqe) now.answer = too_long ? ANSWER_INVALID : ANSWER_OPERATION;
      if (verdict.accepted) begin
        now.nak_sent = 1'b0;
        now.answer = !is_read && (late_i.packet.fields.ack_request || was.answer != NO_ANSWER) ?
            ANSWER_ACK : NO_ANSWER;
      end
    end
    if (verdict.invalid || verdict.denied || verdict.spoils_wqe) now.refusal = now.answer;
    if (evicts) now.refusal = ANSWER_INVALID_RD;
    if (!late_i.dynamic.on) now.refusal = NO_ANSWER;
    if (answers) now.answer = NO_ANSWER;
    if (read_fails || modified_i && enters_error_i || late_i.source.failure) begin
      {now.has_pending, now.pending, now.answer} = {17'd0, NO_ANSWER};
    end
    if (late_i.source.failure && late_i.failure.refuses) begin
      {now.expected, now.msn} = {late_i.failure.psn, late_i.failure.msn};
      now.answer = ANSWER_OPERATION;
    end

    // A turn with nothing to do is harmless, so this errs that way where it saves logic.
    owes = enters_error_i || posts_i && in_error || answers_read || acts_o && in_error ||
        late_i.pacing.resumes || resyncs_q || reliable && verdict.arrives &&
        (!verdict.accepted || is_read || late_i.packet.fields.ack_request);
    joins = owes && !was.queued;
    now.queued = was.queued || owes;
  end

  assign {expected_o, msn_o} = {was.expected, was.msn};
  assign advances_o = resyncs_q || verdict.arrives && !verdict.is_behind;

  always_ff @(posedge clk_i) begin
    joins_o <= commits_i && joins && !rst_i;
    only_ack_o <= verdict.accepted && !is_read;
    // A READ must see what any earlier request wrote, on whichever queue pair.
    if (commits_i && emit_o.valid && emit_o.has_payload || rst_i) unwritten_q <= 1'b0;
    if (commits_i && verdict.accepted && !op.is_read) unwritten_q <= 1'b1;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (commits_i && (takes_o || flushes_o)) takes_only_a_posted_receive: assert (rq_has_wqe_i);
    end
  end
`endif
endmodule
