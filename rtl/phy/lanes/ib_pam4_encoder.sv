// Turns pairs of bits into PAM4 levels: Gray code, then the precoder p[i] = g[i] - p[i-1] mod 4.
// The earlier bit of a pair, and of a level, is the more significant. A word takes two cycles.
// While enable_i is low, words pass unchanged, which also gives the precoder a known state.
module ib_pam4_encoder #(
  parameter int WIDTH = 160
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  logic [WIDTH-1:0] bits_i,
  output logic [WIDTH-1:0] levels_o
);
  typedef logic [WIDTH-1:0] word_t;
  localparam word_t HIGH = {(WIDTH / 2) {2'b01}};
  localparam word_t LOW = ~HIGH;

  // Each bit, XORed with the like bit of every earlier symbol.
  function automatic word_t running_xor(word_t word);
    word_t sum = word;
    for (int distance = 2; distance < WIDTH; distance *= 2) sum ^= sum << distance;
    return sum;
  endfunction

  // The low bits of a difference need no high bits, so they are finished a cycle earlier. The high
  // places then hold what each level's high bit differs by from the one before.
  word_t half_done_q;
  logic enabled_q;

  always_ff @(posedge clk_i) begin
    enabled_q <= enable_i;
    if (enable_i) begin
      word_t gray_low, low;
      gray_low = (bits_i ^ (bits_i << 1)) & LOW;
      low = running_xor(gray_low ^ WIDTH'({half_done_q[WIDTH-1], 1'b0}));
      half_done_q <= low | ((bits_i & HIGH) ^ ((low & ~gray_low) >> 1));
    end else begin
      half_done_q <= bits_i;
    end

    if (enabled_q) begin
      levels_o <= (half_done_q & LOW) |
                  running_xor((half_done_q & HIGH) ^ WIDTH'(levels_o[WIDTH-2]));
    end else begin
      levels_o <= half_done_q;
    end
  end
endmodule
