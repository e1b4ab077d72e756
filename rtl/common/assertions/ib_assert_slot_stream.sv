// The slot stream: AXI4-Stream on which a packet starts in any 8-byte slot, and ends in a slot of
// two or six bytes. tlast says that no packet is open after the beat.
`ifndef SYNTHESIS
module ib_assert_slot_stream #(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input logic                  clk_i,
  input logic                  rst_i,
  input logic                  tvalid_i,
  input logic                  tready_i,
  input logic [8*BYTES-1:0]    tdata_i,
  input logic [SLOTS-1:0][7:0] tkeep_i,
  input logic                  tlast_i
);
  logic checking, open_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_handshake #(.WIDTH(1 + 9 * BYTES)) u_beat (
    .clk_i, .rst_i, .valid_i(tvalid_i), .ready_i(tready_i), .data_i({tlast_i, tkeep_i, tdata_i})
  );

  always_ff @(posedge clk_i) begin
    if (checking && tvalid_i && tready_i) begin
      automatic logic open = open_q, odd_slot = 1'b0, gap = 1'b0;
      for (int s = 0; s < SLOTS; s++) begin
        odd_slot |= !(tkeep_i[s] inside {8'h00, 8'h03, 8'h3f, 8'hff});
        gap |= open && tkeep_i[s] == '0;
        open = tkeep_i[s] == '1;
      end
      a_slot_has_0_2_6_or_8_bytes: assert (!odd_slot);
      a_packet_has_no_gap: assert (!gap);
      tlast_says_that_no_packet_is_open: assert (tlast_i == !open);
      open_q <= open;
    end
    if (rst_i) open_q <= 1'b0;
  end
endmodule
`endif
