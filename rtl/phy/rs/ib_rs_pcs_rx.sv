// The receive half of the coding sublayer with Reed-Solomon FEC: the lanes are aligned and
// deskewed, and their frames corrected, descrambled and transcoded to 66-bit blocks. Blocks that
// an uncorrectable codeword touched get invalid sync headers. Lock is regained without a reset.
// width_i is the number of lanes in use, and changes only in reset.
module ib_rs_pcs_rx #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b00010,
  parameter int N = 528,
  parameter int K = 514,
  parameter int INTERLEAVE = 1,
  parameter int SYMBOLS = 48,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [3:0]                        width_i,

  input  logic [LANES-1:0]                  lanes_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  output logic [LANES-1:0]                  slip_o,
  output logic                              locked_o,

  output logic                              valid_o,
  output logic [SLOTS-1:0][1:0]             headers_o,
  output logic [SLOTS-1:0][63:0]            payloads_o,

  // Events of one cycle. Bit 1 is for the second codeword of an interleaved pair.
  output logic [1:0]                        codeword_o,
  output logic [1:0]                        corrected_o,
  output logic [1:0]                        uncorrectable_o,
  output logic [1:0][3:0]                   errors_o,
  output logic [LANES-1:0][4:0]             lane_errors_o
);
  import ib_mode_pkg::width_in_use;
  import ib_rs_pcs_pkg::*;

  localparam int GROUPS = beats_of(SLOTS, 4);
  localparam int WORD_BITS = GROUPS * GROUP_BITS;
  localparam int BEATS = beats_of(N * INTERLEAVE, SYMBOLS);
  localparam int DESKEW_BITS = 10240;  // that each lane can queue while it waits for the others

  ib_rs_pcs_check #(
    .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS),
    .N(N), .K(K), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
  ) u_check ();

  logic restart, flush;
  logic [LANES-1:0] enabled, is_data, is_first;
  logic [LANES-1:0][SERDES_BITS-1:0] deskewed;
  logic deskewed_valid, collector_ready, aligned, unused_mark, unused_error;

  assign flush = rst_i || restart;
  assign enabled = ~('1 << width_in_use(WIDTHS, width_i));

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    ib_marker_lock #(
      .SERDES_BITS(SERDES_BITS), .DATA_WORDS(words_between_markers(N, SERDES_BITS))
    ) u_lock (
      .clk_i, .rst_i(flush),
      .valid_i(lanes_valid_i[lane] && enabled[lane]), .word_i(lanes_i[lane]), .slip_o(slip_o[lane]),
      .data_o(is_data[lane]), .first_o(is_first[lane])
    );
  end

  ib_deskew #(.LANES(LANES), .WIDTH(SERDES_BITS), .DEPTH(DESKEW_BITS / SERDES_BITS)) u_deskew (
    .clk_i, .rst_i(flush), .enable_i(enabled),
    .valid_i(lanes_valid_i & is_data), .mark_i(is_first), .data_i(lanes_i),
    .valid_o(deskewed_valid), .mark_o(unused_mark), .data_o(deskewed), .ready_i(collector_ready),
    .aligned_o(aligned), .error_o(unused_error)
  );

  logic received_valid;
  logic [SYMBOLS-1:0][9:0] received, decoded;
  logic [SYMBOLS-1:0] changed;
  logic [INTERLEAVE-1:0] decoded_valid, decoded_last, failed;
  logic [INTERLEAVE-1:0][3:0] errors;

  ib_rs_collector #(
    .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS),
    .N(N), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
  ) u_collector (
    .clk_i, .rst_i(flush), .width_i,
    .valid_i(deskewed_valid), .lanes_i(deskewed), .ready_o(collector_ready),
    .valid_o(received_valid), .symbols_o(received)
  );

  for (genvar way = 0; way < INTERLEAVE; way++) begin : g_way
    logic [SYMBOLS/INTERLEAVE-1:0][9:0] own_received, own_decoded;
    logic [SYMBOLS/INTERLEAVE-1:0] own_changed;
    logic [$clog2((N-K)/2+1)-1:0] own_errors;

    if (INTERLEAVE == 1) begin : g_all
      assign own_received = received;
      assign decoded = own_decoded;
      assign changed = own_changed;
    end else begin : g_every_other
      for (genvar s = 0; s < SYMBOLS / 2; s++) begin : g_symbol
        assign own_received[s] = received[2*s+way];
        assign decoded[2*s+way] = own_decoded[s];
        assign changed[2*s+way] = own_changed[s];
      end
    end
    assign errors[way] = 4'(own_errors);

    ib_rs_decoder #(.N(N), .K(K), .SYMBOLS(SYMBOLS / INTERLEAVE), .COMPACT(1)) u_decoder (
      .clk_i, .rst_i(flush),
      .valid_i(received_valid), .symbols_i(own_received),
      .valid_o(decoded_valid[way]), .last_o(decoded_last[way]), .symbols_o(own_decoded),
      .corrected_o(own_changed), .failed_o(failed[way]), .errors_o(own_errors)
    );
  end

  ib_rs_statistics #(
    .LANES(LANES), .WIDTHS(WIDTHS), .N(N), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
  ) u_statistics (
    .clk_i, .rst_i(flush), .width_i,
    .valid_i(&decoded_valid), .last_i(&decoded_last), .changed_i(changed), .failed_i(failed),
    .errors_i(errors),
    .codeword_o, .corrected_o, .uncorrectable_o, .errors_o, .lane_errors_o
  );

  logic scrambled_valid, descrambled_valid, blocks_valid, damaged, damaged_q, overflow;
  logic [WORD_BITS-1:0] scrambled, descrambled;
  logic [4*GROUPS-1:0][1:0] headers;
  logic [4*GROUPS-1:0][63:0] payloads;

  ib_rs_unpacker #(
    .WORD_BITS(WORD_BITS), .BEAT_BITS(10 * SYMBOLS), .BEATS(BEATS),
    .MESSAGE_BITS(message_bits(K, INTERLEAVE)), .PACE(4 * GROUPS / SLOTS),
    .PROMPT(ib_rs_pkg::is_prompt((N - K) / 2, BEATS, 1))
  ) u_unpacker (
    .clk_i, .rst_i(flush),
    .valid_i(&decoded_valid), .last_i(&decoded_last), .failed_i(|failed), .beat_i(decoded),
    .valid_o(scrambled_valid), .damaged_o(damaged), .word_o(scrambled), .overflow_o(overflow)
  );

  ib_rs_lock_monitor u_monitor (
    .clk_i, .rst_i,
    .aligned_i(aligned), .lanes_word_i(deskewed_valid),
    .frame_i(codeword_o[0]), .failed_i(|uncorrectable_o),
    .overflow_i(overflow), .clean_word_i(scrambled_valid && !damaged),
    .restart_o(restart), .locked_o
  );

  ib_scrambler #(.WIDTH(WORD_BITS), .DESCRAMBLE(1'b1)) u_descrambler (
    .clk_i, .rst_i(flush),
    .valid_i(scrambled_valid), .data_i(scrambled), .valid_o(descrambled_valid), .data_o(descrambled)
  );

  always_ff @(posedge clk_i) damaged_q <= damaged;

  ib_256b257b_decoder #(.GROUPS(GROUPS)) u_transcoder (
    .clk_i, .rst_i(flush),
    .valid_i(descrambled_valid && locked_o), .damaged_i(damaged_q), .groups_i(descrambled),
    .valid_o(blocks_valid), .headers_o(headers), .payloads_o(payloads)
  );

  if (SLOTS == 1) begin : g_one_by_one
    // The unpacker leaves four cycles between groups, and the transcoder holds its output.
    logic [1:0] block_q;
    assign valid_o = blocks_valid || block_q != '0;
    assign headers_o = headers[block_q];
    assign payloads_o = payloads[block_q];
    always_ff @(posedge clk_i) block_q <= flush ? '0 : block_q + 2'(valid_o);
  end else begin : g_whole_groups
    assign {valid_o, headers_o, payloads_o} = {blocks_valid, headers, payloads};
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      decoders_keep_step: assert (&decoded_valid == |decoded_valid);
      if (valid_o) delivers_only_while_locked: assert (locked_o);
    end
  end
`endif
endmodule
