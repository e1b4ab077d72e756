// Aligns one lane by slipping it, and passes its decoded symbols on a cycle later.
// First it slips until COM decodes (comma_o). Then, while place_i is high, it waits for a skip set
// and slips by whole symbols until that set's first SKP would have begun a word (placed_o). Lanes
// that do so on the same set cut the stream into the same words, which leaves only whole words of
// skew. Steady code violations start it again.
module ib_comma_lock
  import ib_8b10b_pkg::*;
#(
  parameter int SYMBOLS = 16
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  logic [SYMBOLS-1:0][8:0] symbols_i,
  output logic                    slip_o,

  input  logic                    place_i,
  output logic                    comma_o,
  output logic                    placed_o,

  output logic                    valid_o,
  output logic [SYMBOLS-1:0][8:0] symbols_o,
  output logic [5:0]              skip_o,   // 1 + the place of the first SKP of a run of sets, or 0
  output logic                    error_o   // the word has a violation
);
  localparam int SETTLE_WORDS = 10;  // for a slip to come through
  localparam int SEARCH_WORDS = 64 / SYMBOLS;
  localparam int WINDOW_WORDS = 32 / SYMBOLS;

  typedef enum logic [1:0] {SEARCH, COMMA, SLIP, PLACED} state_e;

  state_e state_q;
  logic has_com_q;
  logic [SYMBOLS+2:0] skp_q;  // three earlier symbols, then this word
  // A bit error in the balanced symbols of a training set shows only at the next COM, as a
  // violation. So one before SKP counts as COM.
  logic [SYMBOLS+2:2] may_be_com_q;
  logic [5:0] words_q;
  logic [5:0] skip_q;  // skip_o, less the symbols slipped
  logic [3:0] bits_q;  // slipped of the next symbol
  logic window_bad_q;
  logic [4:0] badness_q;  // windows with a violation less those without; 31 loses lock
  logic [SYMBOLS-1:0] skips;

  assign comma_o = state_q != SEARCH;
  assign placed_o = state_q == PLACED;
  assign skips = ~skp_q[0+:SYMBOLS] & ~skp_q[1+:SYMBOLS] & may_be_com_q[2+:SYMBOLS] &
                 skp_q[3+:SYMBOLS];

  always_comb begin
    skip_o = '0;
    for (int i = SYMBOLS - 1; i >= 0; i--) if (skips[i]) skip_o = 6'(i + 1);
  end

  always_ff @(posedge clk_i) begin : classify
    valid_o <= valid_i;
    error_o <= 1'b0;
    if (valid_i) begin
      symbols_o <= symbols_i;
      has_com_q <= 1'b0;
      may_be_com_q[2] <= may_be_com_q[SYMBOLS+2];
      skp_q[2:0] <= skp_q[SYMBOLS+:3];
      for (int i = 0; i < SYMBOLS; i++) begin
        may_be_com_q[i+3] <= symbols_i[i] inside {COM, VIOLATION};
        skp_q[i+3] <= symbols_i[i] == SKP;
        if (symbols_i[i] == COM) has_com_q <= 1'b1;
        if (symbols_i[i] == VIOLATION) error_o <= 1'b1;
      end
    end
    if (rst_i) begin
      valid_o <= 1'b0;
      error_o <= 1'b0;
      may_be_com_q[SYMBOLS+2] <= 1'b0;
      skp_q[SYMBOLS+:3] <= '0;
    end
  end

  task automatic enter(state_e state);
    state_q <= state;
    words_q <= '0;
    window_bad_q <= 1'b0;
  endtask

  always_ff @(posedge clk_i) begin : align
    slip_o <= 1'b0;
    if (valid_o) begin
      words_q <= words_q + 1'b1;
      case (state_q)
        SEARCH: begin
          badness_q <= '0;
          if (words_q >= 6'(SETTLE_WORDS) && has_com_q) begin
            enter(COMMA);
          end else if (words_q == 6'(SETTLE_WORDS + SEARCH_WORDS - 1)) begin
            slip_o <= 1'b1;
            enter(SEARCH);
          end
        end
        SLIP: begin
          if (skip_q != 6'd1) begin
            slip_o <= 1'b1;
            bits_q <= bits_q == 4'd9 ? '0 : bits_q + 1'b1;
            if (bits_q == 4'd9) skip_q <= skip_q - 1'b1;
            words_q <= '0;
          end else if (words_q == 6'(SETTLE_WORDS - 1)) begin
            enter(PLACED);
          end
        end
        default: begin
          skip_q <= skip_o;
          bits_q <= '0;
          window_bad_q <= window_bad_q || error_o;
          if (words_q == 6'(WINDOW_WORDS - 1)) begin
            enter(state_q);
            if (window_bad_q || error_o) badness_q <= badness_q + 1'b1;
            else if (badness_q != '0) badness_q <= badness_q - 1'b1;
          end
          if (&badness_q) begin
            enter(SEARCH);
          end else if (state_q == COMMA && place_i && skips != '0) begin
            enter(SLIP);
          end
        end
      endcase
    end
    if (placed_o && !place_i) enter(COMMA);
    if (rst_i) begin
      slip_o <= 1'b0;
      enter(SEARCH);
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (slip_o) holds_still_while_locked: assert (state_q inside {SEARCH, SLIP});
      if (state_q == SLIP) slips_only_to_a_skip_set: assert (skip_q != '0 && bits_q <= 4'd9);
    end
  end
`endif
endmodule
