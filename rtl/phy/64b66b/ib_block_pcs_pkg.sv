// The line format of the 64B/66B coding sublayer without Reed-Solomon FEC. Dealing and markers are
// Lemni's own; the model's copy of them is block_pcs_format.hpp.
package ib_block_pcs_pkg;
  localparam int BLOCK_BITS = 66;
  typedef logic [BLOCK_BITS-1:0] block_t;  // the payload above the sync header

  // Each period of a lane opens with a marker and an idle block, scrambled like the rest. The idle
  // block lets a port move one or two blocks of a lane in a cycle, as it likes.
  localparam int PERIOD_BLOCKS = 2048;
  localparam int MARKER_BLOCKS = 2;
  localparam block_t [MARKER_BLOCKS-1:0] MARKER = {
    {56'h0, ib_64b66b_pkg::TYPE_CONTROL, ib_64b66b_pkg::SYNC_CONTROL},
    {56'h0000_0000_9d_c6_35, ib_64b66b_pkg::TYPE_ORDERED_CONTROL, ib_64b66b_pkg::SYNC_CONTROL}
  };
  localparam int MARKER_CHECKED_BITS = 34;
  // With the Fire code, this bit of a marker is set while its sender's own receiver has no lock.
  localparam int MARKER_SEARCHING_BIT = 65;

  // Blocks of one lane in a cycle. The Fire cores take one.
  function automatic int lane_blocks(int serdes_bits, bit fire);
    return fire || serdes_bits < BLOCK_BITS ? 1 : 2;
  endfunction
endpackage
