// Keeps what the training sets have shown of each receive lane, and from that the widths that can
// be received. A lane counts if it carries its own number (a straight cable) or that of the lane
// opposite (a crossed one). A width needs that many such lanes in a row from either edge.
module ib_lane_survey
  import ib_mode_pkg::*;
#(
  parameter int LANES = 4
) (
  input  logic             clk_i,
  input  logic             clear_i,

  input  logic             found_i,
  input  logic [3:0]       lane_i,
  input  logic [3:0]       number_i,
  input  logic             inverted_i,

  output logic             complete_o,  // every lane counts
  output logic [LANES-1:0] inverted_o,
  // Widths by where they start: at the sender's lane 0 or its highest, and likewise here.
  output logic [4:0]       low_to_low_o,
  output logic [4:0]       low_to_high_o,
  output logic [4:0]       high_to_low_o,
  output logic [4:0]       high_to_high_o
);
  logic [LANES-1:0] straight_q, crossed_q;

  function automatic widths_t widths_at_edge(logic [LANES-1:0] lanes, logic high);
    widths_t widths;
    for (int i = 0; i < WIDTH_COUNT; i++) begin
      logic [LANES-1:0] unused = high ? '1 >> WIDTH_OF_BIT[i] : '1 << WIDTH_OF_BIT[i];
      widths[i] = int'(WIDTH_OF_BIT[i]) <= LANES && &(lanes | unused);
    end
    return widths;
  endfunction

  assign complete_o = &straight_q || &crossed_q;
  assign low_to_low_o = widths_at_edge(straight_q, 1'b0);
  assign low_to_high_o = widths_at_edge(crossed_q, 1'b1);
  assign high_to_low_o = widths_at_edge(crossed_q, 1'b0);
  assign high_to_high_o = widths_at_edge(straight_q, 1'b1);

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      straight_q <= '0;
      crossed_q  <= '0;
      inverted_o <= '0;
    end else if (found_i) begin
      for (int lane = 0; lane < LANES; lane++) begin
        if (lane_i == 4'(lane)) begin
          if (number_i == 4'(lane)) straight_q[lane] <= 1'b1;
          if (number_i == 4'(LANES - 1 - lane)) crossed_q[lane] <= 1'b1;
          inverted_o[lane] <= inverted_i;
        end
      end
    end
  end
endmodule
