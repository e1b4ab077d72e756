// AXI4's write channels, both the manager's rules and the subordinate's. There is no AWID or AWLOCK.
// Data may come before its address. WSTRB is held only to the handshake.
`ifndef SYNTHESIS
module ib_assert_axi_write #(
  parameter int ADDRESS_BITS = 48,
  parameter int BYTES        = 64
) (
  input logic                    clk_i,
  input logic                    rst_i,

  input logic                    awvalid_i,
  input logic                    awready_i,
  input logic [ADDRESS_BITS-1:0] awaddr_i,
  input logic [7:0]              awlen_i,
  input logic [2:0]              awsize_i,
  input logic [1:0]              awburst_i,

  input logic                    wvalid_i,
  input logic                    wready_i,
  input logic [8*BYTES-1:0]      wdata_i,
  input logic [BYTES-1:0]        wstrb_i,
  input logic                    wlast_i,

  input logic                    bvalid_i,
  input logic                    bready_i,
  input logic [1:0]              bresp_i
);
  localparam logic [1:0] EXOKAY = 1;

  logic checking;
  int announced[$], sent[$];  // the beats of each burst that only AW, or only W, has finished
  int beats_q;                // of the burst on W, so far
  int unanswered_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  ib_assert_axi_address #(.ADDRESS_BITS(ADDRESS_BITS), .BYTES(BYTES)) u_aw (
    .clk_i, .rst_i, .valid_i(awvalid_i), .ready_i(awready_i), .id_i(1'b0), .addr_i(awaddr_i),
    .len_i(awlen_i), .size_i(awsize_i), .burst_i(awburst_i)
  );
  ib_assert_handshake #(.WIDTH(1 + 9 * BYTES)) u_w (
    .clk_i, .rst_i, .valid_i(wvalid_i), .ready_i(wready_i), .data_i({wlast_i, wstrb_i, wdata_i})
  );
  ib_assert_handshake #(.WIDTH(2)) u_b (
    .clk_i, .rst_i, .valid_i(bvalid_i), .ready_i(bready_i), .data_i(bresp_i)
  );

  always_ff @(posedge clk_i) begin
    if (checking) begin
      automatic int beats = beats_q + int'(wvalid_i && wready_i);
      automatic int unanswered = unanswered_q - int'(bvalid_i && bready_i);
      if (awvalid_i && awready_i) announced.push_back(int'(awlen_i) + 1);
      if (wvalid_i && wready_i && wlast_i) begin
        sent.push_back(beats);
        beats = 0;
      end
      if (announced.size() > 0 && sent.size() > 0) begin
        data_has_the_length_of_its_address: assert (sent[0] == announced[0]);
        void'(sent.pop_front());
        void'(announced.pop_front());
        unanswered++;
      end else if (announced.size() > 0) begin
        wlast_marks_the_last_beat: assert (beats < announced[0]);
      end
      if (bvalid_i) begin
        a_response_follows_address_and_data: assert (unanswered_q > 0);
        no_write_is_exclusive: assert (bresp_i != EXOKAY);
      end
      {beats_q, unanswered_q} <= {beats, unanswered};
    end
    if (rst_i) begin
      announced.delete();
      sent.delete();
      {beats_q, unanswered_q} <= '0;
    end
  end
endmodule
`endif
