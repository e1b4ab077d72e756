// One receive lane of the 64B/66B coding sublayer: gearbox, block lock or Fire decoder with its
// lock, descrambler and marker lock. Blocks leave only while locked_o, and without the markers.
module ib_block_lane_rx #(
  parameter int SERDES_BITS = 160,
  parameter bit FIRE = 1'b0,
  localparam int BLOCKS = ib_block_pcs_pkg::lane_blocks(SERDES_BITS, FIRE)
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  logic [SERDES_BITS-1:0]  word_i,
  output logic                    slip_o,

  output logic                    locked_o,
  output logic                    peer_locked_o,
  output logic                    valid_o,
  output logic                    first_o,  // the beat follows a marker
  output logic [BLOCKS-1:0][65:0] blocks_o,

  // Events of one cycle, while locked.
  output logic                    bad_header_o,
  output logic                    corrected_o,
  output logic                    uncorrectable_o
);
  localparam int BEAT_BITS = 66 * BLOCKS;
  localparam int GRAIN = 2 * BLOCKS;
  localparam int IN = SERDES_BITS / GRAIN;
  localparam int OUT = BEAT_BITS / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);
  // A word may last several beats, and the next can come a cycle early.
  localparam int DEPTH = 4;

  logic [SERDES_BITS-1:0] queued;
  logic [BLOCKS-1:0][65:0] beat, line_q, decoded, descrambled;
  logic [$clog2(DEPTH):0] unused_level;
  logic queued_valid, gearbox_ready, beat_valid, line_valid_q, decoded_valid, descrambled_valid;
  logic framed, unused_ready;

  ib_fifo #(.WIDTH(SERDES_BITS), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i,
    .valid_i, .ready_o(unused_ready), .data_i(word_i),
    .valid_o(queued_valid), .ready_i(gearbox_ready), .data_o(queued), .level_o(unused_level)
  );

  ib_gearbox #(.GRAIN(GRAIN), .IN(IN), .OUT(OUT)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(queued_valid), .in_count_i(COUNT_BITS'(IN)), .data_i(queued), .ready_o(gearbox_ready),
    .valid_o(beat_valid), .data_o(beat), .out_count_i(COUNT_BITS'(OUT)), .ready_i(1'b1)
  );

  always_ff @(posedge clk_i) begin
    line_valid_q <= beat_valid && !rst_i;
    if (beat_valid) line_q <= beat;
  end

  if (FIRE) begin : g_fire
    logic checked, clean, last, corrected, failed;

    ib_fire_decoder u_decoder (
      .clk_i, .rst_i, .valid_i(line_valid_q), .line_i(line_q), .checked_o(checked), .clean_o(clean),
      .valid_o(decoded_valid), .last_o(last), .block_o(decoded), .corrected_o(corrected),
      .failed_o(failed)
    );

    ib_fire_lock u_lock (
      .clk_i, .rst_i, .checked_i(checked), .clean_i(clean), .decoded_i(last), .failed_i(failed),
      .slip_o, .locked_o(framed)
    );

    assign bad_header_o = 1'b0;
    assign corrected_o = locked_o && last && corrected;
    assign uncorrectable_o = locked_o && last && failed;
  end else begin : g_plain
    logic [BLOCKS-1:0][1:0] headers;
    logic bad_header;

    for (genvar b = 0; b < BLOCKS; b++) begin : g_block
      assign headers[b] = line_q[b][1:0];
    end

    // Six words can lie between a slip and here.
    ib_block_lock #(.BLOCKS(BLOCKS), .SETTLE(6 * SERDES_BITS / BEAT_BITS + 2)) u_lock (
      .clk_i, .rst_i, .valid_i(line_valid_q), .headers_i(headers),
      .slip_o, .locked_o(framed), .error_o(bad_header)
    );

    assign decoded_valid = line_valid_q;
    assign decoded = line_q;
    assign bad_header_o = locked_o && bad_header;
    assign {corrected_o, uncorrectable_o} = '0;
  end

  ib_block_scrambler #(.BLOCKS(BLOCKS), .DESCRAMBLE(1'b1)) u_descrambler (
    .clk_i, .rst_i,
    .valid_i(decoded_valid), .blocks_i(decoded), .valid_o(descrambled_valid), .blocks_o(descrambled)
  );

  ib_block_marker_lock #(.BLOCKS(BLOCKS)) u_markers (
    .clk_i, .rst_i(rst_i || !framed),
    .valid_i(descrambled_valid), .blocks_i(descrambled), .locked_o, .peer_locked_o,
    .valid_o, .first_o, .blocks_o
  );
endmodule
