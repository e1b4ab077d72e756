// The self-synchronising scrambler x^58 + x^39 + 1 of IEEE 802.3 Clause 49, or its descrambler.
// Bit 0 is first on the wire. A word takes one cycle. Reset sets the 58 remembered bits.
module ib_scrambler #(
  parameter int WIDTH = 514,
  parameter bit DESCRAMBLE = 1'b0
) (
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             valid_i,
  input  logic [WIDTH-1:0] data_i,

  output logic             valid_o,
  output logic [WIDTH-1:0] data_o
);
  localparam int NEAR = 39;
  localparam int FAR = 58;

  // Scrambling divides by p, a chain of WIDTH / 39 gates. Squaring p doubles both taps, so
  // multiplying by p, p^2, ... first leaves a division whose chain is at most four gates long.
  // The first bits have short chains anyway, and do with one multiplication fewer.
  localparam int SQUARINGS = $clog2((WIDTH + 4 * NEAR - 1) / (4 * NEAR));
  localparam int FEWER = SQUARINGS > 0 ? SQUARINGS - 1 : 0;
  localparam int CHAIN = 4;
  localparam int EARLY_BITS = (CHAIN + 1) * (NEAR << FEWER);
  localparam logic [WIDTH-1:0] LATE = EARLY_BITS < WIDTH ? '1 << EARLY_BITS : '0;

  if (WIDTH < 1) begin : g_check
    $error("ib_scrambler: WIDTH must be at least 1");
  end

  function automatic logic [WIDTH-1:0] taps(logic [WIDTH-1:0] word, int squarings);
    return (word << (NEAR << squarings)) ^ (word << (FAR << squarings));
  endfunction

  function automatic logic [WIDTH-1:0] divided(logic [WIDTH-1:0] word);
    logic [WIDTH-1:0] dividend, quotient;
    dividend = word;
    for (int i = 0; i < FEWER; i++) dividend ^= taps(dividend, i);
    quotient = dividend;
    for (int i = 0; i < CHAIN; i++) quotient = dividend ^ taps(quotient, FEWER);
    dividend ^= taps(dividend, FEWER);
    for (int i = 0; i < 2; i++) begin
      quotient = quotient & ~LATE | (dividend ^ taps(quotient, SQUARINGS)) & LATE;
    end
    return quotient;
  endfunction

  logic [FAR-1:0] line_q;  // the latest bits on the line, oldest in bit 0

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i;
    if (valid_i) begin
      logic [WIDTH-1:0] word;
      word = data_i ^ WIDTH'(FAR'(line_q ^ (line_q >> (FAR - NEAR))));
      word = DESCRAMBLE ? word ^ taps(data_i, 0) : divided(word);
      data_o <= word;
      line_q <= FAR'({DESCRAMBLE ? data_i : word, line_q} >> WIDTH);
    end
    if (rst_i) begin
      valid_o <= 1'b0;
      line_q  <= '1;
    end
  end
endmodule
