// The transmit half of the 8b/10b PCS. It sends training sets while train_i is high and for
// HOLD_PAIRS pairs after, and otherwise frames, idle data and skip sets. Frames wait meanwhile.
// A word comes at most three cycles after its lanes_request_i.
module ib_pcs_8b10b_tx
  import ib_8b10b_pkg::*;
  import ib_ordered_set_pkg::*;
#(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b0011,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,

  input  logic [3:0]                        width_i,
  input  logic                              train_i,
  input  logic                              aligned_i,  // TS2 in place of TS1

  output logic                              request_o,
  input  logic                              valid_i,
  input  logic [SLOTS-1:0][3:0]             kinds_i,
  input  logic [SLOTS-1:0][63:0]            data_i,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  localparam int SYMBOLS = SERDES_BITS / 10;
  localparam int GRAIN = SYMBOLS < BYTES ? SYMBOLS : BYTES;
  localparam int IN = BYTES / GRAIN;
  localparam int OUT = LANES * SYMBOLS / GRAIN;
  localparam int COUNT_BITS = $clog2(IN + OUT);
  localparam int HOLD_PAIRS = 8;
  localparam int HOLD_WORDS = HOLD_PAIRS * PAIR_BITS / SERDES_BITS;
  localparam int SKIP_WORDS = SKIP_INTERVAL / SYMBOLS;
  // The receiver aligns its lanes on skip sets, so they come often until it has.
  localparam int TRAINING_SKIP_PERIOD = 16;

  logic [$clog2(HOLD_WORDS+1)-1:0] hold_q;
  logic [$clog2(SKIP_WORDS)-1:0] words_q;
  logic framed, framer_ready, gathered, striped, set_valid, between_pairs, training, take, skip;
  logic [BYTES-1:0][8:0] symbols;
  logic [LANES*SYMBOLS-1:0][8:0] columns;
  logic [LANES-1:0][SYMBOLS-1:0][8:0] lane_symbols;
  logic [LANES-1:0][SERDES_BITS-1:0] set_words, data_words;
  logic [LANES-1:0] encoded;

  assign training = hold_q != '0 || !between_pairs;
  assign take = lanes_request_i && !training;
  assign skip = take && gathered && words_q == $bits(words_q)'(SKIP_WORDS - 1);

  always_ff @(posedge clk_i) begin
    if (lanes_request_i && hold_q != '0) hold_q <= hold_q - 1'b1;
    if (take && gathered) words_q <= skip ? '0 : words_q + 1'b1;
    if (rst_i || train_i) begin
      hold_q  <= $bits(hold_q)'(HOLD_WORDS);
      words_q <= '0;
    end
  end

  ib_set_sender #(
    .LANES(LANES), .SERDES_BITS(SERDES_BITS), .SKIP_PERIOD(TRAINING_SKIP_PERIOD)
  ) u_sender (
    .clk_i, .rst_i,
    .send_i(lanes_request_i && training), .kind_i(aligned_i ? TS2 : TS1), .offer_i('0),
    .between_pairs_o(between_pairs), .valid_o(set_valid), .lanes_o(set_words)
  );

  ib_8b10b_framer #(.BYTES(BYTES)) u_framer (
    .clk_i, .rst_i, .width_i, .skip_i(skip),
    .request_o, .valid_i, .kinds_i, .data_i,
    .valid_o(framed), .ready_i(framer_ready), .symbols_o(symbols)
  );

  ib_gearbox #(.GRAIN(9 * GRAIN), .IN(IN), .OUT(OUT)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(framed), .in_count_i(COUNT_BITS'(IN)), .data_i(symbols), .ready_o(framer_ready),
    .valid_o(gathered), .data_o(columns),
    .out_count_i(COUNT_BITS'(32'(width_i) * (SYMBOLS / GRAIN))), .ready_i(take)
  );

  // Training sets end at negative disparity, where the encoders start.
  ib_8b10b_striper #(.LANES(LANES), .SYMBOLS(SYMBOLS), .WIDTHS(WIDTHS)) u_striper (
    .clk_i, .rst_i(rst_i || training), .width_i,
    .valid_i(take && gathered), .symbols_i(columns), .valid_o(striped), .lanes_o(lane_symbols)
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    ib_8b10b_encoder #(.SYMBOLS(SYMBOLS)) u_encoder (
      .clk_i, .rst_i(rst_i || training),
      .valid_i(striped), .symbols_i(lane_symbols[lane]),
      .valid_o(encoded[lane]), .groups_o(data_words[lane])
    );
  end

  assign lanes_valid_o = set_valid || &encoded;
  assign lanes_o = set_valid ? set_words : data_words;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      sets_and_frames_take_turns: assert (!(set_valid && |encoded));
    end
  end
`endif
endmodule
