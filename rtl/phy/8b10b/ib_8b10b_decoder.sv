// Decodes SYMBOLS code groups of one lane a cycle, two cycles later. A group that is not in the
// current disparity's column gives VIOLATION. Disparity starts negative and follows the bits
// received, so it recovers from an error.
module ib_8b10b_decoder
  import ib_8b10b_pkg::*;
#(
  parameter int SYMBOLS = 16
) (
  input logic clk_i,
  input logic rst_i,

  input logic                    valid_i,
  input logic [SYMBOLS-1:0][9:0] groups_i,

  output logic                    valid_o,
  output logic [SYMBOLS-1:0][8:0] symbols_o
);
  if (SYMBOLS < 1 || SYMBOLS > 32) begin : g_bad_symbols
    $error("ib_8b10b_decoder: SYMBOLS must be from 1 to 32");
  end

  function automatic logic [63:0][4:0] invert_sixes();
    logic [63:0][4:0] xs = {64{5'd28}};
    for (int x = 0; x < 32; x++) begin
      xs[SIXES[x]] = 5'(x);
      if (six_has_two_forms(SIXES[x])) xs[~SIXES[x]] = 5'(x);
    end
    return xs;
  endfunction

  function automatic logic [15:0][2:0] invert_fours();
    logic [15:0][2:0] ys = {16{3'd7}};
    for (int y = 0; y < 8; y++) begin
      ys[FOURS[y]] = 3'(y);
      if (four_has_two_forms(FOURS[y])) ys[~FOURS[y]] = 3'(y);
    end
    return ys;
  endfunction

  // The sub-blocks that leave the disparity positive; their complements leave it negative.
  function automatic logic [63:0] positive_blocks(int bits);
    logic [63:0] blocks = '0;
    for (int block = 0; block < 1 << bits; block++) begin
      blocks[block] = $countones(block) > bits / 2 || block == (1 << bits / 2) - 1;
    end
    return blocks;
  endfunction

  localparam logic [63:0][4:0] X_OF = invert_sixes();
  localparam logic [15:0][2:0] Y_OF = invert_fours();
  localparam logic [63:0] POSITIVE_SIXES = positive_blocks(6);
  localparam logic [15:0] POSITIVE_FOURS = 16'(positive_blocks(4));

  // The only symbol that the group can stand for. Encoding it again shows whether it does.
  function automatic symbol_t candidate(group_t group);
    logic [5:0] six;
    logic [3:0] four;
    logic kx7;
    {six, four} = reversed(group);
    kx7 = four inside {ALTERNATE_SEVEN, ~ALTERNATE_SEVEN} && X_OF[six] inside {23, 27, 29, 30};
    return {kx7 || six inside {K28_SIX, ~K28_SIX}, Y_OF[six == ~K28_SIX ? ~four : four], X_OF[six]};
  endfunction

  function automatic logic [SYMBOLS:0] disparities(group_t [SYMBOLS-1:0] groups, logic first);
    logic [31:0] sets = '0, clears = '0;
    logic [5:0] six;
    logic [3:0] four;
    for (int i = 0; i < SYMBOLS; i++) begin
      {six, four} = reversed(groups[i]);
      sets[i] = POSITIVE_FOURS[four] || (POSITIVE_SIXES[six] && !POSITIVE_FOURS[~four]);
      clears[i] = POSITIVE_FOURS[~four] || POSITIVE_SIXES[~six];
    end
    return (SYMBOLS + 1)'(flag_before(sets, clears, first));
  endfunction

  logic valid_q;
  group_t [SYMBOLS-1:0] groups_q;
  symbol_t [SYMBOLS-1:0] candidates_q;
  logic [SYMBOLS:0] positive_q;  // before each group, and after the last

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    valid_o <= valid_q;
    if (valid_i) begin
      groups_q   <= groups_i;
      positive_q <= disparities(groups_i, positive_q[SYMBOLS]);
      for (int i = 0; i < SYMBOLS; i++) candidates_q[i] <= candidate(groups_i[i]);
    end
    if (valid_q) begin
      for (int i = 0; i < SYMBOLS; i++) begin
        symbols_o[i] <= encode(candidates_q[i], positive_q[i]) == groups_q[i] ? candidates_q[i]
                                                                              : VIOLATION;
      end
    end
    if (rst_i) begin
      valid_q <= 1'b0;
      valid_o <= 1'b0;
      positive_q[SYMBOLS] <= 1'b0;
    end
  end
endmodule
