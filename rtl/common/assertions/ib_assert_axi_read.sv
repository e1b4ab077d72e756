// AXI4's read channels, both the manager's rules and the subordinate's. There is no ARLOCK.
`ifndef SYNTHESIS
module ib_assert_axi_read #(
  parameter int ADDRESS_BITS = 48,
  parameter int BYTES        = 64,
  parameter int ID_BITS      = 1
) (
  input logic                    clk_i,
  input logic                    rst_i,

  input logic                    arvalid_i,
  input logic                    arready_i,
  input logic [ID_BITS-1:0]      arid_i,
  input logic [ADDRESS_BITS-1:0] araddr_i,
  input logic [7:0]              arlen_i,
  input logic [2:0]              arsize_i,
  input logic [1:0]              arburst_i,

  input logic                    rvalid_i,
  input logic                    rready_i,
  input logic [ID_BITS-1:0]      rid_i,
  input logic [8*BYTES-1:0]      rdata_i,
  input logic [1:0]              rresp_i,
  input logic                    rlast_i
);
  localparam logic [1:0] EXOKAY = 1;
  localparam int IDS = 2 ** ID_BITS;

  logic checking;
  logic [7:0] lengths[IDS][$];  // of each ID's open bursts, oldest first
  logic [IDS-1:0][7:0] beat_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_axi_address #(.ADDRESS_BITS(ADDRESS_BITS), .BYTES(BYTES), .ID_BITS(ID_BITS)) u_ar (
    .clk_i, .rst_i, .valid_i(arvalid_i), .ready_i(arready_i), .id_i(arid_i), .addr_i(araddr_i),
    .len_i(arlen_i), .size_i(arsize_i), .burst_i(arburst_i)
  );
  ib_assert_handshake #(.WIDTH(ID_BITS + 3 + 8 * BYTES)) u_r (
    .clk_i, .rst_i, .valid_i(rvalid_i), .ready_i(rready_i),
    .data_i({rid_i, rresp_i, rlast_i, rdata_i})
  );

  always_ff @(posedge clk_i) begin
    if (checking && rvalid_i) begin
      read_data_follows_an_address_with_its_id: assert (lengths[rid_i].size() > 0);
      rlast_marks_the_last_beat: assert (rlast_i == (beat_q[rid_i] == lengths[rid_i][0]));
      no_read_is_exclusive: assert (rresp_i != EXOKAY);
      if (rready_i) beat_q[rid_i] <= rlast_i ? '0 : beat_q[rid_i] + 1'b1;
      if (rready_i && rlast_i) void'(lengths[rid_i].pop_front());
    end
    if (checking && arvalid_i && arready_i) lengths[arid_i].push_back(arlen_i);
    if (rst_i) begin
      for (int id = 0; id < IDS; id++) lengths[id].delete();
      beat_q <= '0;
    end
  end
endmodule
`endif
