// Says when the transport has nothing to do until an input or a timer prompts it. Each block that
// can hold work for long reports that. Between two such blocks work passes only through pipelines of
// a fixed length, which SETTLING_CYCLES covers; the longest is the 12 cycles of congestion control.
module ib_idle_watch (
  input  logic clk_i,
  input  logic rst_i,

  input  logic prompted_i,
  input  logic busy_i,
  output logic idle_o
);
  localparam int SETTLING_CYCLES = 16;

  logic [$clog2(SETTLING_CYCLES):0] rested_q;

  assign idle_o = rested_q[$clog2(SETTLING_CYCLES)];

  always_ff @(posedge clk_i) begin
    if (!idle_o) rested_q <= rested_q + 1'b1;
    if (prompted_i || busy_i || rst_i) rested_q <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (idle_o) work_never_comes_unprompted: assert (!busy_i);
    end
  end
`endif
endmodule
