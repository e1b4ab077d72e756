// The receiver's credit count for one VL: FCCL = ABR + free blocks, a cycle after its inputs.
// A block is advertised only when the buffer has room for the most words that it can take. So an
// accepted packet never lowers FCCL, and a peer that obeys it never overruns the buffer.
module ib_rx_credits #(
  parameter int BYTES = 64,
  parameter int WORDS = 2048
) (
  input  logic clk_i,
  input  logic rst_i,
  input  logic clear_i,  // holds ABR at 0

  input  logic        sync_i,    // the peer's FCTBS replaces ABR: lost packets' credits come back
  input  logic [11:0] fctbs_i,
  input  logic [ 7:0] blocks_i,  // accepted in this cycle, after any such FCTBS on the wire

  input  logic [$clog2(WORDS):0] free_words_i,  // with those blocks already stored

  output logic [11:0] fccl_o
);
  localparam int WINDOW = 2048;

  logic [11:0] abr_q, free_blocks_q;
  int unsigned free_blocks;

  assign free_blocks = 32'(free_words_i) >> $clog2(ib_rx_pkg::words_per_block(BYTES));

  always_ff @(posedge clk_i) begin
    abr_q <= clear_i ? '0 : (sync_i ? fctbs_i : abr_q) + 12'(blocks_i);
    free_blocks_q <= 12'(free_blocks > WINDOW ? WINDOW : free_blocks);
    if (rst_i) {abr_q, free_blocks_q} <= '0;
  end

  assign fccl_o = abr_q + free_blocks_q;

`ifndef SYNTHESIS
  logic checking;
  logic restarted_q;
  logic [11:0] old_fccl_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      is_told_of_no_more_room_than_exists: assert (int'(free_words_i) <= WORDS);
      never_takes_credit_back: assert (restarted_q || int'(12'(fccl_o - old_fccl_q)) <= WINDOW);
    end
    {restarted_q, old_fccl_q} <= {rst_i || clear_i || sync_i, fccl_o};
  end
`endif
endmodule
