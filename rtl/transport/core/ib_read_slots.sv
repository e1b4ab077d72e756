// Each queue pair's latest READs and atomics, and the RETH of its WRITE in progress. It holds an
// event in the front stage while it finds the slot that the event needs: a cycle more, or for a
// repeated request three for each slot that it has to look at, newest first.
module ib_read_slots
  import ib_host_pkg::*, ib_core_pkg::*, ib_responder_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  index_t      coming_qp_i,  // of the event that is in the front stage next cycle

  // The front stage.
  input  step_t       front_i,
  input  logic        steady_i,  // no earlier event can still change the slots
  input  logic        leaves_i,  // the event moves on
  output logic        ready_o,   // the search is over
  output slot_t       front_slot_o,

  // The early stage. For a response, part_o is the number of packets sent. For a repeated request
  // it counts the slot's PSNs after the request's own, and so limits the request's last part.
  output psn_t        part_o,
  output logic [3:0]  early_number_o,

  // The late stage.
  input  index_t      qp_i,
  input  logic        commits_i,
  input  responder_t  context_i,    // as the event leaves it
  output logic        found_o,      // the slot holds the PSN of a repeated request
  output logic [3:0]  number_o,     // a new read's is the next in the ring
  output slot_t       slot_o,
  output logic [63:0] original_o,   // what the slot's atomic found
  input  logic        fills_i,      // writes the slot,
  input  slot_t       slot_i,
  input  logic        sets_part_i,  // and its number of packets sent
  input  psn_t        part_i,

  // An atomic's result comes later, and nothing else may happen until it has.
  input  logic        awaits_i,
  output logic        waiting_o,
  input  logic        original_valid_i,
  input  logic [63:0] original_i
);
  localparam int QP_BITS = $clog2(QPS);

  // The part of the context that the front stage needs.
  typedef struct packed {
    logic             has_pending;
    logic [READS-1:0] pending;
    logic [3:0]       accepted;
    logic             wrapped;
    psn_t             expected;
  } peek_t;

  function automatic logic [3:0] lowest(logic [READS-1:0] slots);
    lowest = '0;
    for (int s = READS - 1; s >= 0; s--) if (slots[s]) lowest = 4'(s);
  endfunction

  // The WRITEs' entries lie after all the slots.
  function automatic logic [QP_BITS+4:0] entry(logic is_write, logic [3:0] number, index_t qp);
    return {is_write, is_write ? 4'd0 : number, QP_BITS'(qp & 16'(QPS - 1))};
  endfunction

  peek_t peek;

  ib_context_ram #(.WIDTH($bits(peek_t)), .DEPTH(QPS), .BYPASS(0)) u_peeks (
    .clk_i, .write_i(commits_i), .write_index_i(qp_i),
    .write_data_i({context_i.has_pending, context_i.pending, context_i.accepted[3:0],
                   context_i.wrapped, context_i.expected}),
    .read_index_i(coming_qp_i), .read_data_o(peek)
  );

  operation_t op;
  logic [READS-1:0] older;  // the pending slots from the next to be filled up
  logic is_read, looks, is_match, looked_q, searches_q, searched_q, found_q;
  logic is_write_q, late_is_write_q, unused;
  logic [1:0] phase_q;  // of looking at one slot: address, comparison, verdict
  logic [3:0] age_q, number;
  logic [63:0] original;
  psn_t psns_left, psns_left_q, packets_sent;
  logic responds_q;
  logic [QP_BITS+3:0] awaited_q;

  assign unused = ^{front_i, context_i, op};

  always_comb begin
    op = front_i.source.packet ? front_i.hint.op : '0;
    is_read = op.is_read || op.is_atomic;
    looks = is_read || front_i.source.respond && peek.has_pending || op.is_write && !op.starts;
    older = peek.pending & '1 << peek.accepted;
    number = front_i.source.respond ? (older != '0 ? lowest(older) : lowest(peek.pending)) :
        searches_q ? peek.accepted + ~age_q : peek.accepted;
    ready_o = !looks || (searches_q ? searched_q : looked_q);
  end

  assign psns_left = front_slot_o.last_psn - front_i.packet.fields.psn;
  assign is_match = (peek.wrapped || age_q < peek.accepted) &&
      front_slot_o.is_atomic == op.is_atomic && psns_left <= front_slot_o.last_part;
  assign part_o = responds_q ? packets_sent : psns_left_q;

  always_ff @(posedge clk_i) begin
    looked_q <= 1'b1;
    searches_q <= is_read && is_before(front_i.packet.fields.psn, peek.expected);
    if (searches_q && !searched_q) begin
      phase_q <= phase_q == 2 ? '0 : phase_q + 1'b1;
      if (phase_q == 2 && (found_q || &age_q)) searched_q <= 1'b1;
      else if (phase_q == 2) age_q <= age_q + 1'b1;
    end
    if (!searches_q) {phase_q, age_q} <= '0;
    if (leaves_i || !steady_i) {looked_q, searches_q, searched_q} <= '0;
    {found_q, early_number_o, is_write_q} <= {is_match, number, op.is_write};
    {found_o, number_o, late_is_write_q} <= {found_q, early_number_o, is_write_q};
    {responds_q, psns_left_q} <= {front_i.source.respond, psns_left};
    {slot_o, original_o} <= {front_slot_o, original};

    if (awaits_i) {waiting_o, awaited_q} <= {1'b1, number_o, QP_BITS'(qp_i)};
    if (original_valid_i || rst_i) waiting_o <= 1'b0;
  end

  ib_ram #(.WIDTH($bits(slot_t)), .DEPTH((READS + 1) * QPS)) u_slots (
    .clk_i, .write_i(fills_i), .write_address_i(entry(late_is_write_q, number_o, qp_i)),
    .write_data_i(slot_i), .read_i(1'b1), .read_address_i(entry(op.is_write, number, front_i.qp)),
    .read_data_o(front_slot_o)
  );

  ib_ram #(.WIDTH(24), .DEPTH(READS * QPS)) u_parts (
    .clk_i, .write_i(sets_part_i), .write_address_i({number_o, QP_BITS'(qp_i)}),
    .write_data_i(part_i), .read_i(1'b1), .read_address_i({number, QP_BITS'(front_i.qp)}),
    .read_data_o(packets_sent)
  );

  ib_ram #(.WIDTH(64), .DEPTH(READS * QPS)) u_originals (
    .clk_i, .write_i(original_valid_i), .write_address_i(awaited_q), .write_data_i(original_i),
    .read_i(1'b1), .read_address_i({number, QP_BITS'(front_i.qp)}), .read_data_o(original)
  );
endmodule
