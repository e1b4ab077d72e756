// ib_vl_buffer gives back exactly the packets that it reports as stored, whole and in order.
// The proof numbers the words that hold any slot of a stored packet. The solver may mark any word
// that goes in; it must come out in its turn, with the slots of stored packets and no others.
module vl_buffer_proof #(
  parameter  int BYTES = 32,
  parameter  int WORDS = 8,
  localparam int SLOTS = BYTES / 8
) (
  input logic                  clk_i,
  input logic                  valid_i,
  input logic [SLOTS-1:0][0:0] data_i,   // one bit stands for the 64 of a slot
  input logic [SLOTS-1:0]      begin_i,  // a packet starts here unless one is open
  input logic [SLOTS-1:0]      last_i,
  input logic [SLOTS-1:0]      six_i,
  input logic [SLOTS-1:0]      bad_i,
  input logic                  mark_i,
  input logic                  ready_i
);
  typedef logic [SLOTS-1:0] slots_t;
  typedef logic [$clog2(WORDS)+1:0] count_t;
  typedef logic [$clog2(WORDS):0] pointer_t;
  typedef enum logic [1:0] {OPEN, STORED, DROPPED} fate_e;
  typedef struct packed {
    slots_t data, last, six;
    slots_t ended;  // of stored packets that end in this word
    slots_t head;   // of the packet that goes on
  } word_t;

  function automatic slots_t low_bits(logic [SLOTS-1:0][63:0] slots);
    for (int s = 0; s < SLOTS; s++) low_bits[s] = slots[s][0];
  endfunction

  logic started_q = 1'b0;
  logic valid;
  slots_t keep, stored, stored_next, overrun, out_keep, out_last, out_six;
  logic [SLOTS-1:0][63:0] data, out_data;

  ib_vl_buffer #(.BYTES(BYTES), .WORDS(WORDS)) u_buffer (
    .clk_i, .rst_i(!started_q), .valid_i, .data_i(data), .keep_i(keep), .last_i, .six_i, .bad_i,
    .stored_o(stored), .overrun_o(overrun), .free_o(),
    .valid_o(valid), .ready_i, .data_o(out_data), .keep_o(out_keep), .last_o(out_last),
    .six_o(out_six)
  );

  assign stored_next = u_buffer.stored;

  // Any legal stream.
  logic open_q, open;

  always_comb begin
    open = open_q;
    for (int s = 0; s < SLOTS; s++) begin
      data[s] = 64'(data_i[s]);
      keep[s] = valid_i && (open || begin_i[s]);
      if (keep[s]) open = !last_i[s];
    end
  end

  // What this word holds, and what becomes of the packet that was open before it.
  word_t word;
  fate_e fate;

  always_comb begin
    word = '{data: data_i, last: stored_next, six: six_i & stored_next, default: '0};
    fate = OPEN;
    for (int s = 0; s < SLOTS; s++) begin
      word.head[s] = keep[s];
      if (keep[s] && last_i[s]) begin
        if (stored_next[s]) word.ended |= word.head;
        if (fate == OPEN) fate = stored_next[s] ? STORED : DROPPED;
        word.head = '0;
      end
    end
  end

  count_t numbered_q, open_words_q, came_out_q, marked_at_q;
  logic marked_q, settled_q, was_overrun_q;
  word_t marked_word_q;
  fate_e head_fate_q;
  slots_t good_q, stored_q;
  logic is_numbered, is_due;
  count_t held, ahead;
  slots_t marked_keep;

  assign held        = numbered_q - came_out_q;
  assign ahead       = marked_at_q - came_out_q;
  assign is_numbered = |marked_word_q.ended || head_fate_q == STORED;
  assign is_due      = marked_q && is_numbered && ahead == '0;
  assign marked_keep = marked_word_q.ended | (head_fate_q == STORED ? marked_word_q.head : '0);

  always_ff @(posedge clk_i) begin
    automatic count_t numbered = numbered_q + (fate == STORED ? open_words_q : '0);
    automatic count_t open_words = fate == OPEN ? open_words_q : '0;
    numbered_q   <= numbered + count_t'(|word.ended);
    open_words_q <= open_words + count_t'(word.ended == '0 && |word.head);
    came_out_q   <= came_out_q + count_t'(valid && ready_i);

    if (head_fate_q == OPEN) head_fate_q <= fate;
    if (head_fate_q == OPEN && fate == DROPPED && marked_word_q.ended == '0) marked_q <= 1'b0;
    if (valid && ready_i && is_due) marked_q <= 1'b0;
    if (mark_i && |(word.ended | word.head)) begin
      {marked_q, marked_at_q, marked_word_q} <= {1'b1, numbered + open_words, word};
      head_fate_q <= |word.head ? OPEN : DROPPED;
    end

    started_q     <= 1'b1;
    open_q        <= open;
    good_q        <= keep & last_i & ~bad_i;
    stored_q      <= stored_next;
    settled_q     <= !open_q && keep == '0;
    was_overrun_q <= was_overrun_q || |overrun;
    if (!started_q) begin
      {numbered_q, open_words_q, came_out_q, marked_q} <= '0;
      {open_q, good_q, stored_q, settled_q, was_overrun_q} <= '0;
    end
  end

  always_comb begin
    if (started_q) begin
      reports_what_it_stores: assert (stored == stored_q);
      reports_good_packets_only: assert ((stored | overrun) == good_q);
      offers_only_what_it_holds: assert (!valid || held != '0);
      keeps_nothing_back: assert (!settled_q || valid || held == '0);
      if (valid && is_due) begin
        keeps_order_and_content:
        assert (head_fate_q != OPEN && out_keep == marked_keep && out_last == marked_word_q.last &&
                out_six == marked_word_q.six && low_bits(out_data) == marked_word_q.data);
      end
      delivers_a_tail_without_the_dropped_head:
      cover (valid && is_due && head_fate_q == DROPPED && |marked_word_q.head && was_overrun_q);
    end
  end

  // Where the buffer keeps all that.
  pointer_t closed, open_words;
  logic [$clog2(WORDS)-1:0] address;
  slots_t ram_keep, ram_last, ram_six, after_last;

  assign closed = u_buffer.closed_q - u_buffer.read_q;
  assign open_words = u_buffer.write_q - u_buffer.closed_q;
  assign address = $clog2(WORDS)'(marked_at_q);
  assign {ram_keep, ram_last, ram_six} = u_buffer.u_masks.words_q[address];
  always_comb for (int s = 0; s < SLOTS; s++) after_last[s] = marked_word_q.last >> s == '0;

  always_comb begin
    if (started_q) begin
      lemma_closed:
      assert (u_buffer.closed_q == pointer_t'(numbered_q) && held == count_t'(closed) + valid);
      lemma_open: assert (u_buffer.lost_q || open_words_q == count_t'(open_words));
      lemma_rest: assert (open_q || !u_buffer.lost_q && !u_buffer.shared_q && open_words == '0);
      lemma_checking: assert (u_buffer.checking);
      lemma_settled: assert (!settled_q || !open_q);
    end
    if (started_q && marked_q) begin
      lemma_word:
      assert ((marked_word_q.ended & after_last) == '0 && (marked_word_q.head & ~after_last) == '0 &&
              |marked_word_q.ended == |marked_word_q.last && head_fate_q <= DROPPED);
      lemma_fate: assert (head_fate_q == OPEN ? open_q : is_numbered);
      lemma_waits:
      assert (!is_numbered || ahead < held &&
              (head_fate_q == OPEN) == (u_buffer.shared_q && ahead == held - 1'b1));
      if (!is_numbered && !u_buffer.lost_q) begin
        lemma_pending: assert (count_t'(marked_at_q - numbered_q) < open_words_q);
      end
      if (is_numbered ? ahead >= count_t'(valid) : !u_buffer.lost_q) begin
        lemma_kept:
        assert (ram_keep == (marked_word_q.ended | marked_word_q.head) &&
                ram_last == marked_word_q.last && (ram_six & ram_last) == marked_word_q.six &&
                low_bits(u_buffer.u_data.words_q[address]) == marked_word_q.data);
        lemma_verdict:
        assert (marked_word_q.ended == '0 || marked_word_q.head == '0 || head_fate_q == OPEN ||
                u_buffer.u_verdicts.words_q[address] == (head_fate_q == STORED));
      end
    end
  end
endmodule
