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
  input  logic        clearing_i,   // the contexts are being cleared after reset
  input  index_t      coming_qp_i,  // of the event that is in the front stage next cycle

  // The front stage.
  input  step_t       front_i,
  input  logic        steady_i,      // no earlier event can still change what this one looks up
  input  logic        leaves_i,      // the event moves on
  output logic        ready_o,       // its slot has been found
  output sge_t        slot_range_o,  // of the READ being answered, or the WRITE in progress
  output index_t      slot_pd_o,

  // The early stage.
  input  step_t       early_i,
  input  logic        admitted_i,   // the queue pair may have the packet
  input  logic        resets_i,     // a command moves it to Reset,
  input  logic        opens_i,      // or from Init to RTR,
  input  psn_t        first_psn_i,  // with this PSN; also the receive queue of an RD eviction
  input  index_t      taken_i,      // the index of the receive queue's next WQE
  input  logic [31:0] length_i,     // of the receive WQE, or the DMA length
  output psn_t        part_o,       // for ib_segmenter: see ib_read_slots

  // The late stage. An output counts only in a cycle that commits.
  input  step_t       late_i,
  input  logic        commits_i,
  input  logic        modified_i,       // a command changes the queue pair
  input  logic        enters_error_i,   // for any cause
  input  logic        posts_i,          // a doorbell for this queue pair's own receive queue
  input  logic        rq_has_wqe_i,
  input  logic [4:0]  credits_i,        // the code for the WQEs in the receive queue
  input  segment_t    segment_i,
  input  faults_t     faults_i,
  input  sge_t        range_i,          // the range and the PD whose key was checked
  input  index_t      pd_i,
  output verdict_t    verdict_o,
  output index_t      wqe_index_o,      // of the receive WQE that the event uses
  output logic [31:0] offset_o,         // of the payload in its message,
  output logic [31:0] total_o,          // and of the byte after it
  output emit_t       emit_o,           // the response to send,
  output logic [63:0] original_o,       // and its AtomicAckETH
  output report_t     report_o,         // the completion of a receive
  output logic        acts_o,           // a respond event does something
  output logic        takes_o,          // the queue's next WQE, for a request
  output logic        flushes_o,        // the same, to flush it
  output logic        fails_o,          // the queue pair enters Error
  output logic        request_error_o,  // three notices
  output logic        access_error_o,
  output logic        last_wqe_o,
  output psn_t        expected_o,       // these two as the event found them
  output psn_t        msn_o,
  input  service_t    service_i,        // from ib_bindings, for DC and RD
  output logic        advances_o,       // a request or RESYNC that is no duplicate

  // A cycle after the commit.
  output logic        joins_o,     // the queue pair joins the response queue,
  output logic        only_ack_o,  // and owes no more than an ACK

  // An atomic's result, from ib_atomic_unit. No event runs while it is awaited.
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
    if (opens_i) {was.expected, was.ack_end} <= {2{first_psn_i}};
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
    credits = late_i.dynamic.is_rd ? '0 : own_rq ? credits_i : NO_CREDITS_GIVEN;
    answers_read = late_i.source.respond && was.has_pending && !late_i.pacing.held;
    read_denied = answers_read && !slot.is_atomic && faults_i.key;
    // A repeat's region may rightly be gone by now, so it just stops. A DC or RD context has other
    // peers to serve, so it ends only the one READ.
    read_fails = read_denied && !slot.repeated && !late_i.dynamic.on;
    read_ends = answers_read && segment_i.is_last || read_denied;
    answers = late_i.source.respond && !was.has_pending && was.answer != NO_ANSWER;
    cleans_up = late_i.source.respond && !was.has_pending && was.answer == NO_ANSWER && in_error;
    flushes_held = cleans_up && was.holding;
    flushes_o = cleans_up && !was.holding && own_rq && rq_has_wqe_i;
    last_wqe_o = cleans_up && !was.holding && late_i.setup.uses_srq && !was.told_last_wqe;
    acts_o = answers_read || answers || flushes_held || flushes_o || last_wqe_o;

    emit_o = '0;
    emit_o.valid = answers_read && !(read_denied && slot.repeated) || answers;
    emit_o.operation = OP_ACKNOWLEDGE;
    emit_o.syndrome = {AETH_ACK, credits};
    if (was.has_pending) begin
      {emit_o.psn, emit_o.msn} = {slot.psn + segment_i.part, slot.msn};
      if (slot.is_atomic) emit_o.operation = OP_ATOMIC_ACKNOWLEDGE;
      else if (faults_i.key) emit_o.syndrome = {AETH_NAK, NAK_ACCESS};
      else begin
        {emit_o.has_payload, emit_o.after_writes} = {1'b1, unwritten_q};
        emit_o.is_repeat = slot.repeated;
        case ({segment_i.is_first, segment_i.is_last})
          2'b11: emit_o.operation = OP_READ_RESPONSE_ONLY;
          2'b10: emit_o.operation = OP_READ_RESPONSE_FIRST;
          2'b01: emit_o.operation = OP_READ_RESPONSE_LAST;
          default: emit_o.operation = OP_READ_RESPONSE_MIDDLE;
        endcase
      end
    end else if (was.answer == ANSWER_ACK) begin
      {emit_o.psn, emit_o.msn} = {was.ack_end - psn_t'(1), was.ack_msn};
    end else begin
      {emit_o.psn, emit_o.msn} = {was.expected, was.msn};
      if (was.answer == ANSWER_RNR) emit_o.syndrome = {AETH_RNR, late_i.setup.min_rnr_timer};
      if (was.answer >= ANSWER_SEQUENCE) emit_o.syndrome = {AETH_NAK, 3'd0, was.answer[1:0]};
      if (was.answer == ANSWER_INVALID_RD) emit_o.syndrome = {AETH_NAK, NAK_INVALID_RD};
    end
  end

  // A request.
  logic reliable, is_read, refused, gives_notice, goes_on, keeps_wqe, clears, evicts, aborts;
  psn_t next_msn, last_psn;
  index_t cq;

  always_comb begin
    reliable = is_reliable(late_i.setup.service);
    is_read = op.is_read || op.is_atomic;
    last_psn = late_i.packet.fields.psn + (op.is_read ? segment_i.last_part : '0);
    next_msn = was.msn + 1'b1;
    cq = late_i.setup.service == SERVICE_XRC || late_i.dynamic.is_rd && late_i.dynamic.serves ?
        late_i.rq_setup.xrc_cq : late_i.setup.receive_cq;
    clears = service_i.connects || service_i.frees || resyncs_q;
    evicts = service_i.evicts && holds_evicted_q;
    aborts = clears && was.holding || evicts;
    admits_read = verdict.accepted && is_read;
    repeats_read = verdict.is_behind && is_read && found &&
        (segment_i.is_last || segment_i.is_beyond);
    takes_o = verdict.uses_wqe && !was.holding;

    refused = reliable && (verdict.invalid || verdict.denied);
    gives_notice = refused && !late_i.dynamic.on && !verdict.blames_wqe;
    request_error_o = gives_notice && (verdict.bad_opcode || verdict.wrong_queue);
    access_error_o = gives_notice && !verdict.bad_opcode && !verdict.wrong_queue || read_fails;
    // UC and UD outlive a SEND that is too long, and UC without an SRQ even keeps the WQE.
    goes_on = verdict.overflows && !reliable;
    keeps_wqe = goes_on && late_i.setup.service == SERVICE_UC && !late_i.setup.uses_srq;
    fails_o = read_fails || !late_i.dynamic.on &&
        (refused || verdict.spoils_wqe && !goes_on || verdict.accepted && faults_i.ieth);

    // A repeat changes only what is sent, and not which PSNs the slot answers for.
    filled = slot;
    if (!verdict.is_behind) begin
      {filled.is_atomic, filled.pd, filled.msn} = {op.is_atomic, pd_i, next_msn};
      {filled.last_psn, filled.last_part} = {last_psn, segment_i.last_part};
    end
    {filled.repeated, filled.psn} = {verdict.is_behind, late_i.packet.fields.psn};
    filled.range = range_i;

    report_o.valid = flushes_held || flushes_o || aborts || verdict.blames_wqe ||
        verdict.spoils_wqe && !keeps_wqe || verdict.accepted && verdict.uses_wqe && op.ends;
    report_o.cq = was.holding ? was.held_cq : cq;
    report_o.rq = was.holding ? was.held_rq : late_i.rq;
    report_o.index = wqe_index_o;
    report_o.status = late_i.source.respond ? STATUS_FLUSHED :
        aborts ? STATUS_REMOTE_ABORTED : verdict.status;
  end

  logic owes, joins;

  always_comb begin
    now = was;

    // DC and RD start afresh.
    if (clears) begin
      {now.in_send, now.in_write, now.nak_sent, now.has_pending, now.pending} = '0;
      {now.accepted, now.answered, now.wrapped} = '0;
      now.answer = resyncs_q ? ANSWER_ACK : NO_ANSWER;
      now.refusal = NO_ANSWER;
    end
    if (service_i.connects) now.msn = late_i.packet.fields.immediate[23:0] + 1'b1;
    if (resyncs_q) now.msn = next_msn;
    if (service_i.connects || resyncs_q) now.expected = late_i.packet.fields.psn + 1'b1;

    // The message in progress, and its receive WQE.
    if (verdict.accepted || verdict.runs && !reliable) begin
      now.in_send = verdict.accepted && op.is_send && !op.ends;
      now.in_write = verdict.accepted && op.is_write && !op.ends;
      now.offset = total_o;
    end
    if (verdict.accepted) begin
      now.expected = last_psn + 1'b1;
      if (op.ends) now.msn = next_msn;
    end
    if (service_i.connects || resyncs_q || verdict.accepted && !is_read) begin
      now.ack_end = late_i.packet.fields.psn + 1'b1;
      now.ack_msn = now.msn;
    end
    {now.held_index, now.held_rq, now.held_cq} = {report_o.index, report_o.rq, report_o.cq};
    now.holding = (was.holding || takes_o) && !report_o.valid;
    if (last_wqe_o) now.told_last_wqe = 1'b1;

    // The slots.
    if (admits_read || repeats_read) {now.has_pending, now.pending[number]} = '1;
    if (admits_read) now.accepted = was.accepted + 1'b1;
    if (admits_read && &number) now.wrapped = 1'b1;
    if (read_ends) {now.has_pending, now.pending[number]} = {others_pending_q, 1'b0};
    if (read_ends && !read_fails && is_unanswered_q) now.answered = was.answered + 1'b1;

    // The answer. Each of these is for another verdict.
    if (verdict.is_ahead && !was.nak_sent) {now.nak_sent, now.answer} = {1'b1, ANSWER_SEQUENCE};
    if (verdict.is_ahead && late_i.dynamic.on && was.refusal != NO_ANSWER) now.answer = was.refusal;
    if (verdict.is_behind && !is_read && was.answer == NO_ANSWER) now.answer = ANSWER_ACK;
    if (reliable) begin
      if (verdict.invalid) now.answer = verdict.wrong_queue ? ANSWER_INVALID_RD : ANSWER_INVALID;
      if (verdict.denied) now.answer = ANSWER_ACCESS;
      if (verdict.not_ready) {now.nak_sent, now.answer} = {1'b1, ANSWER_RNR};
      if (verdict.spoils_wqe) now.answer = verdict.overflows ? ANSWER_INVALID : ANSWER_OPERATION;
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

    // These overrule all of the above.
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
