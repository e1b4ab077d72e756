// The transmit half of the coding sublayer with Reed-Solomon FEC: 66-bit blocks are transcoded,
// scrambled, encoded and dealt to the lanes. Each request_o must be answered by one valid_i word,
// always the same number of cycles later, at most LATENCY. width_i is the number of lanes in use,
// and changes only in reset.
module ib_rs_pcs_tx #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b00010,
  parameter int N = 528,
  parameter int K = 514,
  parameter int INTERLEAVE = 1,
  parameter int SYMBOLS = 48,
  parameter int LATENCY = 10,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [3:0]                        width_i,

  output logic                              request_o,
  input  logic                              valid_i,
  input  logic [SLOTS-1:0][1:0]             headers_i,
  input  logic [SLOTS-1:0][63:0]            payloads_i,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  import ib_rs_pcs_pkg::*;

  localparam int GROUPS = beats_of(SLOTS, 4);
  localparam int WORD_BITS = GROUPS * GROUP_BITS;
  localparam int BEAT_BITS = 10 * SYMBOLS;
  localparam int BEATS = beats_of(N * INTERLEAVE, SYMBOLS);
  localparam int MESSAGE_BITS = message_bits(K, INTERLEAVE);
  // Beats on their way while a request goes round, and those that one last request can still add.
  localparam int WINDOW = LATENCY + 10;
  localparam int PARITY_BEATS = BEATS - MESSAGE_BITS / BEAT_BITS;
  localparam int OVERSHOOT = 2 * beats_of(WORD_BITS, BEAT_BITS) + PARITY_BEATS + 1;
  localparam int DEPTH = 2 ** $clog2(WINDOW + OVERSHOOT);

  ib_rs_pcs_check #(
    .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS),
    .N(N), .K(K), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
  ) u_check ();

  logic gathered_valid, transcoded_valid, scrambled_valid, message_valid, queued_valid;
  logic [4*GROUPS-1:0][1:0] headers;
  logic [4*GROUPS-1:0][63:0] payloads;
  logic [WORD_BITS-1:0] transcoded, scrambled;
  logic [SYMBOLS-1:0][9:0] message, encoded, queued;
  logic [INTERLEAVE-1:0] encoded_valid;
  logic [$clog2(DEPTH):0] unused_level;
  logic dealer_ready, unused_room;

  ib_rs_pacer #(
    .WORD_BITS(WORD_BITS), .REQUESTS(4 * GROUPS / SLOTS), .BEAT_BITS(BEAT_BITS), .BEATS(BEATS),
    .MESSAGE_BITS(MESSAGE_BITS), .WINDOW(WINDOW), .MOST_OWED(DEPTH)
  ) u_pacer (
    .clk_i, .rst_i, .beat_sent_i(queued_valid && dealer_ready), .request_o
  );

  if (SLOTS == 1) begin : g_gather
    logic [1:0] count_q;
    always_ff @(posedge clk_i) begin
      gathered_valid <= valid_i && count_q == 2'd3 && !rst_i;
      count_q <= rst_i ? '0 : count_q + 2'(valid_i);
      if (valid_i) {headers, payloads} <= {headers_i, headers[3:1], payloads_i, payloads[3:1]};
    end
  end else begin : g_whole_groups
    assign {gathered_valid, headers, payloads} = {valid_i, headers_i, payloads_i};
  end

  ib_256b257b_encoder #(.GROUPS(GROUPS)) u_transcoder (
    .clk_i, .rst_i,
    .valid_i(gathered_valid), .headers_i(headers), .payloads_i(payloads),
    .valid_o(transcoded_valid), .groups_o(transcoded)
  );

  ib_scrambler #(.WIDTH(WORD_BITS), .DESCRAMBLE(1'b0)) u_scrambler (
    .clk_i, .rst_i,
    .valid_i(transcoded_valid), .data_i(transcoded), .valid_o(scrambled_valid), .data_o(scrambled)
  );

  ib_rs_packer #(
    .WORD_BITS(WORD_BITS), .BEAT_BITS(BEAT_BITS), .BEATS(BEATS), .MESSAGE_BITS(MESSAGE_BITS),
    .PAD_BITS(10 * K * INTERLEAVE - MESSAGE_BITS)
  ) u_packer (
    .clk_i, .rst_i,
    .valid_i(scrambled_valid), .word_i(scrambled), .valid_o(message_valid), .beat_o(message)
  );

  for (genvar way = 0; way < INTERLEAVE; way++) begin : g_way
    logic [SYMBOLS/INTERLEAVE-1:0][9:0] own_message, own_encoded;
    logic unused_last;

    if (INTERLEAVE == 1) begin : g_all
      assign own_message = message;
      assign encoded = own_encoded;
    end else begin : g_every_other
      for (genvar s = 0; s < SYMBOLS / 2; s++) begin : g_symbol
        assign own_message[s] = message[2*s+way];
        assign encoded[2*s+way] = own_encoded[s];
      end
    end

    ib_rs_encoder #(.N(N), .K(K), .SYMBOLS(SYMBOLS / INTERLEAVE)) u_encoder (
      .clk_i, .rst_i,
      .valid_i(message_valid), .symbols_i(own_message),
      .valid_o(encoded_valid[way]), .last_o(unused_last), .symbols_o(own_encoded)
    );
  end

  ib_fifo #(.WIDTH(BEAT_BITS), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i,
    .valid_i(&encoded_valid), .data_i(encoded), .ready_o(unused_room),
    .valid_o(queued_valid), .data_o(queued), .ready_i(dealer_ready), .level_o(unused_level)
  );

  ib_rs_dealer #(
    .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS),
    .N(N), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
  ) u_dealer (
    .clk_i, .rst_i, .width_i,
    .valid_i(queued_valid), .symbols_i(queued), .ready_o(dealer_ready),
    .lanes_request_i, .lanes_valid_o, .lanes_o
  );

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      encoders_keep_step: assert (&encoded_valid == |encoded_valid);
      if (&encoded_valid) every_beat_finds_room: assert (unused_room);
    end
  end
`endif
endmodule
