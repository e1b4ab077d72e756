// Moves the word boundary of a lane. Each cycle of slip_i drops one bit of the stream, without
// limit: WIDTH of them drop a whole word. A word takes two cycles, and a slip shows in the word
// that enters with it.
module ib_bit_slip #(
  parameter int WIDTH = 160
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic             slip_i,

  input  logic             valid_i,
  input  logic [WIDTH-1:0] data_i,

  output logic             valid_o,
  output logic [WIDTH-1:0] data_o
);
  localparam int INDEX_BITS = $clog2(WIDTH);
  localparam logic [INDEX_BITS-1:0] NEWEST = INDEX_BITS'(WIDTH - 1);

  logic [2*WIDTH-2:0] recent_q;
  logic [INDEX_BITS-1:0] start_q;  // of the next output word in recent_q
  logic [WIDTH-1:0] aligned;
  logic ready_q, skip_q, wraps;

  assign wraps = slip_i && start_q == NEWEST;

  ib_shifter #(.WIDTH(WIDTH), .STEP(1), .POSITIONS(WIDTH)) u_shifter (
    .index_i(start_q), .data_i(recent_q), .data_o(aligned)
  );

  always_ff @(posedge clk_i) begin
    if (valid_i) recent_q <= {data_i, recent_q[2*WIDTH-2:WIDTH]};
    if (slip_i) start_q <= wraps ? '0 : start_q + 1'b1;
    ready_q <= valid_i && !(skip_q || wraps);
    skip_q  <= !valid_i && (skip_q || wraps);
    valid_o <= ready_q;
    if (ready_q) data_o <= aligned;
    if (rst_i) begin
      start_q <= NEWEST;
      {ready_q, skip_q, valid_o} <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      starts_inside_a_word: assert (int'(start_q) < WIDTH);
      if (skip_q) a_dropped_word_does_not_leave: assert (!ready_q);
    end
  end
`endif
endmodule
