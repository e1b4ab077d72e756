// Deals the symbols of each frame to the lanes, with a marker on all lanes at the start of each
// period. A word follows a request by one cycle. Lanes beyond the width carry zeros.
module ib_rs_dealer #(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b00010,
  parameter int N = 528,
  parameter int INTERLEAVE = 1,
  parameter int SYMBOLS = 48
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [3:0]                        width_i,

  input  logic                              valid_i,
  input  logic [SYMBOLS-1:0][9:0]           symbols_i,
  output logic                              ready_o,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  import ib_mode_pkg::widest, ib_mode_pkg::width_in_use;
  import ib_rs_pcs_pkg::*;

  localparam int ROUNDS = SERDES_BITS / 10;
  localparam int GRAIN = lane_grain(N * INTERLEAVE, SYMBOLS, WIDTHS, SERDES_BITS);
  localparam int IN = SYMBOLS / GRAIN;
  localparam int OUT = widest(WIDTHS) * ROUNDS / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);
  localparam int MARKER_WORDS = MARKER_BITS / SERDES_BITS;
  localparam int PERIOD = MARKER_WORDS + words_between_markers(N, SERDES_BITS);
  localparam int WORD_BITS = $clog2(PERIOD);
  localparam logic [MARKER_WORDS-1:0][SERDES_BITS-1:0] MARKER = marker();

  logic [WORD_BITS-1:0] word_q;
  logic opens_marker_q, in_marker_q;
  logic [3:0] width;
  logic [COUNT_BITS-1:0] in_count, out_count;
  logic [OUT*GRAIN-1:0][9:0] symbols;
  logic [LANES-1:0][SERDES_BITS-1:0] dealt;
  logic [SERDES_BITS-1:0] later_marker_word;
  logic filled, send, unused_last;

  assign width = width_in_use(WIDTHS, width_i);
  assign out_count = COUNT_BITS'(int'(width) * ROUNDS / GRAIN);
  // The first marker waits for data too, so that no gap follows it.
  assign send = lanes_request_i && filled;
  assign later_marker_word = MARKER[MARKER_WORDS>2 ? int'(word_q)%MARKER_WORDS : MARKER_WORDS-1];

  ib_frame_cutter #(
    .TOTAL(N * INTERLEAVE / GRAIN), .EACH(IN), .BEATS(beats_of(N * INTERLEAVE, SYMBOLS)),
    .COUNT_BITS(COUNT_BITS)
  ) u_cutter (
    .clk_i, .rst_i, .next_i(valid_i && ready_o), .count_o(in_count), .last_o(unused_last)
  );

  ib_gearbox #(.GRAIN(10 * GRAIN), .IN(IN), .OUT(OUT)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i, .in_count_i(in_count), .data_i(symbols_i), .ready_o,
    .valid_o(filled), .data_o(symbols), .out_count_i(out_count),
    .ready_i(lanes_request_i && !in_marker_q)
  );

  always_ff @(posedge clk_i) begin
    lanes_valid_o <= send;
    if (send) begin
      word_q <= word_q == WORD_BITS'(PERIOD - 1) ? '0 : word_q + 1'b1;
      opens_marker_q <= word_q == WORD_BITS'(PERIOD - 1);
      if (word_q == WORD_BITS'(PERIOD - 1)) in_marker_q <= 1'b1;
      if (word_q == WORD_BITS'(MARKER_WORDS - 1)) in_marker_q <= 1'b0;
    end
    if (rst_i) begin
      lanes_valid_o <= 1'b0;
      word_q <= '0;
      {opens_marker_q, in_marker_q} <= '1;
    end
  end

  ib_rs_lane_map #(
    .LANES(LANES), .ROUNDS(ROUNDS), .WIDTHS(WIDTHS), .INTERLEAVE(INTERLEAVE), .COLLECT(1'b0)
  ) u_map (
    .width_i(width), .symbols_i((LANES * SERDES_BITS)'(symbols)), .symbols_o(dealt)
  );

  // The marker's first word is a branch of its own so that it uses the flip-flops' set and reset.
  // A second and last word then fits in the LUTs of the gearbox.
  always_ff @(posedge clk_i) begin
    for (int lane = 0; lane < LANES; lane++) begin
      if (opens_marker_q && lane < int'(width)) lanes_o[lane] <= MARKER[0];
      else if (in_marker_q && lane < int'(width)) lanes_o[lane] <= later_marker_word;
      else lanes_o[lane] <= dealt[lane];
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      stays_inside_the_period: assert (int'(word_q) < PERIOD);
      a_marker_opens_each_period: assert (in_marker_q == (int'(word_q) < MARKER_WORDS));
    end
  end
`endif
endmodule
