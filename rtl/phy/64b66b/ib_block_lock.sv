// Block lock as in IEEE 802.3 Clause 49: slips until 64 sync headers in a row are good, and starts
// again when 16 of 64 are bad. After a slip, SETTLE beats go untested.
module ib_block_lock #(
  parameter int BLOCKS = 2,
  parameter int SETTLE = 9
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  input  logic [BLOCKS-1:0][1:0] headers_i,

  output logic                   slip_o,
  output logic                   locked_o,
  output logic                   error_o    // a bad header while locked
);
  localparam int WINDOW = 64;
  localparam int MOST_BAD = 15;

  logic [$clog2(SETTLE+1)-1:0] settling_q;
  logic [$clog2(WINDOW)-1:0] tested_q;
  logic [4:0] bad_q, bad;

  always_comb begin
    bad = bad_q;
    for (int b = 0; b < BLOCKS; b++) bad += 5'(headers_i[b][0] == headers_i[b][1]);
  end

  always_ff @(posedge clk_i) begin
    {slip_o, error_o} <= '0;
    if (valid_i && settling_q != '0) begin
      settling_q <= settling_q - 1'b1;
    end else if (valid_i) begin
      error_o  <= locked_o && bad != bad_q;
      tested_q <= tested_q + $bits(tested_q)'(BLOCKS);
      bad_q    <= bad;
      if (int'(bad) > (locked_o ? MOST_BAD : 0)) begin
        {locked_o, tested_q, bad_q} <= '0;
        slip_o <= 1'b1;
        settling_q <= $bits(settling_q)'(SETTLE);
      end else if (int'(tested_q) == WINDOW - BLOCKS) begin
        locked_o <= 1'b1;
        bad_q <= '0;
      end
    end
    if (rst_i) {slip_o, locked_o, error_o, settling_q, tested_q, bad_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (locked_o) holds_still_while_locked: assert (!slip_o && settling_q == '0);
      bad_headers_end_the_lock: assert (int'(bad_q) <= (locked_o ? MOST_BAD : 0));
    end
  end
`endif
endmodule
