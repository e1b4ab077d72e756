// Moves ROUNDS symbols a lane from the order of the frame to the order of the lanes, or back if
// COLLECT is set. Combinational, and only wires if one width is offered. The rest is zero.
module ib_rs_lane_map #(
  parameter int LANES = 4,
  parameter int ROUNDS = 16,
  parameter int WIDTHS = 'b00010,
  parameter int INTERLEAVE = 1,
  parameter bit COLLECT = 1'b0
) (
  input  logic [3:0]                   width_i,
  input  logic [LANES*ROUNDS-1:0][9:0] symbols_i,
  output logic [LANES*ROUNDS-1:0][9:0] symbols_o
);
  import ib_mode_pkg::offers;
  import ib_rs_pcs_pkg::*;

  always_comb begin
    symbols_o = '0;
    for (int width = 1; width <= LANES; width++) begin
      if (offers(WIDTHS, width) && width_i == 4'(width)) begin
        for (int round = 0; round < ROUNDS; round++) begin
          for (int s = round * width; s < (round + 1) * width; s++) begin
            if (COLLECT) symbols_o[s] = symbols_i[lane_of(s, width, INTERLEAVE)*ROUNDS+round];
            else symbols_o[lane_of(s, width, INTERLEAVE)*ROUNDS+round] = symbols_i[s];
          end
        end
      end
    end
  end
endmodule
