// ib_fifo loses, repeats and reorders nothing. The solver may mark any word that goes in; that word
// must come out unchanged after exactly those that were ahead of it.
module fifo_proof #(
  parameter int WIDTH = 4,
  parameter int DEPTH = 32
) (
  input logic             clk_i,
  input logic             rst_i,
  input logic             valid_i,
  input logic [WIDTH-1:0] data_i,
  input logic             mark_i,
  input logic             ready_i
);
  typedef logic [$clog2(DEPTH):0] count_t;

  logic started_q = 1'b0;
  logic rst, ready, valid, push, pop, marked_q;
  logic [WIDTH-1:0] data, marked_data_q;
  count_t level, went_in_q, came_out_q, marked_at_q, held, ahead;

  assign rst   = rst_i || !started_q;
  assign push  = valid_i && ready;
  assign pop   = valid && ready_i;
  assign held  = went_in_q - came_out_q;
  assign ahead = marked_at_q - came_out_q;

  logic [$clog2(DEPTH)-1:0] address;
  assign address = marked_at_q[$clog2(DEPTH)-1:0];

  ib_fifo #(.WIDTH(WIDTH), .DEPTH(DEPTH)) u_fifo (
    .clk_i, .rst_i(rst), .valid_i, .ready_o(ready), .data_i,
    .valid_o(valid), .ready_i, .data_o(data), .level_o(level)
  );

  always_ff @(posedge clk_i) begin
    started_q  <= 1'b1;
    went_in_q  <= went_in_q + count_t'(push);
    came_out_q <= came_out_q + count_t'(pop);
    if (pop && ahead == '0) marked_q <= 1'b0;
    if (push && mark_i) {marked_q, marked_at_q, marked_data_q} <= {1'b1, went_in_q, data_i};
    if (rst) {went_in_q, came_out_q, marked_q} <= '0;
  end

  always_comb begin
    if (started_q) begin
      keeps_order_and_content: assert (!marked_q || ahead != '0 || data == marked_data_q);
      offers_what_it_holds: assert (level == held && valid == (held != '0));
      takes_until_full: assert (ready == (held < count_t'(DEPTH)));

      lemma_pointers: assert (u_fifo.read_q == came_out_q);
      lemma_checking: assert (u_fifo.u_checking.was_reset_q);
      lemma_marked:
      assert (!marked_q || ahead < held && u_fifo.words_q[address] == marked_data_q);

      delivers_the_mark_while_full: cover (marked_q && ahead == '0 && pop && !ready);
    end
  end
endmodule
