// Feeds a MAC, frame by frame, and pads short frames. A pause frame goes first; the two streams,
// whose frames must have no gap and zeros beyond their end, take turns.
module ib_frame_mux
  import ib_ethernet_pkg::*;
(
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             pause_valid_i,
  output logic             pause_ready_o,
  input  bytes_t           pause_i,

  input  logic [1:0]       tvalid_i,
  output logic [1:0]       tready_o,
  input  bytes_t [1:0]     tdata_i,
  input  logic [1:0][63:0] tkeep_i,
  input  logic [1:0]       tlast_i,
  input  logic [1:0]       paused_i,  // that stream's frame must not start

  output logic             tvalid_o,
  input  logic             tready_i,
  output logic [511:0]     tdata_o,
  output logic [63:0]      tkeep_o,
  output logic             tlast_o
);
  localparam logic [63:0] LEAST = ~({64{1'b1}} << ib_roce_pkg::MIN_FRAME_BYTES);

  logic open_q, source_q, source, advances, pauses, streams;
  logic [1:0] wants;

  assign advances = !tvalid_o || tready_i;
  assign wants = tvalid_i & ~paused_i;
  assign pauses = !open_q && pause_valid_i;
  assign streams = open_q || !pause_valid_i && wants != '0;
  assign source = !open_q && wants[!source_q] ? !source_q : source_q;
  assign pause_ready_o = advances && !open_q;
  assign tready_o = advances && streams ? {source, !source} : '0;

  always_ff @(posedge clk_i) begin
    if (advances) begin
      tvalid_o <= pauses || streams;
      tdata_o <= pauses ? pause_i : tdata_i[source];
      tkeep_o <= (pauses ? '0 : tkeep_i[source]) | (open_q ? '0 : LEAST);
      tlast_o <= pauses || tlast_i[source];
      if (streams) {open_q, source_q} <= {!tlast_i[source], source};
    end
    if (rst_i) {tvalid_o, open_q, source_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (tready_o != '0) takes_only_a_beat_that_is_there: assert (tvalid_i[source]);
      if (tready_o != '0 && !open_q) a_paused_frame_does_not_start: assert (!paused_i[source]);
      if (open_q) a_frame_has_no_gap: assert (tvalid_o);
    end
  end

  ib_assert_axi_stream u_rules (
    .clk_i, .rst_i, .tvalid_i(tvalid_o), .tready_i(tready_i),
    .tdata_i(tdata_o), .tkeep_i(tkeep_o), .tlast_i(tlast_o), .tuser_i(1'b0)
  );
`endif
endmodule
