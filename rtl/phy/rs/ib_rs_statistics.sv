// Turns the decoders' verdicts into events, two cycles after a frame's last beat, and charges
// each corrected symbol to the lane that carried it. An uncorrectable codeword charges nothing.
module ib_rs_statistics #(
  parameter int LANES = 4,
  parameter int WIDTHS = 'b00010,
  parameter int N = 528,
  parameter int INTERLEAVE = 1,
  parameter int SYMBOLS = 48
) (
  input  logic                       clk_i,
  input  logic                       rst_i,
  input  logic [3:0]                 width_i,

  input  logic                       valid_i,
  input  logic                       last_i,
  input  logic [SYMBOLS-1:0]         changed_i,
  input  logic [INTERLEAVE-1:0]      failed_i,
  input  logic [INTERLEAVE-1:0][3:0] errors_i,

  output logic [1:0]                 codeword_o,
  output logic [1:0]                 corrected_o,
  output logic [1:0]                 uncorrectable_o,
  output logic [1:0][3:0]            errors_o,
  output logic [LANES-1:0][4:0]      lane_errors_o
);
  import ib_mode_pkg::offers, ib_mode_pkg::width_in_use;
  import ib_rs_pcs_pkg::*;

  // Symbols after which the dealing repeats, at every width.
  function automatic int dealing_cycle();
    int cycle;
    cycle = INTERLEAVE;
    for (int width = 1; width <= LANES; width++) begin
      if (offers(WIDTHS, width)) cycle *= INTERLEAVE * width / gcd(cycle, INTERLEAVE * width);
    end
    return cycle;
  endfunction

  localparam int TAIL = tail_of(N * INTERLEAVE, SYMBOLS);
  localparam int GRAIN = gcd(dealing_cycle(), gcd(SYMBOLS, TAIL));
  localparam int PHASES = dealing_cycle() / GRAIN;
  localparam int SPAN = SYMBOLS + (PHASES - 1) * GRAIN;

  // For each width, the symbols of that cycle which one lane carries for one codeword.
  function automatic logic [15:0][SPAN-1:0] carried(int lane, int way);
    logic [15:0][SPAN-1:0] masks;
    masks = '0;
    for (int width = 1; width <= LANES; width++) begin
      for (int s = way; s < SPAN && offers(WIDTHS, width); s += INTERLEAVE) begin
        masks[width][s] = lane_of(s, width, INTERLEAVE) == lane;
      end
    end
    return masks;
  endfunction

  logic [5:0] phase_q;
  logic [6:0] next_phase;
  logic [SPAN-1:0] placed_q;
  logic [1:0] done_q;  // a frame's last beat is one, two cycles old
  logic [1:0][INTERLEAVE-1:0] failed_q;
  logic [1:0][INTERLEAVE-1:0][3:0] errors_q;
  logic [LANES-1:0][1:0][3:0] charged;

  assign next_phase = 7'(phase_q) + 7'(last_i ? TAIL / GRAIN % PHASES : SYMBOLS / GRAIN % PHASES);

  always_ff @(posedge clk_i) begin
    placed_q <= valid_i ? SPAN'(changed_i) << (PHASES == 1 ? 0 : int'(phase_q) * GRAIN) : '0;
    if (valid_i) phase_q <= 6'(next_phase >= 7'(PHASES) ? next_phase - 7'(PHASES) : next_phase);
    done_q   <= {done_q[0], valid_i && last_i};
    failed_q <= {failed_q[0], failed_i};
    errors_q <= {errors_q[0], errors_i};
    if (rst_i) begin
      placed_q <= '0;
      phase_q  <= '0;
      done_q   <= '0;
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    for (genvar way = 0; way < 2; way++) begin : g_way
      if (way < INTERLEAVE) begin : g_sum
        localparam logic [15:0][SPAN-1:0] CARRIED = carried(lane, way);
        logic [3:0] sum_q, found;

        assign found = 4'($countones(placed_q & CARRIED[width_in_use(WIDTHS, width_i)]));
        assign charged[lane][way] = codeword_o[way] && !uncorrectable_o[way] ? sum_q : '0;
        always_ff @(posedge clk_i) sum_q <= rst_i ? '0 : (done_q[1] ? '0 : sum_q) + found;
      end else begin : g_none
        assign charged[lane][way] = '0;
      end
    end
    assign lane_errors_o[lane] = 5'(charged[lane][0]) + 5'(charged[lane][1]);
  end

  assign codeword_o = done_q[1] ? 2'({INTERLEAVE{1'b1}}) : '0;
  assign uncorrectable_o = done_q[1] ? 2'(failed_q[1]) : '0;
  assign errors_o = done_q[1] ? 8'(errors_q[1]) : '0;
  assign corrected_o = {errors_o[1] != '0, errors_o[0] != '0};
endmodule
