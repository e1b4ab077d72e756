// Notices a peer that has stopped sending flow-control packets. Time is counted in received words
// and cut into periods; expired_o pulses after each period in which an operational VL was silent.
// So a silence of two periods always trips it, and one shorter than a period never does.
module ib_flow_watchdog #(
  parameter int VLS          = 4,
  parameter int PERIOD_WORDS = 12500
) (
  input  logic clk_i,
  input  logic clear_i,

  input  logic           word_i,
  input  logic [VLS-1:0] operational_i,
  input  logic [VLS-1:0] heard_i,

  output logic expired_o
);
  localparam int COUNT_BITS = $clog2(PERIOD_WORDS);

  if (PERIOD_WORDS < 2) begin : g_bad_period
    $error("ib_flow_watchdog: PERIOD_WORDS must be at least 2");
  end

  logic [COUNT_BITS-1:0] words_q;
  logic [VLS-1:0] excused_q, excused;
  logic period_ends;

  assign excused = excused_q | heard_i | ~operational_i;
  assign period_ends = word_i && words_q == COUNT_BITS'(PERIOD_WORDS - 1);

  always_ff @(posedge clk_i) begin
    expired_o <= !clear_i && period_ends && excused != '1;
    excused_q <= excused;
    if (word_i) words_q <= words_q + 1'b1;
    if (clear_i || period_ends) {words_q, excused_q} <= '0;
  end

endmodule
