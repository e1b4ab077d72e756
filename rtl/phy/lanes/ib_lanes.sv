// What all codings share: the way from the core clock to the SerDes and back, and the PRBS31 test.
// While prbs_i is high every lane sends PRBS31 in place of tx_lanes_i, and lane prbs_lane_i is
// checked. rst_i must last for 12 edges of the slowest clock.
module ib_lanes #(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter bit PAM4 = 1'b0
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic                              pam4_i,

  input  logic                              tx_reverse_i,
  output logic                              tx_request_o,
  input  logic                              tx_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] tx_lanes_i,

  input  logic [LANES-1:0]                  rx_invert_i,
  input  logic                              rx_reverse_i,
  input  logic [LANES-1:0]                  rx_slip_i,
  output logic [LANES-1:0]                  rx_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] rx_lanes_o,

  input  logic                              prbs_i,
  input  logic [3:0]                        prbs_lane_i,
  output logic                              prbs_locked_o,
  output logic [8:0]                        prbs_errors_o,

  input  logic                              tx_clk_i,
  output logic [LANES-1:0][SERDES_BITS-1:0] tx_words_o,
  input  logic [LANES-1:0]                  rx_clk_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] rx_words_i
);
  localparam int LANE_BITS = LANES > 1 ? $clog2(LANES) : 1;

  logic [SERDES_BITS-1:0] pattern;
  logic [3:0] checked_lane_q;
  logic pattern_valid, resting_q;

  ib_prbs31_generator #(.WIDTH(SERDES_BITS)) u_generator (
    .clk_i, .rst_i(rst_i || !prbs_i),
    .request_i(tx_request_o), .valid_o(pattern_valid), .data_o(pattern)
  );

  ib_lanes_tx #(.LANES(LANES), .SERDES_BITS(SERDES_BITS), .PAM4(PAM4)) u_tx (
    .clk_i, .rst_i, .reverse_i(tx_reverse_i), .pam4_i,
    .request_o(tx_request_o), .valid_i(prbs_i ? pattern_valid : tx_valid_i),
    .lanes_i(prbs_i ? {LANES{pattern}} : tx_lanes_i),
    .tx_clk_i, .tx_words_o
  );

  ib_lanes_rx #(.LANES(LANES), .SERDES_BITS(SERDES_BITS), .PAM4(PAM4)) u_rx (
    .rx_clk_i, .rx_words_i,
    .clk_i, .rst_i, .invert_i(rx_invert_i), .reverse_i(rx_reverse_i), .pam4_i,
    .slip_i(rx_slip_i), .valid_o(rx_valid_o), .lanes_o(rx_lanes_o)
  );

  // A change of lane starts the checker again, so that it counts no errors for the change.
  always_ff @(posedge clk_i) begin
    checked_lane_q <= prbs_lane_i;
    resting_q <= rst_i || !prbs_i || prbs_lane_i != checked_lane_q || int'(prbs_lane_i) >= LANES;
  end

  ib_prbs31_checker #(.WIDTH(SERDES_BITS)) u_checker (
    .clk_i, .rst_i(resting_q),
    .valid_i(!resting_q && rx_valid_o[LANE_BITS'(checked_lane_q)]),
    .data_i(rx_lanes_o[LANE_BITS'(checked_lane_q)]),
    .locked_o(prbs_locked_o), .errors_o(prbs_errors_o)
  );
endmodule
