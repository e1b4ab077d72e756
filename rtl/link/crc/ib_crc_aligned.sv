// The CRC engine for packets that start at byte 0 of a word: see ib_crc_engine.
// What follows the CRC field is cleared, the whole word goes through one network, and the cleared
// part is undone by shifts of 1, 2, 4, ... four-byte words. Latency is 2 + log2(BYTES / 4).
module ib_crc_aligned #(
  parameter int BYTES = 64,
  parameter int WIDTH = 32,
  parameter int POLYNOMIAL = 32'hedb88320,
  localparam int PLACES = BYTES / 4
) (
  input logic clk_i,
  input logic rst_i,

  input logic                    valid_i,
  input logic [PLACES-1:0][31:0] data_i,
  input logic                    first_i,
  input logic [PLACES-1:0]       field_i,

  output logic             valid_o,
  output logic [WIDTH-1:0] syndrome_o
);
  localparam int STAGES = $clog2(PLACES);
  localparam logic [31:0] FIELD_BITS = 32'hffff_ffff >> (32 - WIDTH);
  // The remainder is kept as at the start of a word's last place, so 32 bits before the next word.
  localparam logic [WIDTH-1:0] START = WIDTH'(ib_crc_pkg::shifted_ones(WIDTH, POLYNOMIAL, -32));

  logic valid_q, first_q;
  logic [PLACES-1:0][31:0] covered_q;
  logic [STAGES+1:0] ended_q;
  logic [STAGES:0][STAGES-1:0] cleared_q;  // places after the field, for each stage

  // Clearing in front of a register costs no LUT: it is the flip-flops' own reset.
  for (genvar p = 0; p < PLACES; p++) begin : g_place
    always_ff @(posedge clk_i) begin
      if ((field_i & ~('1 << p)) != '0) covered_q[p] <= '0;
      else covered_q[p] <= field_i[p] ? data_i[p] & FIELD_BITS : data_i[p];
    end
  end

  logic [STAGES-1:0] cleared;
  always_comb begin
    cleared = '0;
    for (int p = PLACES - 1; p >= 0; p--) if (field_i[p]) cleared = STAGES'(PLACES - 1 - p);
  end

  logic [WIDTH-1:0] remainder_d, remainder_q;

  ib_crc_network #(
    .IN_BITS(8 * BYTES + 32), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(8 * BYTES)
  ) u_word (
    .in_i ({covered_q, 32'(first_q ? START : remainder_q)}),
    .out_o(remainder_d)
  );

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i && !rst_i;
    first_q <= first_i;
    ended_q <= rst_i ? '0 : {ended_q[STAGES:0], valid_i && field_i != '0};
    cleared_q <= {cleared_q[STAGES-1:0], cleared};
    if (rst_i) remainder_q <= '0;
    else if (valid_q) remainder_q <= remainder_d;
  end

  logic [STAGES:0][WIDTH-1:0] rewound;
  assign rewound[0] = remainder_q;

  for (genvar k = 0; k < STAGES; k++) begin : g_rewind
    localparam logic [WIDTH-1:0] INVERSION = k == STAGES - 1 ? '1 : '0;
    logic [WIDTH-1:0] shifted, stage_q;

    ib_crc_network #(
      .IN_BITS(WIDTH), .OUT_BITS(WIDTH), .POLYNOMIAL(POLYNOMIAL), .STEPS(-(32 << k))
    ) u_rewind (
      .in_i (rewound[k]),
      .out_o(shifted)
    );

    always_ff @(posedge clk_i) stage_q <= (cleared_q[k+1][k] ? shifted : rewound[k]) ^ INVERSION;
    assign rewound[k+1] = stage_q;
  end

  assign valid_o = ended_q[STAGES+1];
  assign syndrome_o = rewound[STAGES];
endmodule
