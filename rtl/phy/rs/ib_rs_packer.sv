// Cuts scrambled words into the beats of a frame, leaving the parity positions for the encoders
// to fill. Words must come at the pace of ib_rs_pacer.
module ib_rs_packer #(
  parameter int WORD_BITS = 514,
  parameter int BEAT_BITS = 480,
  parameter int BEATS = 11,
  parameter int MESSAGE_BITS = 5140,
  parameter int PAD_BITS = 0  // zeros between the message and the parity
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic                 valid_i,
  input  logic [WORD_BITS-1:0] word_i,

  output logic                 valid_o,
  output logic [BEAT_BITS-1:0] beat_o
);
  localparam int COUNT_BITS = $clog2(WORD_BITS + BEAT_BITS);
  localparam int STEP = MESSAGE_BITS % WORD_BITS != 0 ? 1
                      : ib_rs_pcs_pkg::gearbox_step(WORD_BITS, BEAT_BITS, MESSAGE_BITS);
  localparam logic [BEAT_BITS-1:0] PAD = ~('1 << PAD_BITS) << (MESSAGE_BITS % BEAT_BITS);

  logic [COUNT_BITS-1:0] count;
  logic [BEAT_BITS-1:0] beat;
  logic valid, unused_ready, unused_last;

  ib_gearbox #(.GRAIN(1), .IN(WORD_BITS), .OUT(BEAT_BITS), .STEP(STEP)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i, .in_count_i(COUNT_BITS'(WORD_BITS)), .data_i(word_i), .ready_o(unused_ready),
    .valid_o(valid), .data_o(beat), .out_count_i(count), .ready_i(1'b1)
  );

  ib_frame_cutter #(
    .TOTAL(MESSAGE_BITS), .EACH(BEAT_BITS), .BEATS(BEATS), .COUNT_BITS(COUNT_BITS)
  ) u_cutter (
    .clk_i, .rst_i, .next_i(valid), .count_o(count), .last_o(unused_last)
  );

  always_ff @(posedge clk_i) begin
    valid_o <= valid && !rst_i;
    beat_o  <= count < COUNT_BITS'(BEAT_BITS) ? beat & ~PAD : beat;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (valid_i) words_come_at_the_pace_asked: assert (unused_ready);
    end
  end
`endif
endmodule
