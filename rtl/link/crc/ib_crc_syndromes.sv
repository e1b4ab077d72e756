// Shifts the sums of ib_crc_remainders back to the marked CRC fields, and gives the syndrome of the
// first field in each group of slots one cycle later, through up to three levels of logic.
module ib_crc_syndromes #(
  parameter int SLOTS = 8,
  parameter int WIDTH = 32,
  parameter int POLYNOMIAL = 32'hedb88320,
  localparam int GROUPS = ib_crc_pkg::groups(SLOTS)
) (
  input logic clk_i,
  input logic rst_i,

  input logic [SLOTS-1:0][WIDTH-1:0] remainders_i,
  input logic [SLOTS-1:0][      1:0] field_i,

  output logic [GROUPS-1:0]            valid_o,
  output logic [GROUPS-1:0][WIDTH-1:0] syndrome_o
);
  import ib_crc_pkg::*;

  // A lone slot needs no shift of its own, which leaves time for the last one before the register.
  localparam int LATE = SLOTS > 1 ? 1 : 0;

  logic [SLOTS-1:0][WIDTH-1:0] at_high_half;

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    ib_crc_network #(
      .IN_BITS(WIDTH), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(-64 * (SLOTS - 1 - s))
    ) u_rewind (
      .in_i (remainders_i[s]),
      .out_o(at_high_half[s])
    );
  end

  for (genvar g = 0; g < GROUPS; g++) begin : g_group
    localparam int LOWEST = GROUP_SLOTS * g;
    localparam int HIGHEST = (g == GROUPS - 1 ? SLOTS : LOWEST + GROUP_SLOTS) - 1;

    logic first_is_low, is_low;
    logic [WIDTH-1:0] first_at_high, at_high, at_low;

    always_ff @(posedge clk_i) valid_o[g] <= field_i[HIGHEST:LOWEST] != '0 && !rst_i;

    always_comb begin
      {first_is_low, first_at_high} = {field_i[HIGHEST][0], at_high_half[HIGHEST]};
      for (int s = HIGHEST - 1; s >= LOWEST; s--) begin
        if (field_i[s] != '0) {first_is_low, first_at_high} = {field_i[s][0], at_high_half[s]};
      end
    end

    ib_delay #(.WIDTH(1 + WIDTH), .CYCLES(LATE)) u_before (
      .clk_i, .rst_i(1'b0), .data_i({first_is_low, first_at_high}), .data_o({is_low, at_high})
    );

    ib_crc_network #(
      .IN_BITS(WIDTH), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(-32)
    ) u_rewind (
      .in_i (at_high),
      .out_o(at_low)
    );

    ib_delay #(.WIDTH(WIDTH), .CYCLES(1 - LATE)) u_after (
      .clk_i, .rst_i(1'b0), .data_i(~(is_low ? at_low : at_high)), .data_o(syndrome_o[g])
    );
  end
endmodule
