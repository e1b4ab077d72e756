// Chooses for every four cycles a fresh LTP, a kept one or a null one.
//
// Every bad LTP and every request is answered with a null LTP, so the loss of either is repaired
// with no timer. Nothing is acknowledged: an LTP counts as delivered once the peer has been heard
// for a round trip without a request. Fresh LTPs stop a quarter of the buffer after the peer was
// last heard. So the round trip must fit in the other three quarters.
module ib_opa_replay
  import ib_opa_pkg::*;
#(
  parameter int LTPS = 128
) (
  input  logic       clk_i,
  input  logic       rst_i,

  input  logic       bad_i,  // these six are the receiver's
  input  logic       lost_i,
  input  number_t    expected_i,
  input  logic       heard_i,
  input  logic       request_i,
  input  number_t    wanted_i,

  output logic       take_o,   // asks for a fresh beat
  output logic       start_o,  // the first of its LTP
  input  beat_t      beat_i,   // a cycle later
  input  logic [1:0] credit_i,

  output logic [1:0] phase_o,
  output beat_t      beat_o,
  output logic [1:0] credit_o,

  output logic       replayed_o,  // once for each LTP that is sent again
  output logic       failed_o     // the peer wanted an LTP that is gone; stays until a reset
);
  localparam int SLOT_BITS = $clog2(LTPS);
  localparam logic [SLOT_BITS-1:0] MOST_UNHEARD = SLOT_BITS'(LTPS / 4);

  if (LTPS < 32 || LTPS > 4096 || LTPS != 2 ** SLOT_BITS) begin : g_bad_depth
    $error("the replay buffer must hold a power of two of LTPs, from 32 to 4096");
  end

  typedef enum logic [1:0] {NULLS, FRESH, KEPT} source_e;
  typedef struct packed {
    source_e    source;
    number_t    number;
    logic [1:0] phase;
  } place_t;

  place_t now_q, late_q;
  source_e source;
  number_t cursor_q, newest_q, age;
  notice_t notice;
  beat_t null_beat;
  logic [SLOT_BITS-1:0] unheard_q;
  logic [$bits(beat_t)+1:0] kept;
  logic owes_null_q, too_far;

  assign take_o     = now_q.source == FRESH;
  assign start_o    = take_o && now_q.phase == 0;
  assign replayed_o = now_q.source == KEPT && now_q.phase == 0;
  assign too_far    = unheard_q == MOST_UNHEARD;
  assign age        = newest_q - wanted_i;
  assign notice     = '{request: lost_i, expected: expected_i, next: late_q.number};
  assign null_beat  = control_beat(NULL, 60'(notice));

  always_comb begin
    if (owes_null_q || failed_o) source = NULLS;
    else if (cursor_q != newest_q) source = KEPT;
    else source = too_far ? NULLS : FRESH;
  end

  ib_ram #(.WIDTH($bits(kept)), .DEPTH(4 * LTPS)) u_kept (
    .clk_i,
    .write_i(late_q.source == FRESH), .write_address_i(late_q[SLOT_BITS+1:0]),
    .write_data_i({credit_i, beat_i}),
    .read_i(1'b1), .read_address_i(now_q[SLOT_BITS+1:0]), .read_data_o(kept)
  );

  always_ff @(posedge clk_i) begin
    now_q.phase <= now_q.phase + 1'b1;
    if (now_q.phase == 3) begin
      now_q.source <= source;
      now_q.number <= cursor_q;
      owes_null_q  <= 1'b0;
      if (source != NULLS) cursor_q <= cursor_q + 1'b1;
      if (source == FRESH) newest_q <= newest_q + 1'b1;
      // Kept LTPs count too, or each failed replay would let the sender get further ahead.
      if (source != NULLS && !too_far) unheard_q <= unheard_q + 1'b1;
    end
    if (heard_i) unheard_q <= '0;
    if (bad_i || request_i) owes_null_q <= 1'b1;
    if (request_i) begin
      if (age >> SLOT_BITS == 0) cursor_q <= wanted_i;
      else failed_o <= 1'b1;
    end
    if (rst_i) begin
      {now_q, cursor_q, newest_q, owes_null_q, failed_o} <= '0;
      unheard_q <= MOST_UNHEARD;
    end
  end

  always_ff @(posedge clk_i) begin
    late_q  <= now_q;
    phase_o <= late_q.phase;
    case (late_q.source)
      FRESH:   {credit_o, beat_o} <= {credit_i, beat_i};
      KEPT:    {credit_o, beat_o} <= kept;
      default: {credit_o, beat_o} <= late_q.phase == 0 ? {2'd0, null_beat} : '0;
    endcase
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      replays_only_what_it_keeps: assert (int'(number_t'(newest_q - cursor_q)) <= LTPS);
      never_runs_too_far_ahead: assert (unheard_q <= MOST_UNHEARD);
    end
  end
`endif
endmodule
