// AXI4-Stream with one packet to a frame, from byte 0 and with no gaps.
`ifndef SYNTHESIS
module ib_assert_axi_stream #(
  parameter int BYTES     = 64,
  parameter int USER_BITS = 1
) (
  input logic                 clk_i,
  input logic                 rst_i,
  input logic                 tvalid_i,
  input logic                 tready_i,
  input logic [8*BYTES-1:0]   tdata_i,
  input logic [BYTES-1:0]     tkeep_i,
  input logic                 tlast_i,
  input logic [USER_BITS-1:0] tuser_i
);
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_handshake #(.WIDTH(USER_BITS + 1 + 9 * BYTES)) u_beat (
    .clk_i, .rst_i, .valid_i(tvalid_i), .ready_i(tready_i),
    .data_i({tuser_i, tlast_i, tkeep_i, tdata_i})
  );

  always_ff @(posedge clk_i) begin
    if (checking && tvalid_i) begin
      only_the_last_beat_is_short: assert (tlast_i || &tkeep_i);
      bytes_start_at_zero_with_no_gap: assert (tkeep_i[0] && (tkeep_i >> 1 & ~tkeep_i) == '0);
    end
  end
endmodule
`endif
