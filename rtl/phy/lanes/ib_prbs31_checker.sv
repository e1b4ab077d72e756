// Counts the wrong bits in a PRBS31 stream, each once: errors_o is the count for the word of three
// cycles before, and zero without lock. It follows the line until 160 bits or more in a row were
// as predicted, then locks and runs by itself. Four words in a row with over a quarter of their
// bits wrong end the lock. A line stuck at either level never gives it.
module ib_prbs31_checker #(
  parameter int WIDTH = 160
) (
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             valid_i,
  input  logic [WIDTH-1:0] data_i,

  output logic             locked_o,
  output logic [8:0]       errors_o
);
  import ib_prbs31_pkg::*;

  localparam int CLEAN_WORDS = (160 + WIDTH - 1) / WIDTH;
  localparam int GROUP_BITS = 20;
  localparam int GROUPS = WIDTH / GROUP_BITS;

  if (WIDTH % GROUP_BITS != 0 || WIDTH > 320) begin : g_bad_width
    $error("ib_prbs31_checker: WIDTH must be a multiple of 20, at most 320");
  end

  history_t history_q;
  logic [GROUPS-1:0][GROUP_BITS-1:0] wrong_q;
  logic [GROUPS-1:0][4:0] counts_q;
  logic [2:0] counting_q;  // which of wrong_q, counts_q and errors_o hold a word
  logic [2:0] clean_q;
  logic [1:0] flooded_q;

  always_ff @(posedge clk_i) begin
    counting_q <= {counting_q[1:0], valid_i && locked_o};
    if (valid_i) begin
      logic [WIDTH-1:0] expected;
      expected = WIDTH'(following(history_q));
      wrong_q   <= ~data_i ^ expected;
      history_q <= ORDER'({locked_o ? expected : ~data_i, history_q} >> WIDTH);
      clean_q   <= '0;
      if (!locked_o && ~data_i == expected && history_q != '0) begin
        if (clean_q == 3'(CLEAN_WORDS - 1)) locked_o <= 1'b1;
        else clean_q <= clean_q + 1'b1;
      end
    end

    if (counting_q[0]) begin
      for (int i = 0; i < GROUPS; i++) counts_q[i] <= 5'($countones(wrong_q[i]));
    end

    errors_o <= '0;
    if (counting_q[1]) begin
      logic [8:0] total;
      total = '0;
      for (int i = 0; i < GROUPS; i++) total += 9'(counts_q[i]);
      errors_o <= total;
    end

    if (counting_q[2]) begin
      flooded_q <= errors_o > 9'(WIDTH / 4) ? flooded_q + 1'b1 : '0;
      if (errors_o > 9'(WIDTH / 4) && &flooded_q) locked_o <= 1'b0;
    end

    if (rst_i) begin
      {history_q, counting_q, clean_q, flooded_q, locked_o} <= '0;
      errors_o <= 9'd0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      counts_only_the_bits_of_a_word: assert (int'(errors_o) <= WIDTH);
      locks_after_enough_clean_words: assert (int'(clean_q) < CLEAN_WORDS);
    end
  end
`endif
endmodule
