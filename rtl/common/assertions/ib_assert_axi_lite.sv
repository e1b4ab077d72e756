// AXI4-Lite, both the manager's rules and the subordinate's.
`ifndef SYNTHESIS
module ib_assert_axi_lite #(
  parameter int ADDRESS_BITS = 12
) (
  input logic                    clk_i,
  input logic                    rst_i,

  input logic                    awvalid_i,
  input logic                    awready_i,
  input logic [ADDRESS_BITS-1:0] awaddr_i,
  input logic                    wvalid_i,
  input logic                    wready_i,
  input logic [31:0]             wdata_i,
  input logic [3:0]              wstrb_i,
  input logic                    bvalid_i,
  input logic                    bready_i,
  input logic [1:0]              bresp_i,

  input logic                    arvalid_i,
  input logic                    arready_i,
  input logic [ADDRESS_BITS-1:0] araddr_i,
  input logic                    rvalid_i,
  input logic                    rready_i,
  input logic [31:0]             rdata_i,
  input logic [1:0]              rresp_i
);
  localparam logic [1:0] EXOKAY = 1;

  logic checking;
  int addresses_q, words_q, reads_q;  // taken, and not yet answered

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_handshake #(.WIDTH(ADDRESS_BITS)) u_aw (
    .clk_i, .rst_i, .valid_i(awvalid_i), .ready_i(awready_i), .data_i(awaddr_i)
  );
  ib_assert_handshake #(.WIDTH(36)) u_w (
    .clk_i, .rst_i, .valid_i(wvalid_i), .ready_i(wready_i), .data_i({wstrb_i, wdata_i})
  );
  ib_assert_handshake #(.WIDTH(2)) u_b (
    .clk_i, .rst_i, .valid_i(bvalid_i), .ready_i(bready_i), .data_i(bresp_i)
  );
  ib_assert_handshake #(.WIDTH(ADDRESS_BITS)) u_ar (
    .clk_i, .rst_i, .valid_i(arvalid_i), .ready_i(arready_i), .data_i(araddr_i)
  );
  ib_assert_handshake #(.WIDTH(34)) u_r (
    .clk_i, .rst_i, .valid_i(rvalid_i), .ready_i(rready_i), .data_i({rresp_i, rdata_i})
  );

  always_ff @(posedge clk_i) begin
    if (checking && bvalid_i) begin
      a_response_follows_address_and_data: assert (addresses_q > 0 && words_q > 0);
      no_write_is_exclusive: assert (bresp_i != EXOKAY);
    end
    if (checking && rvalid_i) begin
      read_data_follows_an_address: assert (reads_q > 0);
      no_read_is_exclusive: assert (rresp_i != EXOKAY);
    end
    addresses_q <= addresses_q + int'(awvalid_i && awready_i) - int'(bvalid_i && bready_i);
    words_q     <= words_q + int'(wvalid_i && wready_i) - int'(bvalid_i && bready_i);
    reads_q     <= reads_q + int'(arvalid_i && arready_i) - int'(rvalid_i && rready_i);
    if (rst_i) {addresses_q, words_q, reads_q} <= '0;
  end
endmodule
`endif
