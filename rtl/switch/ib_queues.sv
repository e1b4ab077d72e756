// Several queues of packet words in one RAM: in each cycle one can be written and one read.
// A word that is pushed in one cycle can be taken in the next, and is on data_o in the one after.
// The writer keeps the queues from overflowing.
module ib_queues #(
  parameter int WIDTH  = 64,
  parameter int QUEUES = 2,
  parameter int WORDS  = 16,  // of each queue; a power of two
  parameter int ROOM   = 4
) (
  input  logic              clk_i,
  input  logic              rst_i,

  input  logic [QUEUES-1:0] push_i,     // at most one
  input  logic [WIDTH-1:0]  data_i,
  input  logic              last_i,
  output logic [QUEUES-1:0] room_o,     // ROOM words were free in the cycle before
  output logic              long_o,     // some queue was a quarter full in the cycle before

  output logic [QUEUES-1:0] valid_o,
  output logic [QUEUES-1:0] last_o,     // of the oldest word
  input  logic              advance_i,  // data_o may change
  input  logic [QUEUES-1:0] select_i,   // the queue whose oldest word data_o then gets
  input  logic [QUEUES-1:0] take_i,     // that word leaves
  output logic [WIDTH-1:0]  data_o
);
  localparam int ROW_BITS = $clog2(WORDS);

  if (WORDS < 4 || WORDS != 2 ** ROW_BITS || ROOM > WORDS) begin : g_bad_words
    $error("ib_queues: WORDS must be a power of two, at least 4 and at least ROOM");
  end

  typedef logic [ROW_BITS:0] pointer_t;  // with a lap bit
  typedef logic [$clog2(QUEUES*WORDS)-1:0] address_t;

  address_t tails[QUEUES], heads[QUEUES], tail, head;
  logic [QUEUES-1:0] long_queue;

  for (genvar q = 0; q < QUEUES; q++) begin : g_queue
    pointer_t written_q, read_q, level;
    logic lasts_q[WORDS];  // apart from the data, so that the reader can see a packet's end coming

    assign level         = written_q - read_q;
    assign long_queue[q] = level[ROW_BITS-:3] != '0;
    assign tails[q]      = address_t'(q * WORDS) | address_t'(written_q[ROW_BITS-1:0]);
    assign heads[q]      = address_t'(q * WORDS) | address_t'(read_q[ROW_BITS-1:0]);
    assign last_o[q]     = lasts_q[read_q[ROW_BITS-1:0]];

    always_ff @(posedge clk_i) begin
      if (push_i[q]) begin
        lasts_q[written_q[ROW_BITS-1:0]] <= last_i;
        written_q <= written_q + 1'b1;
      end
      if (take_i[q]) read_q <= read_q + 1'b1;
      valid_o[q] <= push_i[q] || (take_i[q] ? level[ROW_BITS:1] != '0 : valid_o[q]);
      room_o[q]  <= level <= pointer_t'(WORDS - ROOM);
      if (rst_i) {written_q, read_q, valid_o[q], room_o[q]} <= '0;
    end
  end

  always_ff @(posedge clk_i) long_o <= long_queue != '0 && !rst_i;

  always_comb begin
    {tail, head} = '0;
    for (int q = 0; q < QUEUES; q++) begin
      tail |= push_i[q] ? tails[q] : '0;
      head |= select_i[q] ? heads[q] : '0;
    end
  end

  logic [WIDTH-1:0] words_q[QUEUES*WORDS];

  always_ff @(posedge clk_i) begin
    if (advance_i && valid_o != '0) data_o <= words_q[head];
    if (push_i != '0) words_q[tail] <= data_i;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      one_queue_is_written_at_a_time: assert ($onehot0(push_i));
      only_a_waiting_word_is_taken: assert ((take_i & ~valid_o) == '0);
    end
  end

  for (genvar q = 0; q < QUEUES; q++) begin : g_rules
    always_ff @(posedge clk_i) begin
      if (checking && push_i[q]) a_word_finds_room: assert (int'(g_queue[q].level) < WORDS);
    end
  end
`endif
endmodule
