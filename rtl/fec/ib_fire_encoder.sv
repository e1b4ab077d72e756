// Fire code (2112,2080) encoder for one lane: 32 blocks in, 32 beats of line bits out.
//
// Words are counted from reset, with gaps anywhere. A beat holds the head of the next block, so it
// comes out a cycle after that block goes in; a word's last beat follows the one before at once.
module ib_fire_encoder (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        valid_i,
  input  logic [65:0] block_i,  // [1:0] is the sync header, of which only bit 1 is sent

  output logic        valid_o,
  output logic        last_o,
  output logic [65:0] line_o
);
  import ib_fire_pkg::*;

  logic [64:0] shrunk, held_q;
  logic [31:0] parity_q, parity_d, next_bits;
  logic [4:0] block_number, beat_q;
  logic last_block, flush_q, unused_sync;

  assign shrunk = shrink(block_i[65:1]);
  assign unused_sync = block_i[0];
  assign next_bits = flush_q ? parity_q : shrunk[31:0];

  ib_cyclic_counter #(.COUNT(BEATS)) u_block_number (
    .clk_i,
    .rst_i,
    .advance_i(valid_i),
    .count_o  (block_number),
    .last_o   (last_block)
  );

  ib_fire_parity_network #(.IN_BITS(65), .OUT_BITS(32)) u_divide (
    .in_i (block_number == 0 ? shrunk : shrunk ^ 65'(parity_q)),
    .out_o(parity_d)
  );

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      held_q   <= shrunk;
      beat_q   <= block_number;
      parity_q <= parity_d;
    end
    line_o  <= 66'({next_bits, held_q} >> beat_q) ^ PN_2112[beat_q];
    flush_q <= !rst_i && valid_i && last_block;
    valid_o <= !rst_i && (flush_q || valid_i && block_number != 0);
    last_o  <= !rst_i && flush_q;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (flush_q) the_last_beat_has_its_cycle: assert (block_number == 0);
    end
  end
`endif
endmodule
