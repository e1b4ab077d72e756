// Gathers the symbols of deskewed lane words into the beats of a frame. The first word after
// reset starts a frame. The end of a frame's last beat is unused.
module ib_rs_collector #(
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
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  output logic                              ready_o,

  output logic                              valid_o,
  output logic [SYMBOLS-1:0][9:0]           symbols_o
);
  import ib_mode_pkg::offers, ib_mode_pkg::widest, ib_mode_pkg::width_in_use;
  import ib_rs_pcs_pkg::*;

  localparam int ROUNDS = SERDES_BITS / 10;
  localparam int GRAIN = lane_grain(N * INTERLEAVE, SYMBOLS, WIDTHS, SERDES_BITS);
  localparam int IN = widest(WIDTHS) * ROUNDS / GRAIN;
  localparam int OUT = SYMBOLS / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);

  function automatic logic [IN:0] in_counts();
    logic [IN:0] counts = '0;
    for (int lanes = 1; lanes <= LANES; lanes++) begin
      if (offers(WIDTHS, lanes)) counts[lanes*ROUNDS/GRAIN] = 1'b1;
    end
    return counts;
  endfunction

  logic [3:0] width;
  logic [COUNT_BITS-1:0] in_count, out_count;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [LANES*SERDES_BITS-1:0] collected;  // lanes beyond the widest width go unused
  /* verilator lint_on UNUSEDSIGNAL */
  logic [SYMBOLS-1:0][9:0] symbols;
  logic valid, unused_last;

  assign width = width_in_use(WIDTHS, width_i);
  assign in_count = COUNT_BITS'(int'(width) * ROUNDS / GRAIN);

  ib_rs_lane_map #(
    .LANES(LANES), .ROUNDS(ROUNDS), .WIDTHS(WIDTHS), .INTERLEAVE(INTERLEAVE), .COLLECT(1'b1)
  ) u_map (
    .width_i(width), .symbols_i(lanes_i), .symbols_o(collected)
  );

  ib_gearbox #(.GRAIN(10 * GRAIN), .IN(IN), .OUT(OUT), .IN_COUNTS(in_counts())) u_gearbox (
    .clk_i, .rst_i,
    .valid_i, .in_count_i(in_count), .data_i((10 * GRAIN * IN)'(collected)), .ready_o,
    .valid_o(valid), .data_o(symbols), .out_count_i(out_count), .ready_i(1'b1)
  );

  ib_frame_cutter #(
    .TOTAL(N * INTERLEAVE / GRAIN), .EACH(OUT), .BEATS(beats_of(N * INTERLEAVE, SYMBOLS)),
    .COUNT_BITS(COUNT_BITS)
  ) u_cutter (
    .clk_i, .rst_i, .next_i(valid), .count_o(out_count), .last_o(unused_last)
  );

  always_ff @(posedge clk_i) begin
    valid_o   <= valid && !rst_i;
    symbols_o <= symbols;
  end
endmodule
