// Lets the adapter's two AXI4 read masters share one slave. They take turns, and bit 2 of the ID
// tells their data apart. Neither waits for the other to take data, so one channel serves both.
module ib_read_merge (
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic [1:0]       arvalids_i,
  output logic [1:0]       arreadys_o,
  input  logic [1:0][1:0]  arids_i,
  input  logic [1:0][47:0] araddrs_i,
  input  logic [1:0][7:0]  arlens_i,
  input  logic [1:0][2:0]  arsizes_i,
  output logic [1:0]       rvalids_o,
  input  logic [1:0]       rreadys_i,

  output logic             arvalid_o,
  input  logic             arready_i,
  output logic [2:0]       arid_o,
  output logic [47:0]      araddr_o,
  output logic [7:0]       arlen_o,
  output logic [2:0]       arsize_o,
  input  logic             rvalid_i,
  output logic             rready_o,
  input  logic             rmaster_i  // bit 2 of RID
);
  logic next, has_room;

  assign next       = &arvalids_i ? !arid_o[2] : arvalids_i[1];
  assign has_room   = !arvalid_o || arready_i;
  assign arreadys_o = 2'(has_room) << next;
  assign rvalids_o  = 2'(rvalid_i) << rmaster_i;
  assign rready_o   = rvalid_i && rreadys_i[rmaster_i];

  always_ff @(posedge clk_i) begin
    if (has_room) begin
      arvalid_o <= |arvalids_i;
      arid_o    <= {next, arids_i[next]};
      araddr_o  <= araddrs_i[next];
      arlen_o   <= arlens_i[next];
      arsize_o  <= arsizes_i[next];
    end
    if (rst_i) {arvalid_o, arid_o} <= '0;
  end

`ifndef SYNTHESIS
  ib_assert_handshake #(.WIDTH(62)) u_address_rules (
    .clk_i, .rst_i, .valid_i(arvalid_o), .ready_i(arready_i),
    .data_i({arid_o, araddr_o, arlen_o, arsize_o})
  );
`endif
endmodule
