// Sends training sets on all lanes, already encoded: a word one cycle after each send_i. Sets go
// in pairs that begin and end at negative disparity; kind_i and offer_i are read as a pair ends.
// The last pair in every SKIP_PERIOD is skip sets instead.
module ib_set_sender
  import ib_8b10b_pkg::*;
  import ib_ordered_set_pkg::*;
#(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int SKIP_PERIOD = SKIP_INTERVAL / (2 * SET_SYMBOLS)
) (
  input logic clk_i,
  input logic rst_i,

  input  logic                      send_i,
  input  logic [               1:0] kind_i,
  input  logic [$bits(offer_t)-1:0] offer_i,
  output logic                      between_pairs_o,

  output logic                              valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  if (PAIR_BITS % SERDES_BITS != 0) begin : g_bad_serdes_bits
    $error("ib_set_sender: SERDES_BITS must be 20, 40, 80, 160 or 320");
  end

  localparam int WORDS = PAIR_BITS / SERDES_BITS;
  localparam int WORD_BITS = $clog2(WORDS + 1);
  localparam int PERIOD_BITS = $clog2(SKIP_PERIOD);
  localparam logic [39:0] SKIP_SET = {{3{encode(SKP, 1'b1)}}, encode(COM, 1'b0)};

  typedef group_t [SET_SYMBOLS-3:0] body_t;

  function automatic body_t set_body(set_kind_e kind, logic [OFFER_SYMBOLS-1:0][4:0] offer);
    body_t body;
    logic [4:0] check = '0;
    body = {(SET_SYMBOLS - 2) {kind == TS1 ? IDENTIFIER_GROUPS[TS1] : IDENTIFIER_GROUPS[TS2]}};
    if (kind == TS3) begin
      body = {(SET_SYMBOLS - 2) {IDENTIFIER_GROUPS[TS3]}};
      for (int i = 0; i < OFFER_SYMBOLS; i++) begin
        body[HEADER_SYMBOLS-2+i] = to_group(offer[i]);
        check = check ^ offer[i];
      end
      body[SET_SYMBOLS-3] = to_group(check);
    end
    return body;
  endfunction

  logic [WORD_BITS-1:0] word_q;
  logic [PERIOD_BITS-1:0] pair_q;
  logic skipping_q;
  body_t body_q;

  assign between_pairs_o = word_q == '0;

  always_ff @(posedge clk_i) begin
    valid_o <= send_i;
    if (send_i) begin
      word_q <= word_q + 1'b1;
      if (word_q == WORD_BITS'(WORDS - 1)) begin
        word_q <= '0;
        pair_q <= skipping_q ? '0 : pair_q + 1'b1;
        skipping_q <= pair_q == PERIOD_BITS'(SKIP_PERIOD - 2);
        body_q <= set_body(set_kind_e'(kind_i), offer_i);
      end
    end
    if (rst_i) begin
      valid_o <= 1'b0;
      word_q <= '0;
      pair_q <= '0;
      skipping_q <= 1'b0;
      body_q <= set_body(TS1, '0);
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    localparam logic [19:0] HEAD = {encode(LANE_NUMBERS[lane], 1'b1), encode(COM, 1'b0)};

    always_ff @(posedge clk_i) begin
      if (send_i) begin
        automatic logic [WORDS-1:0][SERDES_BITS-1:0] pair;
        pair = skipping_q ? {4{~SKIP_SET, SKIP_SET}} : {body_q, ~HEAD, body_q, HEAD};
        lanes_o[lane] <= pair[32'(word_q)%WORDS];
      end
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      stays_inside_a_pair: assert (int'(word_q) < WORDS);
      skip_sets_end_each_period: assert (skipping_q == (int'(pair_q) == SKIP_PERIOD - 1));
    end
  end
`endif
endmodule
