// Decides when the receiver is locked and when it starts again. Lock begins with the first
// undamaged word after deskew. It ends when deskew is lost, the lanes fall silent, the datapath
// overflows, or 64 frames in a row fail. IEEE 802.3 restarts after three, which at a bit error
// rate of 1e-3 happens every few hundred codewords and would keep the link down.
module ib_rs_lock_monitor (
  input  logic clk_i,
  input  logic rst_i,

  input  logic aligned_i,
  input  logic lanes_word_i,
  input  logic frame_i,
  input  logic failed_i,
  input  logic overflow_i,
  input  logic clean_word_i,

  output logic restart_o,
  output logic locked_o
);
  localparam int FAILED_FRAMES = 64;
  localparam int SILENT_CYCLES = 256;

  logic started_q;
  logic [$clog2(FAILED_FRAMES):0] failures_q;
  logic [$clog2(SILENT_CYCLES):0] silence_q;

  always_ff @(posedge clk_i) begin
    if (aligned_i) started_q <= 1'b1;
    if (clean_word_i) locked_o <= 1'b1;
    if (frame_i) failures_q <= failed_i ? failures_q + 1'b1 : '0;
    silence_q <= lanes_word_i || !started_q ? '0 : silence_q + 1'b1;
    restart_o <= (started_q && !aligned_i) || overflow_i || int'(failures_q) >= FAILED_FRAMES ||
                 int'(silence_q) >= SILENT_CYCLES;
    if (rst_i || restart_o) begin
      {started_q, locked_o, restart_o} <= '0;
      failures_q <= '0;
      silence_q  <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (locked_o) locks_only_after_deskew: assert (started_q);
      silence_ends_the_lock: assert (int'(silence_q) <= SILENT_CYCLES + 1);
      failures_end_the_lock: assert (int'(failures_q) <= FAILED_FRAMES + 1);
    end
  end
`endif
endmodule
