// A first-word-fall-through queue in distributed RAM. A word written in one cycle can be read in
// the next. A full queue refuses a word even while one leaves.
module ib_fifo #(
  parameter int WIDTH = 64,
  parameter int DEPTH = 32
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  output logic                   ready_o,
  input  logic [WIDTH-1:0]       data_i,

  output logic                   valid_o,
  input  logic                   ready_i,
  output logic [WIDTH-1:0]       data_o,

  output logic [$clog2(DEPTH):0] level_o
);
  localparam int ADDRESS_BITS = $clog2(DEPTH);

  if (DEPTH < 2 || DEPTH != 2 ** ADDRESS_BITS) begin : g_bad_depth
    $error("DEPTH must be a power of two, at least 2");
  end

  logic [WIDTH-1:0] words_q[DEPTH];
  logic [ADDRESS_BITS:0] written_q, read_q;

  assign level_o = written_q - read_q;
  assign ready_o = (written_q ^ read_q) != (ADDRESS_BITS + 1)'(DEPTH);
  assign valid_o = written_q != read_q;
  assign data_o  = words_q[read_q[ADDRESS_BITS-1:0]];

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      words_q[written_q[ADDRESS_BITS-1:0]] <= data_i;
      written_q <= written_q + 1'b1;
    end
    if (valid_o && ready_i) read_q <= read_q + 1'b1;
    if (rst_i) begin
      written_q <= '0;
      read_q    <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      never_overflows: assert (int'(level_o) <= DEPTH);
    end
  end
`endif
endmodule
