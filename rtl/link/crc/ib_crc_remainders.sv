// The running CRC register after every slot of a word, for packets that start on any slot.
// Each is shifted to one anchor, the start of the word's last four bytes, as if zeros followed: so
// the slots' shares simply add. They come through logic, one cycle after a valid word.
// Within a slot, what follows a marked CRC field counts as zero; with ZERO_TAIL it must be zero.
module ib_crc_remainders #(
  parameter int SLOTS = 8,
  parameter int WIDTH = 32,
  parameter int POLYNOMIAL = 32'hedb88320,
  parameter int ZERO_TAIL = 0
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,
  input logic [SLOTS-1:0][ 1:0] field_i,

  output logic [SLOTS-1:0][WIDTH-1:0] remainders_o
);
  localparam int ANCHOR = 64 * SLOTS - 32;
  localparam logic [63:0] ONES = {64{1'b1}} >> (64 - WIDTH);

  logic valid_q;
  logic [SLOTS-1:0] first_q;
  logic [SLOTS-1:0][WIDTH-1:0] shares_d, shares_q, terms;
  logic [WIDTH-1:0] carry_d, carry_q;

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    localparam int STEPS = ANCHOR - 64 * s;
    localparam logic [WIDTH-1:0] START = WIDTH'(ib_crc_pkg::shifted_ones(WIDTH, POLYNOMIAL, STEPS));

    logic [63:0] covered;
    assign covered = field_i[s][0] ? ONES : field_i[s][1] ? {ONES[31:0], 32'hffff_ffff} : '1;

    ib_crc_network #(
      .IN_BITS(64), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(STEPS)
    ) u_share (
      .in_i (ZERO_TAIL != 0 ? data_i[s] : data_i[s] & covered),
      .out_o(shares_d[s])
    );

    // The initial ones join here, where the LUTs of the sum have first_q as an input anyway.
    assign terms[s] = shares_q[s] ^ (first_q[s] ? START : '0);
  end

  // A prefix sum that restarts at each first slot. Three terms and their two enables fill a LUT,
  // so it is a tree of radix three. Term 0 is the carry, and term s + 1 is slot s.
  logic [WIDTH-1:0] sums[SLOTS+1];
  always_comb begin
    sums[0] = carry_q;
    for (int s = 0; s < SLOTS; s++) sums[s+1] = terms[s];
    for (int span = 1; span <= SLOTS; span *= 3) begin
      for (int to = SLOTS; to > 0; to--) begin
        for (int block = 1; block <= 2; block++) begin
          automatic int from = (to / span - block + 1) * span - 1;
          if (block <= to / span % 3) begin
            sums[to] ^= sums[from] & {WIDTH{(first_q >> from & ~('1 << (to - from))) == '0}};
          end
        end
      end
    end
    for (int s = 0; s < SLOTS; s++) remainders_o[s] = sums[s+1];
  end

  ib_crc_network #(
    .IN_BITS(WIDTH), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(64 * SLOTS)
  ) u_carry (
    .in_i (remainders_o[SLOTS-1]),
    .out_o(carry_d)
  );

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i && !rst_i;
    if (valid_i) begin
      first_q  <= first_i;
      shares_q <= shares_d;
    end
    if (rst_i) carry_q <= '0;
    else if (valid_q) carry_q <= carry_d;
  end
endmodule
