// Works out what an atomic operation writes, once its operand has been read. One runs at a time.
module ib_atomic_unit (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        start_i,
  input  logic        is_swap_i,
  input  logic [63:0] swap_add_i,
  input  logic [63:0] compare_i,

  input  logic        fetched_i,
  input  logic        fetch_failed_i,
  input  logic [63:0] original_i,

  output logic        valid_o,
  input  logic        ready_i,
  output logic        writes_o,    // not after a failed read or comparison
  output logic [63:0] value_o
);
  logic is_swap_q;
  logic [63:0] swap_add_q, compare_q;

  always_ff @(posedge clk_i) begin
    if (start_i) {is_swap_q, swap_add_q, compare_q} <= {is_swap_i, swap_add_i, compare_i};
    if (ready_i) valid_o <= 1'b0;
    if (fetched_i) begin
      valid_o <= 1'b1;
      writes_o <= !fetch_failed_i && (!is_swap_q || original_i == compare_q);
      value_o <= swap_add_q + (is_swap_q ? '0 : original_i);
    end
    if (rst_i) valid_o <= 1'b0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (fetched_i) one_runs_at_a_time: assert (!valid_o || ready_i);
      if (ready_i) gives_only_what_it_has: assert (valid_o);
    end
  end
`endif
endmodule
