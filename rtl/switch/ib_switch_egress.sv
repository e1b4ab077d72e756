// The last two cycles of an output: drops what partition enforcement refuses or what has waited too
// long, writes the new VL and any FECN, and drives the stream.
module ib_switch_egress
  import ib_switch_pkg::*;
#(
  parameter  int BYTES  = 64,
  parameter  int VLS    = 4,
  parameter  int P_KEYS = 32,
  localparam int PLACES = BYTES / 4
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic [P_KEYS-1:0][15:0] p_keys_i,
  input  enforce_t                enforce_i,

  output logic                    advance_o,
  input  logic [VLS:0]            lane_i,     // the word's VL, if there is a word
  input  logic [7:0]              source_i,
  input  logic                    first_i,
  input  logic                    expired_i,
  input  label_t                  label_i,
  input  logic [8*BYTES-1:0]      data_i,
  input  logic [PLACES-1:0]       places_i,
  input  logic                    last_i,
  input  mark_t                   mark_i,     // of the word that last advanced

  output logic                    tvalid_o,
  input  logic                    tready_i,
  output logic [8*BYTES-1:0]      tdata_o,
  output logic [PLACES-1:0][3:0]  tkeep_o,
  output logic                    tlast_o,
  output logic [7:0]              tid_o,
  output output_faults_t          faults_o
);
  logic valid_q, first_q, expired_q, last_q, refused, dropped, dropping_q;
  logic [3:0] vl, vl_q;
  logic [7:0] source_q;
  logic [PLACES-1:0] places_q, whole;
  logic [8*BYTES-1:0] data_q, marked, rewritten;

  assign advance_o = tready_i || !tvalid_o;

  always_comb begin
    vl = lane_i[VLS] ? 4'd15 : 4'd0;
    for (int v = 0; v < VLS; v++) vl |= lane_i[v] ? 4'(v) : '0;
  end

  ib_partition_check #(.P_KEYS(P_KEYS), .INBOUND(0)) u_partition (
    .clk_i, .p_keys_i, .enforce_i,
    .advance_i(advance_o && first_i && lane_i != '0), .label_i, .management_i(lane_i[VLS]),
    .refused_o(refused)
  );

  always_comb begin
    marked = data_q;
    marked[32*(fecn_place(0)%PLACES)+7] |= mark_i.flips && !mark_i.routed;
    marked[32*(fecn_place(1)%PLACES)+7] |= mark_i.flips && mark_i.routed;
  end

  ib_vl_rewrite #(.BYTES(BYTES)) u_rewrite (
    .clk_i, .advance_i(advance_o && valid_q), .first_i(first_q), .last_i(last_q), .vl_i(vl_q),
    .also_i(mark_i.flips ? mark_i.vcrc_change : '0), .data_i(marked), .data_o(rewritten)
  );

  assign dropped = first_q ? expired_q || refused : dropping_q;
  assign whole   = last_q ? places_q >> 1 : '1;  // the VCRC fills half of the last place

  always_ff @(posedge clk_i) begin
    faults_o <= '0;
    if (advance_o) begin
      valid_q <= lane_i != '0;
      {first_q, expired_q, last_q, vl_q} <= {first_i, expired_i, last_i, vl};
      {source_q, places_q, data_q} <= {source_i, places_i, data_i};

      tvalid_o <= valid_q && !dropped;
      {tdata_o, tlast_o, tid_o} <= {rewritten, last_q, source_q};
      for (int p = 0; p < PLACES; p++) tkeep_o[p] <= {{2{whole[p]}}, {2{places_q[p]}}};
      if (valid_q && first_q) begin
        dropping_q <= dropped;
        faults_o   <= '{hoq: expired_q, constraint_error: refused && !expired_q};
      end
    end
    if (rst_i) {valid_q, tvalid_o, faults_o} <= '0;
  end

`ifndef SYNTHESIS
  ib_assert_axi_stream #(.BYTES(BYTES), .USER_BITS(8)) u_rules (
    .clk_i, .rst_i, .tvalid_i(tvalid_o), .tready_i(tready_i),
    .tdata_i(tdata_o), .tkeep_i(tkeep_o), .tlast_i(tlast_o), .tuser_i(tid_o)
  );
`endif
endmodule
