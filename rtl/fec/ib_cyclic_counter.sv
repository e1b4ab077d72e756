// Counts 0 to COUNT - 1 and round again: the beats of a codeword, or whose turn it is.
module ib_cyclic_counter #(
  parameter int COUNT = 11,
  localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1
) (
  input  logic            clk_i,
  input  logic            rst_i,

  input  logic            advance_i,
  output logic [BITS-1:0] count_o,
  output logic            last_o  // count_o is COUNT - 1
);

  always_ff @(posedge clk_i) begin
    if (rst_i || advance_i && last_o) begin
      count_o <= '0;
      last_o  <= COUNT == 1;
    end else if (advance_i) begin
      count_o <= count_o + 1'b1;
      last_o  <= count_o == BITS'(COUNT - 2);
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      the_last_count_is_flagged: assert (last_o == (int'(count_o) == COUNT - 1));
    end
  end
`endif
endmodule
