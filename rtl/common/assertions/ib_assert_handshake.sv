// The rule of every AXI channel: what is offered stays on offer, unchanged, until it is taken.
`ifndef SYNTHESIS
module ib_assert_handshake #(
  parameter int WIDTH = 1
) (
  input logic             clk_i,
  input logic             rst_i,
  input logic             valid_i,
  input logic             ready_i,
  input logic [WIDTH-1:0] data_i
);
  logic checking, waits;
  bit waited_q;
  logic [WIDTH-1:0] offered_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  assign waits = checking && valid_i && !ready_i;

  always_ff @(posedge clk_i) begin
    if (checking && waited_q) begin
      valid_stays_until_ready: assert (valid_i);
      data_stays_until_ready: assert (!valid_i || data_i === offered_q);
    end
    if (waits && !waited_q) offered_q <= data_i;
    waited_q <= waits;
  end
endmodule
`endif
