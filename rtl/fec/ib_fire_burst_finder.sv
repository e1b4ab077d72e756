// Finds the one burst of up to 11 bits that explains a Fire code syndrome, if there is one.
// done_o pulses 35 cycles after start_i, and starts may be 21 cycles apart.
//
// Turning the folded syndrome until the burst starts at bit 0 gives its pattern, and its position
// modulo 21. Leaps of 21 bits then go on until the remainder shows the same pattern.
module ib_fire_burst_finder
  import ib_fire_pkg::*;
(
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic                  start_i,
  input  syndrome_t             syndrome_i,

  output logic                  done_o,
  output logic                  clean_o,     // the syndrome was zero
  output logic                  found_o,
  output logic [11:0]           position_o,  // of the burst's first bit
  output logic [BURST_BITS-1:0] pattern_o
);

  localparam int FOLD = $bits(syndrome_i.folded);
  localparam int LEAPS = 8;  // in one cycle
  localparam int LEAP_CYCLES = (WORD_BITS + FOLD * LEAPS - 1) / (FOLD * LEAPS);

  logic [FOLD+LEAP_CYCLES:0] age_q;  // bit i is start_i, i + 1 cycles ago

  always_ff @(posedge clk_i) age_q <= rst_i ? '0 : {age_q[$left(age_q)-1:0], start_i};
  assign done_o = age_q[$left(age_q)];

  syndrome_t turned_q;
  logic [4:0] turns_q;
  logic aligned;

  assign aligned = turned_q.folded[0] && turned_q.folded[FOLD-1:BURST_BITS] == 0;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      turned_q <= syndrome_i;
      turns_q  <= '0;
    end else if (!aligned) begin
      turned_q.folded <= {turned_q.folded[0], turned_q.folded[FOLD-1:1]};
      turned_q.remainder <= turned_q.remainder >> 1 ^ (turned_q.remainder[0] ? 11'h500 : '0);
      turns_q <= turns_q + 1'b1;
    end
  end

  logic [LEAPS:0][10:0] leaps;  // remainder_q / y^(21 i)
  logic [10:0] remainder_q;
  logic [11:0] advance;
  logic [LEAPS-1:0] hits;
  logic is_burst_q, hit_q;

  assign leaps[0] = remainder_q;

  ib_fire_leap_network #(.IN_BITS(11), .OUT_BITS(11 * LEAPS)) u_leap (
    .in_i (remainder_q),
    .out_o(leaps[LEAPS:1])
  );

  always_comb begin
    advance = 12'(FOLD * LEAPS);
    for (int i = 0; i < LEAPS; i++) begin
      hits[i] = leaps[i] == pattern_o;
      if (hits[i]) advance = 12'(FOLD * i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (age_q[FOLD-1]) begin
      remainder_q <= turned_q.remainder;
      pattern_o <= turned_q.folded[BURST_BITS-1:0];
      position_o <= 12'(turns_q);
      clean_o <= turned_q == 0;
      is_burst_q <= aligned;
      hit_q <= 1'b0;
    end else if (!hit_q) begin
      remainder_q <= leaps[LEAPS];
      position_o <= position_o + advance;
      hit_q <= |hits;
    end
  end

  // The code is shortened, so a burst that runs past the word's end is no explanation.
  logic [12:0] room;
  assign room = 13'(WORD_BITS) - 13'(position_o);
  assign found_o = is_burst_q && hit_q && !room[12] && pattern_o >> room[11:0] == 0;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (start_i) starts_only_when_it_has_turned: assert (age_q[FOLD-2:0] == '0);
    end
  end
`endif
endmodule
