// Counts the BEATS beats of a frame, and says how many of its first TOTAL items each holds:
// EACH while they last, then the rest, then none.
module ib_frame_cutter #(
  parameter int TOTAL = 5140,
  parameter int EACH = 480,
  parameter int BEATS = 11,
  parameter int COUNT_BITS = 10
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic                  next_i,
  output logic [COUNT_BITS-1:0] count_o,
  output logic                  last_o
);
  localparam int BEAT_BITS = $clog2(BEATS + 1);
  localparam int FULL_BEATS = TOTAL / EACH;

  if (BEATS < 2 || FULL_BEATS < 1) begin : g_check
    $error("ib_frame_cutter: a frame must have at least two beats, and fill the first");
  end

  logic [BEAT_BITS-1:0] upcoming_q;  // number of the beat after this one
  logic full_q, rest_q;

  assign count_o = full_q || FULL_BEATS == BEATS ? COUNT_BITS'(EACH)
                 : rest_q || FULL_BEATS == BEATS - 1 ? COUNT_BITS'(TOTAL % EACH) : '0;

  always_ff @(posedge clk_i) begin
    if (rst_i || (next_i && last_o)) begin
      upcoming_q <= BEAT_BITS'(1);
      {full_q, rest_q, last_o} <= 3'b100;
    end else if (next_i) begin
      upcoming_q <= upcoming_q + 1'b1;
      full_q <= upcoming_q < BEAT_BITS'(FULL_BEATS);
      rest_q <= upcoming_q == BEAT_BITS'(FULL_BEATS);
      last_o <= upcoming_q == BEAT_BITS'(BEATS - 1);
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      the_last_beat_ends_the_frame: assert (last_o == (int'(upcoming_q) == BEATS));
    end
  end
`endif
endmodule
