// Both halves of flow control. A credit is room for one beat. Four LTPs carry one message, two bits
// each: a VL, and the credits that it gets back. Messages are replayed with their LTPs, so none is
// lost. The VL that is owed most goes first, and after a reset each is owed its whole buffer.
module ib_opa_credits
  import ib_opa_pkg::*;
#(
  parameter int VLS   = 4,
  parameter int BEATS = 512
) (
  input  logic           clk_i,
  input  logic           rst_i,

  input  logic [VLS-1:0] read_i,     // a beat leaves its buffer
  input  logic [VLS-1:0] dropped_i,  // a beat does not enter it
  input  logic           start_i,    // of a fresh LTP
  output logic [    1:0] bits_o,     // for that LTP, from the next cycle on

  input  logic           accept_i,
  input  logic [    1:0] bits_i,
  input  logic [VLS-1:0] sent_i,
  output logic [VLS-1:0] may_send_o
);
  typedef struct packed {
    vl_t        vl;
    logic [4:0] count;
  } message_t;
  typedef logic [$clog2(BEATS):0] owed_t;

  owed_t [MAX_VLS-1:0] owed;
  message_t returned, received;
  vl_t scanned_q, most_q;
  logic [7:0] sending_q;
  logic [5:0] receiving_q;
  logic [1:0] started_q, accepted_q;
  logic returns, receives;

  assign returns  = start_i && started_q == 0;
  assign returned = '{vl: most_q, count: owed[most_q] >> 5 != 0 ? '1 : 5'(owed[most_q])};
  assign bits_o   = sending_q[1:0];
  assign receives = accept_i && accepted_q == 3;
  assign received = {bits_i, receiving_q};

  always_ff @(posedge clk_i) begin
    scanned_q <= scanned_q + 1'b1;
    if (owed[scanned_q] > owed[most_q]) most_q <= scanned_q;
    if (start_i) begin
      started_q <= started_q + 1'b1;
      sending_q <= returns ? returned : sending_q >> 2;
    end
    if (accept_i) begin
      accepted_q  <= accepted_q + 1'b1;
      receiving_q <= received[7:2];
    end
    if (rst_i) {scanned_q, most_q, started_q, accepted_q, sending_q} <= '0;
  end

  for (genvar vl = VLS; vl < MAX_VLS; vl++) begin : g_absent
    assign owed[vl] = '0;
  end

  for (genvar vl = 0; vl < VLS; vl++) begin : g_vl
    owed_t owed_q, paid;
    logic [11:0] limit_q, unused_sent, unused_left;
    logic [ib_tx_pkg::BLOCK_BITS-1:0] unused_blocks;
    logic unused_seen;

    assign owed[vl] = owed_q;
    assign paid     = returns && most_q == vl ? owed_t'(returned.count) : '0;

    always_ff @(posedge clk_i) begin
      owed_q <= owed_q + owed_t'(read_i[vl]) + owed_t'(dropped_i[vl]) - paid;
      if (receives && received.vl == vl) limit_q <= limit_q + 12'(received.count);
      if (rst_i) {owed_q, limit_q} <= {owed_t'(BEATS), 12'd0};
    end

    ib_tx_credits u_count (
      .clk_i, .clear_i(rst_i), .flush_i(1'b0), .limit_i(limit_q),
      .waiting_i(1'b1), .blocks_i(1), .seen_o(unused_seen),
      .offer_o(may_send_o[vl]), .blocks_o(unused_blocks), .grant_i(sent_i[vl]),
      .fctbs_o(unused_sent), .credits_o(unused_left)
    );
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      one_beat_is_sent_at_a_time: assert ($onehot0(sent_i));
      if (returns) returns_only_what_it_owes: assert (int'(returned.count) <= int'(owed[returned.vl]));
    end
  end
`endif
endmodule
