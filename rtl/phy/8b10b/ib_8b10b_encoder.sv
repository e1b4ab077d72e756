// Encodes SYMBOLS symbols of one lane a cycle, two cycles later. Disparity starts negative.
module ib_8b10b_encoder
  import ib_8b10b_pkg::*;
#(
  parameter int SYMBOLS = 16
) (
  input logic clk_i,
  input logic rst_i,

  input logic                    valid_i,
  input logic [SYMBOLS-1:0][8:0] symbols_i,

  output logic                    valid_o,
  output logic [SYMBOLS-1:0][9:0] groups_o
);
  if (SYMBOLS < 1 || SYMBOLS > 32) begin : g_bad_symbols
    $error("ib_8b10b_encoder: SYMBOLS must be from 1 to 32");
  end

  logic valid_q;
  symbol_t [SYMBOLS-1:0] symbols_q;
  logic [SYMBOLS:0] positive_q;  // before each symbol, and after the last

  function automatic logic [SYMBOLS:0] disparities(symbol_t [SYMBOLS-1:0] symbols, logic first);
    logic [SYMBOLS:0] positive;
    positive[0] = first;
    for (int i = 0; i < SYMBOLS; i++) positive[i+1] = flips_disparity(symbols[i]);
    for (int span = 1; span <= SYMBOLS; span *= 2) positive ^= positive << span;
    return positive;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    valid_o <= valid_q;
    if (valid_i) begin
      symbols_q  <= symbols_i;
      positive_q <= disparities(symbols_i, positive_q[SYMBOLS]);
    end
    if (valid_q) begin
      for (int i = 0; i < SYMBOLS; i++) groups_o[i] <= encode(symbols_q[i], positive_q[i]);
    end
    if (rst_i) begin
      valid_q <= 1'b0;
      valid_o <= 1'b0;
      positive_q[SYMBOLS] <= 1'b0;
    end
  end
endmodule
