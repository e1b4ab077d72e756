// Takes the packets for the tree's root and the reduction QP out of one port's stream, and passes
// all others on, a cycle later. What it takes is never held up.
module ib_reduce_tap
  import ib_headers_pkg::*;
  import ib_reduction_format_pkg::REDUCTION_QP;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  logic [15:0]  root_i,  // 0 takes nothing

  input  logic         rx_tvalid_i,
  output logic         rx_tready_o,
  input  logic [511:0] rx_tdata_i,
  input  logic [63:0]  rx_tkeep_i,
  input  logic         rx_tlast_i,

  output logic         pass_tvalid_o,
  input  logic         pass_tready_i,
  output logic [511:0] pass_tdata_o,
  output logic [63:0]  pass_tkeep_o,
  output logic         pass_tlast_o,

  output logic         taken_o,  // the word on pass_tdata_o is a contribution's
  output logic         first_o
);
  /* verilator lint_off UNUSEDSIGNAL */  // only the addresses matter here
  lrh_t lrh;
  bth_t bth;
  /* verilator lint_on UNUSEDSIGNAL */
  logic open_q, valid_q, mine_q;

  assign lrh = lrh_from_wire(rx_tdata_i[0+:8*LRH_BYTES]);
  assign bth = bth_from_wire(rx_tdata_i[8*(LRH_BYTES+GRH_BYTES)+:8*BTH_BYTES]);

  assign taken_o       = valid_q && mine_q;
  assign pass_tvalid_o = valid_q && !mine_q;
  assign rx_tready_o   = !pass_tvalid_o || pass_tready_i;

  always_ff @(posedge clk_i) begin
    if (rx_tready_o) begin
      valid_q <= rx_tvalid_i;
      {pass_tdata_o, pass_tkeep_o, pass_tlast_o} <= {rx_tdata_i, rx_tkeep_i, rx_tlast_i};
    end
    if (rx_tready_o && rx_tvalid_i) begin
      {first_o, open_q} <= {!open_q, !rx_tlast_i};
      if (!open_q) begin
        mine_q <= !rx_tlast_i && root_i != '0 && lrh.dlid == root_i && lrh.lnh == LNH_GLOBAL &&
            bth.dest_qp == REDUCTION_QP;
      end
    end
    if (rst_i) {open_q, valid_q, pass_tlast_o} <= '0;
  end

`ifndef SYNTHESIS
  // An offer may be withdrawn, so only the beats that are taken count.
  ib_assert_axi_stream u_rx_rules (
    .clk_i, .rst_i, .tvalid_i(rx_tvalid_i && rx_tready_o), .tready_i(1'b1),
    .tdata_i('0), .tkeep_i(rx_tkeep_i), .tlast_i(rx_tlast_i), .tuser_i(1'b0)
  );

  ib_assert_axi_stream u_pass_rules (
    .clk_i, .rst_i, .tvalid_i(pass_tvalid_o), .tready_i(pass_tready_i),
    .tdata_i(pass_tdata_o), .tkeep_i(pass_tkeep_o), .tlast_i(pass_tlast_o), .tuser_i(1'b0)
  );
`endif
endmodule
