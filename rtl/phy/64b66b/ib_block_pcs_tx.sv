// The transmit half of the 64B/66B coding sublayer without Reed-Solomon FEC: blocks are dealt to
// the lanes in turn, with a marker on all lanes at the start of each period. Each request_o must be
// answered by one valid_i word, within 12 cycles for the full rate. width_i is the number of lanes
// in use, and changes only in reset.
module ib_block_pcs_tx #(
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
  input  logic                              aligned_i,  // aligned_o of this port's receive half

  output logic                              request_o,
  input  logic                              valid_i,
  input  logic [SLOTS-1:0][1:0]             headers_i,
  input  logic [SLOTS-1:0][63:0]            payloads_i,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  import ib_block_pcs_pkg::*;

  localparam int WIDEST = ib_mode_pkg::widest(WIDTHS);
  localparam int BLOCKS = lane_blocks(SERDES_BITS, FIRE);
  localparam int COUNT_BITS = $clog2(SLOTS + WIDEST * BLOCKS);
  localparam int DEPTH = 16;

  if (WIDEST == 0 || WIDEST > LANES) begin : g_bad_widths
    $error("ib_block_pcs_tx: WIDTHS must offer a width, and none wider than LANES");
  end

  block_t [MARKER_BLOCKS-1:0] marker;
  block_t [SLOTS-1:0] offered, queued;
  block_t [WIDEST*BLOCKS-1:0] round;
  logic [3:0] width;
  logic [$clog2(DEPTH):0] owed_q, unused_level;
  logic [$clog2(PERIOD_BLOCKS)-1:0] place_q;  // of the next block in a lane's period
  logic [WIDEST-1:0] room, sent;
  logic queued_valid, gearbox_ready, filled, in_marker, deal, dealt_q, unused;

  assign width = ib_mode_pkg::width_in_use(WIDTHS, width_i);
  assign in_marker = int'(place_q) < MARKER_BLOCKS;
  // All lanes in use keep step, so the first speaks for them.
  assign deal = room[0] && filled;
  assign lanes_valid_o = sent[0];

  always_comb begin
    marker = MARKER;
    marker[0][MARKER_SEARCHING_BIT] = FIRE && !aligned_i;
  end

  for (genvar slot = 0; slot < SLOTS; slot++) begin : g_slot
    assign offered[slot] = {payloads_i[slot], headers_i[slot]};
  end

  ib_fifo #(.WIDTH(SLOTS * BLOCK_BITS), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i,
    .valid_i, .ready_o(unused), .data_i(offered),
    .valid_o(queued_valid), .ready_i(gearbox_ready), .data_o(queued), .level_o(unused_level)
  );

  ib_gearbox #(.GRAIN(BLOCK_BITS), .IN(SLOTS), .OUT(WIDEST * BLOCKS)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(queued_valid), .in_count_i(COUNT_BITS'(SLOTS)), .data_i(queued),
    .ready_o(gearbox_ready),
    .valid_o(filled), .data_o(round), .out_count_i(COUNT_BITS'(int'(width) * BLOCKS)),
    .ready_i(room[0] && !in_marker)
  );

  always_ff @(posedge clk_i) begin
    request_o <= int'(owed_q) < DEPTH;
    owed_q <= owed_q + $bits(owed_q)'(int'(owed_q) < DEPTH) -
              $bits(owed_q)'(queued_valid && gearbox_ready);
    dealt_q <= deal;
    if (deal) place_q <= place_q + $bits(place_q)'(BLOCKS);
    if (rst_i) {request_o, owed_q, dealt_q, place_q} <= '0;
  end

  for (genvar lane = 0; lane < WIDEST; lane++) begin : g_lane
    block_t [BLOCKS-1:0] blocks_q;
    logic unused_flags;

    assign unused_flags = room[lane] ^ sent[lane];

    always_ff @(posedge clk_i) begin
      if (deal) begin
        for (int b = 0; b < BLOCKS; b++) begin
          blocks_q[b] <= in_marker ? marker[place_q[0] || b == 1] : round[b*width+lane];
        end
      end
    end

    ib_block_lane_tx #(.SERDES_BITS(SERDES_BITS), .FIRE(FIRE)) u_lane (
      .clk_i, .rst_i(rst_i || lane >= int'(width)),
      .room_o(room[lane]), .valid_i(dealt_q && lane < int'(width)), .blocks_i(blocks_q),
      .request_i(lanes_request_i), .valid_o(sent[lane]), .word_o(lanes_o[lane])
    );
  end

  if (LANES > WIDEST) begin : g_spare
    assign lanes_o[LANES-1:WIDEST] = '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      owes_no_more_than_the_queue_holds: assert (int'(owed_q) <= DEPTH);
      if (valid_i) only_requests_are_answered: assert (unused_level < owed_q);
    end
  end
`endif
endmodule
