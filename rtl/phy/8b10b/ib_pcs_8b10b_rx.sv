// The receive half of the 8b/10b PCS: decodes and aligns each lane, removes the skew, and turns the
// columns back into frame blocks. aligned_o says that skip sets come in the same place on all
// lanes. It falls, and alignment starts again, when a lane loses its comma, stops, or is out of
// step 15 times in a row: on 12 lanes, a bit error rate of 1e-3 damages one skip set in five.
module ib_pcs_8b10b_rx
  import ib_8b10b_pkg::*;
#(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b0011,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,

  input  logic [3:0]                        width_i,

  input  logic [LANES-1:0]                  lanes_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  output logic [LANES-1:0]                  slip_o,

  output logic                              aligned_o,
  output logic                              ts1_o,  // seen on lane 0
  output logic                              ts2_o,
  output logic [LANES-1:0]                  symbol_errors_o,

  output logic                              valid_o,
  output logic [SLOTS-1:0][3:0]             kinds_o,
  output logic [SLOTS-1:0][63:0]            data_o
);
  localparam int SYMBOLS = SERDES_BITS / 10;
  localparam int GRAIN = SYMBOLS < BYTES ? SYMBOLS : BYTES;
  localparam int IN = LANES * SYMBOLS / GRAIN;
  localparam int OUT = BYTES / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);
  // Half the distance between skip sets in training, so that lanes cannot pair the wrong ones.
  localparam int SKEW_SYMBOLS = 256;

  typedef struct packed {
    logic [5:0]            skip;
    symbol_t [SYMBOLS-1:0] symbols;
  } word_t;

  word_t [LANES-1:0] words, deskewed;
  logic [LANES-1:0] in_use, decoded, comma, placed, word_valid, marks, errors;
  logic [LANES-1:0][SYMBOLS-1:0][8:0] lane_symbols;
  symbol_t [LANES*SYMBOLS-1:0] columns;
  logic [BYTES-1:0][8:0] symbols;
  logic place_q, placed_q, in_step, deskew_valid, deskew_aligned, ready, gathered, deframer_ready;
  logic [3:0] out_of_step_q;
  logic [7:0] silence_q;

  assign in_use = ~({LANES{1'b1}} << width_i);
  assign symbol_errors_o = aligned_o ? errors : '0;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    ib_8b10b_decoder #(.SYMBOLS(SYMBOLS)) u_decoder (
      .clk_i, .rst_i,
      .valid_i(lanes_valid_i[lane] && in_use[lane] && !rst_i), .groups_i(lanes_i[lane]),
      .valid_o(decoded[lane]), .symbols_o(lane_symbols[lane])
    );

    ib_comma_lock #(.SYMBOLS(SYMBOLS)) u_lock (
      .clk_i, .rst_i,
      .valid_i(decoded[lane]), .symbols_i(lane_symbols[lane]), .slip_o(slip_o[lane]),
      .place_i(place_q), .comma_o(comma[lane]), .placed_o(placed[lane]),
      .valid_o(word_valid[lane]), .symbols_o(words[lane].symbols), .skip_o(words[lane].skip),
      .error_o(errors[lane])
    );

    // Only the first set is marked: one that a bit error hides must not undo the alignment.
    assign marks[lane] = words[lane].skip != '0 && !deskew_aligned;
  end

  ib_set_detector #(.SYMBOLS(SYMBOLS)) u_detector (
    .clk_i, .rst_i, .valid_i(decoded[0]), .symbols_i(lane_symbols[0]), .ts1_o, .ts2_o
  );

  /* verilator lint_off PINCONNECTEMPTY */
  ib_deskew #(.LANES(LANES), .WIDTH($bits(word_t)), .DEPTH(SKEW_SYMBOLS / SYMBOLS)) u_deskew (
    .clk_i, .rst_i(rst_i || !placed_q), .enable_i(in_use),
    .valid_i(word_valid), .mark_i(marks), .data_i(words),
    .valid_o(deskew_valid), .mark_o(), .data_o(deskewed), .ready_i(ready),
    .aligned_o(deskew_aligned), .error_o()
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_comb begin
    in_step = 1'b1;
    for (int lane = 1; lane < LANES; lane++) begin
      if (in_use[lane] && deskewed[lane].skip != deskewed[0].skip) in_step = 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    automatic logic lost = !(&(comma | ~in_use)) || &silence_q || &out_of_step_q;
    place_q  <= !lost;
    placed_q <= !lost && place_q && &(placed | ~in_use);
    silence_q <= aligned_o && !deskew_valid ? silence_q + 1'b1 : '0;
    if (deskew_valid && ready) begin
      if (!in_step) begin
        out_of_step_q <= aligned_o ? out_of_step_q + 1'b1 : '1;
      end else if (deskewed[0].skip != '0) begin
        out_of_step_q <= '0;
        aligned_o <= 1'b1;
      end
    end
    if (rst_i || lost || !placed_q || !deskew_aligned) begin
      aligned_o <= 1'b0;
      out_of_step_q <= '0;
    end
    if (rst_i) {place_q, placed_q, silence_q} <= '0;
  end

  always_comb begin
    columns = '0;
    for (int i = 0; i < STRIPED_WIDTHS; i++) begin
      if (WIDTHS[i] && width_i == 4'(lanes_of_bit(i))) begin
        for (int n = 0; n < SYMBOLS * lanes_of_bit(i) && n < SYMBOLS * LANES; n++) begin
          columns[n] = deskewed[n%lanes_of_bit(i)%LANES].symbols[n/lanes_of_bit(i)];
        end
      end
    end
  end

  ib_gearbox #(.GRAIN(9 * GRAIN), .IN(IN), .OUT(OUT)) u_gearbox (
    .clk_i, .rst_i(rst_i || !aligned_o),
    .valid_i(deskew_valid), .in_count_i(COUNT_BITS'(32'(width_i) * (SYMBOLS / GRAIN))),
    .data_i(columns), .ready_o(ready),
    .valid_o(gathered), .data_o(symbols), .out_count_i(COUNT_BITS'(OUT)), .ready_i(deframer_ready)
  );

  ib_8b10b_deframer #(.BYTES(BYTES)) u_deframer (
    .clk_i, .rst_i(rst_i || !aligned_o),
    .valid_i(gathered), .ready_o(deframer_ready), .symbols_i(symbols),
    .valid_o, .kinds_o, .data_o
  );

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (aligned_o) aligns_only_placed_lanes: assert (placed_q);
      if (placed_q) places_only_lanes_with_a_comma: assert (place_q);
    end
  end
`endif
endmodule
