// The 8b/10b code and InfiniBand's control symbols. Sub-blocks are written as in the standard,
// first bit leftmost; a whole code group has its first bit in bit 0.
package ib_8b10b_pkg;
  typedef logic [8:0] symbol_t;  // Dx.y is {0, y, x} and Kx.y is {1, y, x}
  typedef logic [9:0] group_t;

  /* verilator lint_off UNUSEDPARAM */
  localparam symbol_t COM = {1'b1, 3'd5, 5'd28};
  localparam symbol_t SDP = {1'b1, 3'd7, 5'd27};
  localparam symbol_t SLP = {1'b1, 3'd2, 5'd28};
  localparam symbol_t EGP = {1'b1, 3'd7, 5'd29};
  localparam symbol_t EBP = {1'b1, 3'd7, 5'd30};
  localparam symbol_t PAD = {1'b1, 3'd7, 5'd23};
  localparam symbol_t SKP = {1'b1, 3'd0, 5'd28};

  // Values that are no symbol and never reach the wire.
  localparam symbol_t VIOLATION = 9'h100;  // received: not a code group, or the wrong disparity
  localparam symbol_t FILLER = 9'h101;  // to send: idle data or PAD
  localparam symbol_t SKIP_ROOM = 9'h102;  // to send: filler that has room for a skip set

  localparam int SKIP_INTERVAL = 4480;  // symbol times
  localparam int SKIP_SYMBOLS = 4;
  localparam int STRIPED_WIDTHS = 4;  // the low bits of a mask of widths: all but 2x
  /* verilator lint_on UNUSEDPARAM */

  function automatic int lanes_of_bit(int width_bit);
    return int'(ib_mode_pkg::WIDTH_OF_BIT[width_bit]);
  endfunction

  // The forms sent at negative disparity.
  localparam logic [5:0] SIXES[32] = '{
      6'b100111, 6'b011101, 6'b101101, 6'b110001, 6'b110101, 6'b101001, 6'b011001, 6'b111000,
      6'b111001, 6'b100101, 6'b010101, 6'b110100, 6'b001101, 6'b101100, 6'b011100, 6'b010111,
      6'b011011, 6'b100011, 6'b010011, 6'b110010, 6'b001011, 6'b101010, 6'b011010, 6'b111010,
      6'b110011, 6'b100110, 6'b010110, 6'b110110, 6'b001110, 6'b101110, 6'b011110, 6'b101011
  };
  localparam logic [3:0] FOURS[8] = '{
      4'b1011, 4'b1001, 4'b0101, 4'b1100, 4'b1101, 4'b1010, 4'b0110, 4'b1110
  };
  localparam logic [5:0] K28_SIX = 6'b001111;
  localparam logic [3:0] ALTERNATE_SEVEN = 4'b0111;

  // A sub-block is at most one bit off balance, so its parity tells.
  function automatic logic six_has_two_forms(logic [5:0] six);
    return ~^six || six == 6'b111000;
  endfunction

  function automatic logic four_has_two_forms(logic [3:0] four);
    return ^four || four == 4'b1100;
  endfunction

  function automatic logic is_k28(logic control, logic [4:0] x);
    return control && x == 5'd28;
  endfunction

  function automatic logic flips_disparity(symbol_t symbol);
    return (~^SIXES[symbol[4:0]] || is_k28(symbol[8], symbol[4:0])) ^ (^FOURS[symbol[7:5]]);
  endfunction

  function automatic group_t reversed(group_t g);
    return {g[0], g[1], g[2], g[3], g[4], g[5], g[6], g[7], g[8], g[9]};
  endfunction

  function automatic group_t encode(symbol_t symbol, logic positive);
    logic k28, middle, alternate;
    logic [5:0] six;
    logic [3:0] four;
    k28 = is_k28(symbol[8], symbol[4:0]);
    six = k28 ? K28_SIX : SIXES[symbol[4:0]];
    middle = positive ^ ~^six;
    six ^= {6{positive && six_has_two_forms(six)}};
    alternate = symbol[7:5] == 3'd7 && (symbol[8] || six[1:0] == {2{!middle}});
    four = alternate ? ALTERNATE_SEVEN : FOURS[symbol[7:5]];
    four ^= {4{four_has_two_forms(four) ? middle : k28 && positive}};
    return reversed({six, four});
  endfunction

  // A flag that passes positions 0 to 31, each of which may set it or else clear it: bit i is
  // its value on reaching position i. Written as a sum, it maps to one carry chain.
  function automatic logic [32:0] flag_before(logic [31:0] sets, logic [31:0] clears, logic first);
    logic [32:0] a, b;
    a = {1'b0, sets | ~clears};
    b = {1'b0, sets};
    return (a + b + 33'(first)) ^ a ^ b;
  endfunction
endpackage
