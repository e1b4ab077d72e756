// One transmit lane of the 64B/66B coding sublayer: scrambler, Fire encoder, and gearbox to SerDes
// words. Blocks may come while room_o is high, and for two cycles after. A word follows a request
// by one cycle, if there is one. In reset the lane carries zeros.
module ib_block_lane_tx #(
  parameter int SERDES_BITS = 160,
  parameter bit FIRE = 1'b0,
  localparam int BLOCKS = ib_block_pcs_pkg::lane_blocks(SERDES_BITS, FIRE)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  output logic                    room_o,
  input  logic                    valid_i,
  input  logic [BLOCKS-1:0][65:0] blocks_i,

  input  logic                    request_i,
  output logic                    valid_o,
  output logic [SERDES_BITS-1:0]  word_o
);
  localparam int BEAT_BITS = 66 * BLOCKS;
  localparam int GRAIN = 2 * BLOCKS;
  localparam int IN = BEAT_BITS / GRAIN;
  localparam int OUT = SERDES_BITS / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);
  localparam int DEPTH = 16;

  logic [BEAT_BITS-1:0] scrambled, coded, queued;
  logic [SERDES_BITS-1:0] word;
  logic [$clog2(DEPTH):0] level;
  logic scrambled_valid, coded_valid, queued_valid, gearbox_ready, filled, unused_ready;

  ib_block_scrambler #(.BLOCKS(BLOCKS), .DESCRAMBLE(1'b0)) u_scrambler (
    .clk_i, .rst_i, .valid_i, .blocks_i, .valid_o(scrambled_valid), .blocks_o(scrambled)
  );

  if (FIRE) begin : g_fire
    logic unused_last;
    ib_fire_encoder u_encoder (
      .clk_i, .rst_i, .valid_i(scrambled_valid), .block_i(scrambled),
      .valid_o(coded_valid), .last_o(unused_last), .line_o(coded)
    );
  end else begin : g_plain
    assign coded_valid = scrambled_valid;
    assign coded = scrambled;
  end

  ib_fifo #(.WIDTH(BEAT_BITS), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i,
    .valid_i(coded_valid), .ready_o(unused_ready), .data_i(coded),
    .valid_o(queued_valid), .ready_i(gearbox_ready), .data_o(queued), .level_o(level)
  );

  assign room_o = int'(level) < DEPTH / 2;

  ib_gearbox #(.GRAIN(GRAIN), .IN(IN), .OUT(OUT)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(queued_valid), .in_count_i(COUNT_BITS'(IN)), .data_i(queued), .ready_o(gearbox_ready),
    .valid_o(filled), .data_o(word), .out_count_i(COUNT_BITS'(OUT)), .ready_i(request_i)
  );

  always_ff @(posedge clk_i) begin
    valid_o <= request_i && filled;
    if (request_i && filled) word_o <= word;
    if (rst_i) {valid_o, word_o} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (coded_valid) every_beat_finds_room: assert (unused_ready);
    end
  end
`endif
endmodule
