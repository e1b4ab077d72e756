// Packs runs of frame blocks into full words, and answers each request with a word one cycle later.
// Idles fill a word only when it is asked for and is not full. They never split a frame, provided
// that a run which leaves one open reaches the end of its word and that the next run follows at
// once whenever advance_o allowed it.
module ib_block_packer
  import ib_frame_pkg::*;
  import ib_logic_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  logic                   flush_i,    // forgets all but the word that is asked for now

  output logic                   advance_o,  // a run may come in the next cycle
  input  logic [4:0]             count_i,    // its length in slots; 0 if there is none
  input  logic [3:0]             start_i,
  input  logic [SLOTS-1:0]       keep_i,     // its other slots become idles
  input  logic                   open_i,
  input  logic [SLOTS-1:0][3:0]  kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  input  logic                   request_i,
  output logic                   valid_o,
  output logic [SLOTS-1:0][3:0]  kinds_o,
  output logic [SLOTS-1:0][63:0] data_o
);
  localparam int ROWS = 8;
  localparam int TURN_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1;
  localparam int LEVEL_BITS = $clog2(ROWS * SLOTS) + 1;

  typedef logic [$clog2(ROWS)-1:0] row_t;
  typedef logic [LEVEL_BITS-1:0] level_t;

  row_t oldest_q, shown_q, row;
  level_t level_q, level;
  logic [3:0] fill;
  logic scant, pads, stays;

  assign advance_o = at_most(16'(level_q), 16'((ROWS - 2) * SLOTS));

  assign row   = oldest_q + row_t'(level_q / level_t'(SLOTS));
  assign fill  = 4'(level_q % level_t'(SLOTS));
  assign level = level_t'(int'(level_q) + int'(count_i));
  assign scant = level_q / level_t'(SLOTS) == '0;
  assign pads  = request_i && level / level_t'(SLOTS) == '0;
  // The idles go before a run that leaves a frame open, which therefore stays in its own slots.
  assign stays = request_i && open_i && scant && !at_most(16'(start_i), 16'(fill));

  always_ff @(posedge clk_i) begin
    valid_o <= request_i && !rst_i;
    level_q <= level;
    if (request_i) begin
      level_q  <= pads ? '0 : level - level_t'(SLOTS);
      shown_q  <= oldest_q;
      oldest_q <= oldest_q + 1'b1;
    end
    if (rst_i || flush_i) {oldest_q, level_q} <= '0;
  end

  // A write covers a word's worth of slots beyond the level, and those that the run leaves over
  // become idles.
  logic [SLOTS-1:0][68:0] run, turned;
  logic [TURN_BITS-1:0] turn;

  assign turn = SLOTS == 1 ? '0 : TURN_BITS'(start_i - (stays ? start_i : fill));

  ib_shifter #(.WIDTH(69 * SLOTS), .STEP(69), .POSITIONS(SLOTS), .ROTATE(1'b1)) u_rotate (
    .index_i(turn), .data_i(run), .data_o(turned)
  );

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    logic [67:0] block, blocks_q[ROWS];
    row_t to;

    assign to = row + row_t'(s < fill);
    assign run[s] = {keep_i[s], kinds_i[s], data_i[s]};
    assign block = turned[s][68] ? turned[s][67:0] : {IDLE, 64'd0};
    assign {kinds_o[s], data_o[s]} = blocks_q[shown_q];

    always_ff @(posedge clk_i) begin
      if (count_i != '0 || request_i && scant) blocks_q[to] <= block;
    end
  end

`ifndef SYNTHESIS
  logic checking;
  logic advanced_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      never_overflows: assert (int'(level_q) <= ROWS * SLOTS);
      a_run_comes_only_when_allowed: assert (count_i == '0 || advanced_q);
      an_open_run_reaches_the_end_of_its_word: assert (!open_i || int'(start_i) + int'(count_i) == SLOTS);
    end
    advanced_q <= advance_o;
  end
`endif
endmodule
