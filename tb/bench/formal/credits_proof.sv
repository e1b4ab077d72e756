// A sender that obeys its credits never overruns the receiver: ib_tx_credits against ib_rx_credits,
// with their 12-bit counts. The link between them keeps order, holds any number of packets for any
// time, and may lose any of them.
//   Forward: `arrived_q` is FCTBS as it was behind the last packet that arrived or was lost, which
//   is what a flow-control packet that arrives now must carry.
//   Back: the sender's limit may move to any value between its present one and the present FCCL.
module credits_proof #(
  parameter int BYTES = 64,
  parameter int WORDS = 2048
) (
  input logic                   clk_i,
  input logic                   waiting_i,
  input logic [6:0]             blocks_i,
  input logic                   grant_i,
  input logic                   flush_i,

  input logic                   flow_arrives_i,
  input logic [6:0]             arriving_i,  // blocks of the packets that reach the far end now
  input logic                   lost_i,
  input logic [$clog2(WORDS):0] stored_words_i,
  input logic [$clog2(WORDS):0] drained_words_i,
  input logic [11:0]            limit_i
);
  localparam int PER_BLOCK = ib_rx_pkg::words_per_block(BYTES);
  typedef logic [11:0] count_t;
  typedef logic [$clog2(WORDS):0] words_t;

  logic started_q = 1'b0;
  logic offer;
  logic [6:0] accepted;
  count_t limit_q, arrived_q, fctbs, fccl, credits;
  words_t free_q, free;

  ib_tx_credits u_sender (
    .clk_i, .clear_i(!started_q), .flush_i, .limit_i, .waiting_i, .blocks_i, .seen_o(),
    .offer_o(offer), .blocks_o(), .grant_i(grant_i && offer), .fctbs_o(fctbs),
    .credits_o(credits)
  );

  ib_rx_credits #(.BYTES(BYTES), .WORDS(WORDS)) u_receiver (
    .clk_i, .rst_i(!started_q), .clear_i(1'b0), .sync_i(flow_arrives_i), .fctbs_i(arrived_q),
    .blocks_i(8'(accepted)), .free_words_i(free), .fccl_o(fccl)
  );

  assign accepted = lost_i ? '0 : arriving_i;
  assign free     = free_q - stored_words_i + drained_words_i;

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    limit_q   <= limit_i;
    arrived_q <= arrived_q + count_t'(arriving_i);
    free_q    <= free;
    if (!started_q) begin
      {limit_q, arrived_q} <= '0;
      free_q <= words_t'(WORDS);
    end
  end

  // The cover is deep, so it names the way: until FCTBS wraps, send at full speed and lose it all.
  logic hurried_q, wrapped_q, hurries;

  assign hurries = waiting_i && blocks_i == '1 && grant_i && !flush_i && lost_i && flow_arrives_i &&
      arriving_i == 7'(fctbs - arrived_q) && limit_i == fccl;

  always_ff @(posedge clk_i) begin
    hurried_q <= !started_q || hurried_q && (hurries || wrapped_q);
    wrapped_q <= started_q && (wrapped_q || fctbs < arrived_q);
  end

  // Seen from ABR, the counts stand in this order, and none is more than the free blocks ahead.
  count_t to_arrived, to_fctbs, to_taken, to_limit, to_fccl, to_new_limit;
  int free_blocks;

  assign to_arrived   = arrived_q - u_receiver.abr_q;
  assign to_fctbs     = fctbs - u_receiver.abr_q;
  assign to_taken     = u_sender.taken_q - u_receiver.abr_q;
  assign to_limit     = limit_q - u_receiver.abr_q;
  assign to_new_limit = limit_i - u_receiver.abr_q;
  assign to_fccl      = fccl - u_receiver.abr_q;
  assign free_blocks  = int'(free_q) < 2048 * PER_BLOCK ? int'(free_q) >> $clog2(PER_BLOCK) : 2048;

  always_comb begin
    if (started_q) begin
      only_what_was_sent_arrives: assume (count_t'(arriving_i) <= fctbs - arrived_q);
      a_block_takes_few_words: assume (int'(stored_words_i) <= int'(accepted) * PER_BLOCK);
      only_what_is_stored_drains: assume (drained_words_i <= words_t'(WORDS) - free_q);
      the_limit_follows_fccl: assume (to_limit <= to_new_limit && to_new_limit <= to_fccl);

      never_overruns: assert (stored_words_i <= free_q);

      lemma_order: assert (to_arrived <= to_fctbs && to_fctbs <= to_taken &&
                           to_taken <= to_limit && to_limit <= to_fccl);
      lemma_free: assert (free_q <= words_t'(WORDS) && (int'(to_fccl) == free_blocks || to_fccl == 0));
      lemma_checking: assert (u_sender.checking && u_receiver.checking);
      lemma_credits: assert (credits == limit_q - u_sender.taken_q || credits == '0);

      stores_after_losses_and_a_wrap: cover (hurried_q && wrapped_q && stored_words_i != '0);
    end
  end
endmodule
