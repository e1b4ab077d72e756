// Tells a module's assertions when they apply: after the first reset, and outside any reset.
// Like every module of this folder, it is for simulation and proofs, and synthesis never sees it.
`ifndef SYNTHESIS
module ib_assert_enable (
  input  logic clk_i,
  input  logic rst_i,
  output logic checking_o
);
  bit was_reset_q;  // a bit starts at zero

  always_ff @(posedge clk_i) if (rst_i) was_reset_q <= 1'b1;

  assign checking_o = was_reset_q && !rst_i;
endmodule
`endif
