// Says whether each marked CRC field is wrong, one cycle after ib_crc_remainders has summed it.
// A right field leaves a constant that depends only on its place, so nothing need be shifted back.
module ib_crc_verdicts #(
  parameter int SLOTS = 8,
  parameter int WIDTH = 32,
  parameter int POLYNOMIAL = 32'hedb88320
) (
  input logic clk_i,
  input logic rst_i,

  input logic [SLOTS-1:0][WIDTH-1:0] remainders_i,
  input logic [SLOTS-1:0][      1:0] field_i,

  output logic [SLOTS-1:0] valid_o,
  output logic [SLOTS-1:0] wrong_o
);
  import ib_crc_pkg::*;

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    localparam int STEPS = 64 * (SLOTS - 1 - s);
    localparam logic [WIDTH-1:0] HIGH = WIDTH'(shifted_ones(WIDTH, POLYNOMIAL, STEPS));
    localparam logic [WIDTH-1:0] LOW = WIDTH'(shifted_ones(WIDTH, POLYNOMIAL, STEPS + 32));

    always_ff @(posedge clk_i) begin
      valid_o[s] <= field_i[s] != '0 && !rst_i;
      wrong_o[s] <= remainders_i[s] != (field_i[s][0] ? LOW : HIGH);
    end
  end
endmodule
