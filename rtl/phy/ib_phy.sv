// The physical layer of a port, from frame blocks to SerDes words: link training, the coding
// sublayers that SPEEDS, WIDTHS and FECS need, and the lanes. docs/internals/phy.md describes the
// ports. clk_i must be faster than the word clocks, and rst_i must last for 12 edges of the
// slowest.
module ib_phy #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int SPEEDS = 1 << ib_mode_pkg::EDR,
  parameter int WIDTHS = 'b00010,
  parameter int FECS = 1 << ib_mode_pkg::RS528,
  parameter int CYCLES_PER_MS = 220000,  // 1 in simulation
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,

  // Which of the abilities to offer in the next training.
  input  logic [8:0]                        speeds_i,
  input  logic [4:0]                        widths_i,
  input  logic [5:0]                        fecs_i,
  input  logic [3:0]                        command_i,  // a PortPhysicalState, for one cycle
  input  logic                              sleep_when_down_i,

  output logic [3:0]                        state_o,    // PortPhysicalState
  output logic                              link_up_o,
  output logic [3:0]                        speed_o,    // the word clocks must follow it
  output logic [3:0]                        width_o,
  output logic [2:0]                        fec_o,

  // Each request must be answered by one word, always the same number of cycles later, at most 8.
  output logic                              tx_request_o,
  input  logic                              tx_valid_i,
  input  logic [SLOTS-1:0][3:0]             tx_kinds_i,
  input  logic [SLOTS-1:0][63:0]            tx_data_i,
  output logic                              rx_valid_o,
  output logic [SLOTS-1:0][3:0]             rx_kinds_o,
  output logic [SLOTS-1:0][63:0]            rx_data_o,

  input  logic                              tx_clk_i,
  output logic [LANES-1:0][SERDES_BITS-1:0] tx_words_o,
  output logic [LANES-1:0]                  tx_enable_o,  // from clk_i
  input  logic [LANES-1:0]                  rx_clk_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] rx_words_i,

  // While prbs_i is high there is no link: all lanes send PRBS31 at the highest speed offered.
  input  logic                              prbs_i,
  input  logic [3:0]                        prbs_lane_i,
  input  logic                              prbs_invert_i,
  output logic                              prbs_locked_o,
  output logic [8:0]                        prbs_errors_o,

  // Events of one cycle. Lanes are numbered as on the connector.
  output logic                              recovered_o,
  output logic                              downed_o,
  output logic [1:0]                        codeword_o,  // bit 1: the second of an interleaved pair
  output logic [1:0]                        corrected_o,
  output logic [1:0]                        uncorrectable_o,
  output logic [1:0][3:0]                   errors_o,    // symbols corrected in that codeword
  output logic [LANES-1:0][4:0]             lane_errors_o,
  output logic [LANES-1:0]                  fire_corrected_o,
  output logic [LANES-1:0]                  fire_uncorrectable_o,
  output logic [LANES-1:0]                  symbol_errors_o  // in 8b/10b or in a sync header
);
  import ib_mode_pkg::*;

  localparam logic [3:0] PHY_TEST = 7;
  localparam mode_t BEST = best_mode(speeds_t'(SPEEDS), widths_t'(WIDTHS), fecs_t'(FECS));
  localparam bit PAM4 = SPEEDS >> HDR != 0;

  if (!(BYTES inside {8, 32, 64, 128})) begin : g_bad_bytes
    $error("ib_phy: BYTES must be 8, 32, 64 or 128");
  end
  if (!(SERDES_BITS inside {20, 40, 80, 160, 320})) begin : g_bad_serdes_bits
    $error("ib_phy: SERDES_BITS must be 20, 40, 80, 160 or 320");
  end
  if (LANES > 12 || widest(WIDTHS) > LANES) begin : g_bad_lanes
    $error("ib_phy: LANES must be at most 12, and no less than the widest of WIDTHS");
  end
  if (!BEST.found || SPEEDS >> XDR != 0) begin : g_bad_abilities
    $error("ib_phy: SPEEDS, WIDTHS and FECS must make a mode: SDR to QDR have no FEC; %s%s",
           "FDR10 and FDR none or Fire; EDR none, RS(528,514) or RS(271,257); ",
           "HDR and NDR RS(544,514) or RS(272,258); XDR has no modes; 2x needs FDR or above");
  end

  logic [LANES-1:0][SERDES_BITS-1:0] training_lanes, coded_lanes, received_lanes;
  logic [LANES-1:0][4:0] lane_errors;
  logic [LANES-1:0] received_valid, slip, tx_enable, rx_invert;
  logic [LANES-1:0] fire_corrected, fire_uncorrectable, symbol_errors;
  logic [3:0] state, speed, test_speed_q;
  logic lanes_request, training_valid, coded_valid, tx_reverse, rx_reverse;
  logic pcs_enable, pcs_locked, pcs_overdue, testing_q, test_invert_q;

  always_ff @(posedge clk_i) begin
    testing_q <= prbs_i && !rst_i;
    test_invert_q <= prbs_invert_i;
    test_speed_q <= SDR;
    for (int s = 0; s < SPEED_COUNT; s++) if (speeds_i[s] && SPEEDS[s]) test_speed_q <= 4'(s);
  end

  assign state_o = testing_q ? PHY_TEST : state;
  assign speed_o = testing_q ? test_speed_q : speed;
  assign tx_enable_o = testing_q ? '1 : tx_enable;

  ib_training #(
    .LANES(LANES), .SERDES_BITS(SERDES_BITS), .SPEEDS(SPEEDS), .WIDTHS(WIDTHS), .FECS(FECS),
    .CYCLES_PER_MS(CYCLES_PER_MS)
  ) u_training (
    .clk_i, .rst_i(rst_i || prbs_i),
    .speeds_i, .widths_i, .fecs_i, .command_i, .sleep_when_down_i,
    .lanes_request_i(lanes_request), .lanes_valid_o(training_valid), .lanes_o(training_lanes),
    .lanes_valid_i(received_valid), .lanes_i(received_lanes),
    .tx_enable_o(tx_enable), .rx_invert_o(rx_invert),
    .tx_reverse_o(tx_reverse), .rx_reverse_o(rx_reverse),
    .speed_o(speed), .width_o, .fec_o,
    .pcs_enable_o(pcs_enable), .pcs_locked_i(pcs_locked), .pcs_overdue_i(pcs_overdue),
    .state_o(state), .link_up_o, .recovered_o, .downed_o
  );

  ib_codings #(
    .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS),
    .SPEEDS(SPEEDS), .WIDTHS(WIDTHS), .FECS(FECS)
  ) u_codings (
    .clk_i, .rst_i,
    .enable_i(pcs_enable), .speed_i(speed), .width_i(width_o), .fec_i(fec_o),
    .locked_o(pcs_locked), .overdue_o(pcs_overdue),
    .tx_request_o, .tx_valid_i, .tx_kinds_i, .tx_data_i, .rx_valid_o, .rx_kinds_o, .rx_data_o,
    .lanes_request_i(lanes_request), .lanes_valid_o(coded_valid), .lanes_o(coded_lanes),
    .lanes_valid_i(received_valid), .lanes_i(received_lanes), .slip_o(slip),
    .codeword_o, .corrected_o, .uncorrectable_o, .errors_o, .lane_errors_o(lane_errors),
    .fire_corrected_o(fire_corrected), .fire_uncorrectable_o(fire_uncorrectable),
    .symbol_errors_o(symbol_errors)
  );

  ib_lanes #(.LANES(LANES), .SERDES_BITS(SERDES_BITS), .PAM4(PAM4)) u_lanes (
    .clk_i, .rst_i, .pam4_i(is_pam4(speed_e'(speed_o))),
    .tx_reverse_i(tx_reverse), .tx_request_o(lanes_request),
    .tx_valid_i(pcs_enable ? coded_valid : training_valid),
    .tx_lanes_i(pcs_enable ? coded_lanes : training_lanes),
    .rx_invert_i(testing_q ? {LANES{test_invert_q}} : rx_invert), .rx_reverse_i(rx_reverse),
    .rx_slip_i(slip), .rx_valid_o(received_valid), .rx_lanes_o(received_lanes),
    .prbs_i(testing_q), .prbs_lane_i, .prbs_locked_o, .prbs_errors_o,
    .tx_clk_i, .tx_words_o, .rx_clk_i, .rx_words_i
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_events
    localparam int MIRROR = LANES - 1 - lane;
    assign lane_errors_o[lane] = rx_reverse ? lane_errors[MIRROR] : lane_errors[lane];
    assign fire_corrected_o[lane] = rx_reverse ? fire_corrected[MIRROR] : fire_corrected[lane];
    assign fire_uncorrectable_o[lane] =
        rx_reverse ? fire_uncorrectable[MIRROR] : fire_uncorrectable[lane];
    assign symbol_errors_o[lane] = rx_reverse ? symbol_errors[MIRROR] : symbol_errors[lane];
  end
endmodule
