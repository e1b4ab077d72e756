// Asks the link for words at the pace that ib_rs_packer and the lanes take them. The answers come
// a fixed time later and cannot be stalled, so the packer's handshake is played out here first.
// No request goes out while more than WINDOW beats are on their way to the lanes.
module ib_rs_pacer #(
  parameter int WORD_BITS = 514,
  parameter int REQUESTS = 1,  // for each word
  parameter int BEAT_BITS = 480,
  parameter int BEATS = 11,
  parameter int MESSAGE_BITS = 5140,
  parameter int WINDOW = 20,
  parameter int MOST_OWED = 32
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic beat_sent_i,
  output logic request_o
);
  localparam int COUNT_BITS = $clog2(WORD_BITS + BEAT_BITS);
  localparam int OWED_BITS = $clog2(MOST_OWED + 1);

  logic [OWED_BITS-1:0] owed_q;
  logic [1:0] part_q;
  logic [COUNT_BITS-1:0] beat_bits, unused_free;
  logic room, beat_made, completes_word, request, unused_last;

  assign completes_word = REQUESTS == 1 || part_q == 2'(REQUESTS - 1);
  assign request = owed_q <= OWED_BITS'(WINDOW) && (room || !completes_word);

  ib_gearbox_level #(.IN(WORD_BITS), .OUT(BEAT_BITS)) u_level (
    .clk_i, .rst_i,
    .valid_i(request && completes_word), .in_count_i(COUNT_BITS'(WORD_BITS)), .ready_o(room),
    .valid_o(beat_made), .out_count_i(beat_bits), .ready_i(1'b1),
    .free_o(unused_free)
  );

  ib_frame_cutter #(
    .TOTAL(MESSAGE_BITS), .EACH(BEAT_BITS), .BEATS(BEATS), .COUNT_BITS(COUNT_BITS)
  ) u_cutter (
    .clk_i, .rst_i, .next_i(beat_made), .count_o(beat_bits), .last_o(unused_last)
  );

  always_ff @(posedge clk_i) begin
    request_o <= request;
    owed_q <= owed_q + OWED_BITS'(beat_made) - OWED_BITS'(beat_sent_i);
    if (request) part_q <= completes_word ? '0 : part_q + 2'd1;
    if (rst_i) begin
      request_o <= 1'b0;
      owed_q <= '0;
      part_q <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      owes_no_more_than_the_queue_holds: assert (int'(owed_q) <= MOST_OWED);
      if (beat_sent_i) only_beats_asked_for_are_sent: assert (owed_q != '0);
    end
  end
`endif
endmodule
