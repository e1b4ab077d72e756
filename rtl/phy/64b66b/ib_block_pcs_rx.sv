// The receive half of the 64B/66B coding sublayer without Reed-Solomon FEC: the lanes are locked,
// deskewed, and their blocks gathered in turn. A lane that loses lock or falls silent drops
// locked_o, which comes back without a reset. width_i is the number of lanes in use, and changes
// only in reset.
//
// The two ends' searches for Fire codewords can end 0.9 ms apart, and a link layer left alone for
// that long gives the link up. So with that code locked_o also waits, once, for the other end's
// markers to say that it has lock. aligned_o is for ib_block_pcs_tx to say the same.
module ib_block_pcs_rx #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b00010,
  parameter bit FIRE = 1'b0,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [3:0]                        width_i,

  input  logic [LANES-1:0]                  lanes_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  output logic [LANES-1:0]                  slip_o,
  output logic                              aligned_o,
  output logic                              locked_o,

  output logic                              valid_o,
  output logic [SLOTS-1:0][1:0]             headers_o,
  output logic [SLOTS-1:0][63:0]            payloads_o,

  // Events of one cycle, for each lane.
  output logic [LANES-1:0]                  bad_header_o,
  output logic [LANES-1:0]                  corrected_o,
  output logic [LANES-1:0]                  uncorrectable_o
);
  import ib_block_pcs_pkg::*;

  localparam int WIDEST = ib_mode_pkg::widest(WIDTHS);
  localparam int BLOCKS = lane_blocks(SERDES_BITS, FIRE);
  localparam int COUNT_BITS = $clog2(SLOTS + WIDEST * BLOCKS);
  localparam int DESKEW_BLOCKS = 128;
  localparam int SILENT_CYCLES = 1024;

  if (WIDEST == 0 || WIDEST > LANES) begin : g_bad_widths
    $error("ib_block_pcs_rx: WIDTHS must offer a width, and none wider than LANES");
  end

  block_t [WIDEST-1:0][BLOCKS-1:0] beats, deskewed;
  block_t [WIDEST*BLOCKS-1:0] round;
  block_t [SLOTS-1:0] gathered;
  logic [3:0] width;
  logic [WIDEST-1:0] enabled, locked, peer_locked, beat_valid, first;
  logic [$clog2(SILENT_CYCLES)-1:0] silence_q;
  logic restart_q, peer_locked_q, deskewed_valid, gearbox_ready, filled, unused_mark, unused_error;

  assign width = ib_mode_pkg::width_in_use(WIDTHS, width_i);
  assign enabled = ~('1 << width);
  assign locked_o = aligned_o && (!FIRE || peer_locked_q);

  for (genvar lane = 0; lane < WIDEST; lane++) begin : g_lane
    ib_block_lane_rx #(.SERDES_BITS(SERDES_BITS), .FIRE(FIRE)) u_lane (
      .clk_i, .rst_i(rst_i || !enabled[lane]),
      .valid_i(lanes_valid_i[lane] && enabled[lane]), .word_i(lanes_i[lane]), .slip_o(slip_o[lane]),
      .locked_o(locked[lane]), .peer_locked_o(peer_locked[lane]),
      .valid_o(beat_valid[lane]), .first_o(first[lane]), .blocks_o(beats[lane]),
      .bad_header_o(bad_header_o[lane]), .corrected_o(corrected_o[lane]),
      .uncorrectable_o(uncorrectable_o[lane])
    );
  end

  for (genvar lane = WIDEST; lane < LANES; lane++) begin : g_spare
    logic unused;
    assign unused = lanes_valid_i[lane] ^ (^lanes_i[lane]);
    assign {slip_o[lane], bad_header_o[lane], corrected_o[lane], uncorrectable_o[lane]} = '0;
  end

  ib_deskew #(
    .LANES(WIDEST), .WIDTH(BLOCKS * BLOCK_BITS), .DEPTH(DESKEW_BLOCKS / BLOCKS)
  ) u_deskew (
    .clk_i, .rst_i(rst_i || restart_q), .enable_i(enabled),
    .valid_i(beat_valid), .mark_i(first), .data_i(beats),
    .valid_o(deskewed_valid), .mark_o(unused_mark), .data_o(deskewed), .ready_i(gearbox_ready),
    .aligned_o, .error_o(unused_error)
  );

  // The second block of each lane comes after the first blocks of all lanes in use.
  for (genvar place = 0; place < WIDEST * BLOCKS; place++) begin : g_round
    always_comb begin
      round[place] = deskewed[place%WIDEST][place/WIDEST];
      for (int lanes = place / 2 + 1; lanes <= place && lanes < WIDEST; lanes++) begin
        if (BLOCKS == 2 && ib_mode_pkg::offers(WIDTHS, lanes) && int'(width) == lanes) begin
          round[place] = deskewed[place-lanes][BLOCKS-1];
        end
      end
    end
  end

  ib_gearbox #(.GRAIN(BLOCK_BITS), .IN(WIDEST * BLOCKS), .OUT(SLOTS)) u_gearbox (
    .clk_i, .rst_i(rst_i || !aligned_o),
    .valid_i(deskewed_valid), .in_count_i(COUNT_BITS'(int'(width) * BLOCKS)), .data_i(round),
    .ready_o(gearbox_ready),
    .valid_o(filled), .data_o(gathered), .out_count_i(COUNT_BITS'(SLOTS)), .ready_i(1'b1)
  );

  always_ff @(posedge clk_i) begin
    silence_q <= deskewed_valid || !aligned_o ? '0 : silence_q + 1'b1;
    restart_q <= aligned_o && (locked != enabled || &silence_q);
    valid_o   <= filled;
    if (filled) begin
      for (int s = 0; s < SLOTS; s++) {payloads_o[s], headers_o[s]} <= gathered[s];
    end
    if (peer_locked == enabled) peer_locked_q <= 1'b1;
    if (rst_i) {restart_q, peer_locked_q, valid_o} <= '0;
  end
endmodule
