// Finds the markers among one lane's descrambled blocks and takes them out. The first marker gives
// lock, and four in a row that are missing end it. Blocks leave only while locked, a cycle later,
// regrouped so that a beat starts where a marker ends.
module ib_block_marker_lock #(
  parameter int BLOCKS = 2
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  logic [BLOCKS-1:0][65:0] blocks_i,

  output logic                    locked_o,
  output logic                    peer_locked_o,  // as the latest marker said
  output logic                    valid_o,
  output logic                    first_o,  // the beat follows a marker
  output logic [BLOCKS-1:0][65:0] blocks_o
);
  import ib_block_pcs_pkg::*;

  function automatic logic is_marker(logic [MARKER_CHECKED_BITS-1:0] head);
    return head == MARKER[0][MARKER_CHECKED_BITS-1:0];
  endfunction

  logic [$clog2(PERIOD_BLOCKS)-1:0] place_q;
  logic [1:0] misses_q;
  logic staggered_q;  // each beat takes its first block from the beat before
  block_t carried_q;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && int'(place_q) >= MARKER_BLOCKS;
    if (valid_i) begin
      block_t [BLOCKS-1:0] beat;
      logic present, locked;
      beat = staggered_q ? $bits(beat)'({blocks_i, carried_q}) : blocks_i;
      present = is_marker(beat[0][MARKER_CHECKED_BITS-1:0]);
      locked = place_q != '0 || present || (locked_o && !(&misses_q));

      locked_o  <= locked;
      first_o   <= int'(place_q) == MARKER_BLOCKS;
      blocks_o  <= beat;
      carried_q <= blocks_i[BLOCKS-1];
      if (place_q == '0) misses_q <= present ? '0 : misses_q + 1'b1;
      if (place_q == '0 && present) peer_locked_o <= !beat[0][MARKER_SEARCHING_BIT];
      if (locked) place_q <= place_q + $bits(place_q)'(BLOCKS);
      else staggered_q <= BLOCKS == 2 && is_marker(blocks_i[BLOCKS-1][MARKER_CHECKED_BITS-1:0]);
    end
    if (rst_i) {locked_o, peer_locked_o, valid_o, place_q, staggered_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (valid_o) passes_blocks_only_while_locked: assert (locked_o);
      if (!locked_o) searches_every_beat: assert (place_q == '0);
    end
  end
`endif
endmodule
