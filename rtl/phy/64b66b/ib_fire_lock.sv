// Finds where a lane's Fire codewords start: slips a bit, lets the word with the slip in it pass,
// and tests the next. One clean word gives lock, since noise makes one only once in 2^32. Eight
// uncorrectable words in a row end it.
module ib_fire_lock (
  input  logic clk_i,
  input  logic rst_i,

  input  logic checked_i,
  input  logic clean_i,    // with checked_i
  input  logic decoded_i,
  input  logic failed_i,   // with decoded_i

  output logic slip_o,
  output logic locked_o
);
  logic settling_q;
  logic [2:0] failures_q;

  always_ff @(posedge clk_i) begin
    slip_o <= 1'b0;
    if (!locked_o && checked_i) begin
      locked_o   <= clean_i;
      slip_o     <= !clean_i && !settling_q;
      settling_q <= !clean_i && !settling_q;
    end else if (locked_o && decoded_i) begin
      failures_q <= failed_i ? failures_q + 1'b1 : '0;
      if (failed_i && &failures_q) locked_o <= 1'b0;
    end
    if (rst_i) {slip_o, locked_o, settling_q, failures_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (locked_o) holds_still_while_locked: assert (!slip_o && !settling_q);
      if (!locked_o) each_lock_starts_without_failures: assert (failures_q == '0);
    end
  end
`endif
endmodule
