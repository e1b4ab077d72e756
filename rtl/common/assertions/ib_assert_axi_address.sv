// The rules that AXI4's two address channels share.
`ifndef SYNTHESIS
module ib_assert_axi_address #(
  parameter int ADDRESS_BITS = 48,  // at least 12
  parameter int BYTES        = 64,
  parameter int ID_BITS      = 1
) (
  input logic                    clk_i,
  input logic                    rst_i,
  input logic                    valid_i,
  input logic                    ready_i,
  input logic [ID_BITS-1:0]      id_i,
  input logic [ADDRESS_BITS-1:0] addr_i,
  input logic [7:0]              len_i,
  input logic [2:0]              size_i,
  input logic [1:0]              burst_i
);
  localparam logic [1:0] FIXED = 0, INCR = 1, WRAP = 2;
  localparam int PAGE_BYTES = 4096;

  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_handshake #(.WIDTH(ID_BITS + 13 + ADDRESS_BITS)) u_offer (
    .clk_i, .rst_i, .valid_i, .ready_i, .data_i({id_i, len_i, size_i, burst_i, addr_i})
  );

  always_ff @(posedge clk_i) begin
    if (checking && valid_i) begin
      automatic int beats = int'(len_i) + 1;
      automatic int offset = int'(addr_i[$clog2(PAGE_BYTES)-1:0]);
      automatic int aligned = offset >> size_i << size_i;
      a_beat_fits_the_bus: assert (1 << size_i <= BYTES);
      the_burst_type_is_not_reserved: assert (burst_i inside {FIXED, INCR, WRAP});
      a_burst_stays_within_4_kib: assert (burst_i != INCR || aligned + (beats << size_i) <= PAGE_BYTES);
      a_fixed_burst_has_at_most_16_beats: assert (burst_i != FIXED || beats <= 16);
      a_wrapping_burst_has_2_4_8_or_16_beats: assert (burst_i != WRAP || beats inside {2, 4, 8, 16});
      a_wrapping_burst_is_aligned: assert (burst_i != WRAP || offset == aligned);
    end
  end
endmodule
`endif
