// Holds each frame until the decoders' verdict, if it must, and cuts its message into words, at most
// one every PACE cycles. damaged_o marks each word with bits of a failed frame, and the word after
// it, which the descrambler spoils. So is the first word after reset, for the same reason.
module ib_rs_unpacker #(
  parameter int WORD_BITS = 514,
  parameter int BEAT_BITS = 480,
  parameter int BEATS = 11,
  parameter int MESSAGE_BITS = 5140,
  parameter int PACE = 1,
  parameter bit PROMPT = 1'b1  // failed_i comes with every beat
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic                 valid_i,
  input  logic                 last_i,
  input  logic                 failed_i,
  input  logic [BEAT_BITS-1:0] beat_i,

  output logic                 valid_o,
  output logic                 damaged_o,
  output logic [WORD_BITS-1:0] word_o,
  output logic                 overflow_o
);
  import ib_rs_pcs_pkg::*;

  localparam int COUNT_BITS = $clog2(WORD_BITS + BEAT_BITS);
  localparam int DEPTH = 2 ** $clog2(2 * BEATS + 4);
  localparam bit DIRECT = PROMPT && PACE == 1 && BEAT_BITS <= WORD_BITS;  // no beat need wait
  // If frames end on a word, whole beats go in and the frame's last word takes the parity out
  // with it. That spares the gearbox a shifter on its input.
  localparam bit WHOLE_WORDS = MESSAGE_BITS % WORD_BITS == 0;
  localparam int SPARE_BITS = BEAT_BITS - tail_of(MESSAGE_BITS, BEAT_BITS);
  localparam int STEP = WHOLE_WORDS ? gearbox_step(BEAT_BITS, WORD_BITS, MESSAGE_BITS) : 1;

  logic [BEAT_BITS-1:0] beat;
  logic [WORD_BITS-1:0] word;
  logic [COUNT_BITS-1:0] count, unused_count;
  logic released, refused, failed, last_beat, last_word;
  logic offered, room, next_beat, filled, send;
  logic [1:0] rest_q;
  logic newest_failed_q, damaged_q;

  if (DIRECT) begin : g_direct
    logic unused;
    assign unused = last_i ^ last_beat;
    assign {released, refused, failed, beat} = {valid_i, 1'b0, failed_i, beat_i};
  end else begin : g_held
    logic beat_room, beat_held, verdict_room, verdict_held;
    logic [$clog2(DEPTH):0] unused_beats;
    logic [2:0] unused_verdicts;

    ib_fifo #(.WIDTH(BEAT_BITS), .DEPTH(DEPTH)) u_beats (
      .clk_i, .rst_i,
      .valid_i, .data_i(beat_i), .ready_o(beat_room),
      .valid_o(beat_held), .data_o(beat), .ready_i(next_beat), .level_o(unused_beats)
    );

    ib_fifo #(.WIDTH(1), .DEPTH(4)) u_verdicts (
      .clk_i, .rst_i,
      .valid_i(valid_i && last_i), .data_i(failed_i), .ready_o(verdict_room),
      .valid_o(verdict_held), .data_o(failed), .ready_i(next_beat && last_beat),
      .level_o(unused_verdicts)
    );

    assign released = beat_held && verdict_held;
    assign refused  = !beat_room || last_i && !verdict_room;
  end

  assign offered = released && count != '0;
  assign next_beat = released && (room || count == '0);
  assign send = filled && (PACE == 1 || rest_q == '0);

  ib_frame_cutter #(
    .TOTAL(MESSAGE_BITS), .EACH(BEAT_BITS), .BEATS(BEATS), .COUNT_BITS(COUNT_BITS)
  ) u_beat_cutter (
    .clk_i, .rst_i, .next_i(next_beat), .count_o(count), .last_o(last_beat)
  );

  ib_frame_cutter #(
    .TOTAL(MESSAGE_BITS), .EACH(WORD_BITS), .BEATS(beats_of(MESSAGE_BITS, WORD_BITS)),
    .COUNT_BITS(COUNT_BITS)
  ) u_word_cutter (
    .clk_i, .rst_i, .next_i(send), .count_o(unused_count), .last_o(last_word)
  );

  ib_gearbox #(.GRAIN(1), .IN(BEAT_BITS), .OUT(WORD_BITS), .STEP(STEP)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(offered), .in_count_i(WHOLE_WORDS ? COUNT_BITS'(BEAT_BITS) : count), .data_i(beat),
    .ready_o(room),
    .valid_o(filled), .data_o(word), .ready_i(PACE == 1 || rest_q == '0),
    .out_count_i(COUNT_BITS'(WHOLE_WORDS && last_word ? WORD_BITS + SPARE_BITS : WORD_BITS))
  );

  always_ff @(posedge clk_i) begin
    valid_o <= send;
    word_o <= word;
    damaged_o <= damaged_q;
    overflow_o <= valid_i && refused;
    rest_q <= send ? 2'(PACE - 1) : rest_q - 2'(rest_q != '0);
    if (offered && room) newest_failed_q <= failed;
    damaged_q <= (send ? newest_failed_q : damaged_q) || (offered && room && failed);
    if (rst_i) begin
      {valid_o, overflow_o, rest_q} <= '0;
      damaged_q <= 1'b1;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (offered && !room) only_a_held_beat_waits: assert (!DIRECT);
      if (valid_o) words_keep_their_pace: assert (int'(rest_q) == PACE - 1);
    end
  end
`endif
endmodule
