// Fire code (2112,2080) decoder for one lane: 32 beats of line bits in, 32 blocks out.
// It corrects one burst of up to 11 bits in every word, and never stalls.
//
// Words are counted from reset, with gaps anywhere. The blocks come out on consecutive cycles,
// from 38 cycles after the word's last beat went in.
module ib_fire_decoder (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        valid_i,
  input  logic [65:0] line_i,

  output logic        checked_o,    // the cycle after a word's last beat
  output logic        clean_o,      // with checked_o: it is a codeword as it stands

  output logic        valid_o,
  output logic        last_o,
  output logic [65:0] block_o,      // [1:0] is the sync header: 11 throughout a failed word
  output logic        corrected_o,  // with each block of the word
  output logic        failed_o      // with each block of the word
);
  import ib_fire_pkg::*;

  localparam int LATENCY = 38;

  logic [4:0] beat;
  logic last_beat;
  logic [65:0] plain;
  logic [30:0] spill_q;  // the end of the beat before, where the block begins
  syndrome_t syndrome_q, syndrome_d;

  ib_cyclic_counter #(.COUNT(BEATS)) u_beat (
    .clk_i,
    .rst_i,
    .advance_i(valid_i),
    .count_o  (beat),
    .last_o   (last_beat)
  );

  assign plain = line_i ^ PN_2112[beat];

  ib_fire_syndrome_network #(.IN_BITS(32 + 66), .OUT_BITS(32)) u_horner (
    .in_i ({beat == 0 ? 32'd0 : syndrome_q, plain}),
    .out_o(syndrome_d)
  );

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      syndrome_q <= syndrome_d;
      spill_q <= plain[65:35];
    end
    checked_o <= !rst_i && valid_i && last_beat;
  end

  assign clean_o = syndrome_q == 0;

  logic searched, clean, found;
  logic [11:0] position;
  logic [BURST_BITS-1:0] pattern;

  ib_fire_burst_finder u_finder (
    .clk_i,
    .rst_i,
    .start_i   (checked_o),
    .syndrome_i(syndrome_q),
    .done_o    (searched),
    .clean_o   (clean),
    .found_o   (found),
    .position_o(position),
    .pattern_o (pattern)
  );

  logic busy_q, last_block, found_q, failed_q;
  logic [4:0] unused_block;
  logic [64:0] buffered, correction;
  logic [BURST_BITS-1:0] pattern_q;
  logic [11:0] reach_q;  // from the block's first bit to the burst's eleventh, modulo 4096

  ib_beat_buffer #(.WIDTH(65), .DEPTH(BEATS + LATENCY)) u_buffer (
    .clk_i,
    .rst_i,
    .write_i(valid_i),
    .data_i (65'({plain[64:0], spill_q} >> 5'(~beat))),
    .read_i (searched || busy_q && !last_block),
    .data_o (buffered)
  );

  ib_cyclic_counter #(.COUNT(BEATS)) u_block (
    .clk_i,
    .rst_i,
    .advance_i(busy_q),
    .count_o  (unused_block),
    .last_o   (last_block)
  );

  assign correction = 65'(75'(pattern_q) << reach_q >> BURST_BITS - 1);

  always_ff @(posedge clk_i) begin
    reach_q <= searched ? position + 12'(BURST_BITS - 1) : reach_q - 12'd65;
    if (searched) begin
      pattern_q <= found ? pattern : '0;
      found_q   <= found;
      failed_q  <= !found && !clean;
    end
    busy_q <= !rst_i && (searched || busy_q && !last_block);

    valid_o <= !rst_i && busy_q;
    last_o <= !rst_i && last_block;
    block_o <= restore(buffered ^ correction) | 66'({2{failed_q}});
    corrected_o <= found_q;
    failed_o <= failed_q;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (searched) a_word_leaves_before_the_next: assert (!busy_q || last_block);
    end
  end
`endif
endmodule
