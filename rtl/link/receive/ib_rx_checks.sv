// Runs a slot stream through the CRC and LRH checks, and gives it back 2 cycles later with the VL
// of each slot and a verdict on each last slot.
module ib_rx_checks
  import ib_rx_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic [15:0] lid_i,
  input  logic [ 2:0] lmc_i,
  input  logic        any_dlid_i,
  input  logic [10:0] max_pkt_len_i,
  input  logic [15:0] open_vls_i,

  // As ib_deframer gives them.
  input  logic                   valid_i,
  input  logic [SLOTS-1:0][63:0] data_i,
  input  logic [SLOTS-1:0]       keep_i,
  input  logic [SLOTS-1:0]       first_i,
  input  logic [SLOTS-1:0]       last_i,
  input  logic [SLOTS-1:0]       six_i,
  input  logic [SLOTS-1:0]       broken_i,
  input  logic [SLOTS-1:0]       marked_i,
  input  logic [SLOTS-1:0]       flow_i,
  input  logic [SLOTS-1:0]       stray_i,

  output logic [SLOTS-1:0][63:0] data_o,
  output logic [SLOTS-1:0]       keep_o,
  output logic [SLOTS-1:0]       last_o,
  output logic [SLOTS-1:0]       six_o,
  output logic [SLOTS-1:0]       flow_o,
  output logic [SLOTS-1:0]       stray_o,
  output logic [SLOTS-1:0][ 3:0] vl_o,
  output logic [SLOTS-1:0]       bad_o,
  output logic [SLOTS-1:0][ 3:0] verdict_o,
  output logic [SLOTS-1:0][10:0] pkt_len_o,
  output logic [SLOTS-1:0]       multicast_o
);
  localparam int LATENCY = 2;

  logic [SLOTS-1:0] broken, marked, icrc_bad, vcrc_bad, lrh_bad;
  logic [SLOTS-1:0][3:0] lrh_verdict;

  ib_delay #(.WIDTH(SLOTS * 64), .CYCLES(LATENCY)) u_data (.clk_i, .rst_i(1'b0), .data_i, .data_o);

  ib_delay #(.WIDTH(SLOTS * 7), .CYCLES(LATENCY)) u_masks (
    .clk_i,
    .rst_i,
    .data_i({keep_i, last_i, six_i, flow_i, stray_i, broken_i, marked_i}),
    .data_o({keep_o, last_o, six_o, flow_o, stray_o, broken, marked})
  );

  ib_crc_check #(.BYTES(BYTES), .ZERO_TAIL(1)) u_crc (
    .clk_i,
    .rst_i,
    .valid_i,
    .data_i,
    .first_i,
    .last_i,
    .six_i,
    .icrc_bad_o(icrc_bad),
    .vcrc_bad_o(vcrc_bad)
  );

  ib_lrh_check #(.BYTES(BYTES)) u_lrh (.verdict_o(lrh_verdict), .*);

  always_comb begin
    for (int s = 0; s < SLOTS; s++) begin
      verdict_o[s] = broken[s]   ? RX_DELIMITER
                   : marked[s]   ? RX_MARKED_BAD
                   : vcrc_bad[s] ? RX_VCRC
                   : icrc_bad[s] ? RX_ICRC
                   :               lrh_verdict[s];
      lrh_bad[s] = lrh_verdict[s] != RX_ACCEPTED;
    end
  end

  assign bad_o = last_o & (broken | marked | vcrc_bad | icrc_bad | lrh_bad);

endmodule
