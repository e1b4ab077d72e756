// Finds the alignment markers on one lane and slips the lane until a word starts where they end.
// Any 48 bits of a marker both show that it is one and tell their place in it, so one marker is
// enough at any offset. The next confirms the lock, and three in a row that are missing end it.
// A marker counts as present if either of its last two symbols is right, which noise rarely stops.
module ib_marker_lock #(
  parameter int SERDES_BITS = 160,
  parameter int DATA_WORDS = 1056
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  input  logic [SERDES_BITS-1:0] word_i,
  output logic                   slip_o,

  output logic                   data_o,   // locked, and the next word is not part of a marker
  output logic                   first_o   // the next word follows a marker
);
  import ib_rs_pcs_pkg::*;

  localparam int WINDOW = 48;
  localparam int SPACING = MARKER_BITS / 2;  // of windows, so that one lies inside every marker
  localparam int WINDOWS = beats_of(SERDES_BITS, SPACING);
  localparam int SPAN = beats_of(WINDOW, SERDES_BITS);  // words that a window covers
  localparam int PERIOD = DATA_WORDS + MARKER_BITS / SERDES_BITS;
  localparam int WORD_BITS = $clog2(PERIOD);
  localparam int MOST_MISSES = 2;
  localparam logic [1:0][9:0] ENDING = 20'(marker() >> (MARKER_BITS - 20));
  localparam logic [1:0][8:0] GOAL = {
    marker_bits_at(MARKER_BITS + SPACING), marker_bits_at(MARKER_BITS)
  };

  typedef enum logic [1:0] {HUNT, SLIP, COUNT} state_e;

  function automatic logic inside_marker(logic [WINDOW-1:0] bits);
    return bits[8:0] != '0 && bits[WINDOW-1:9] == (bits[WINDOW-10:0] ^ bits[WINDOW-6:4]);
  endfunction

  logic [SPAN*SERDES_BITS-1:0] recent;

  if (SPAN == 1) begin : g_one_word
    assign recent = word_i;
  end else begin : g_history
    logic [(SPAN-1)*SERDES_BITS-1:0] history_q;
    assign recent = {word_i, history_q};
    always_ff @(posedge clk_i) begin
      if (valid_i) history_q <= recent[SPAN*SERDES_BITS-1:SERDES_BITS];
      if (rst_i) history_q <= '0;
    end
  end

  state_e state_q;
  logic [WORD_BITS-1:0] word_q;
  logic [8:0] place_q;
  logic window_q;
  logic [1:0] misses_q;
  logic present, marker_ends;

  assign present = word_i[SERDES_BITS-1-:10] == ENDING[1] ||
                   word_i[SERDES_BITS-11-:10] == ENDING[0];
  assign marker_ends = word_q == WORD_BITS'(PERIOD - 1);

  always_ff @(posedge clk_i) begin
    slip_o <= 1'b0;
    if (valid_i) begin
      word_q  <= marker_ends ? '0 : word_q + 1'b1;
      first_o <= 1'b0;
      if (word_q == WORD_BITS'(DATA_WORDS - 1)) data_o <= 1'b0;

      unique case (state_q)
        HUNT: begin
          // After the slips, the word in which the window began is the first after a marker.
          word_q   <= WORD_BITS'(SPAN);
          misses_q <= 2'(MOST_MISSES);
          for (int w = WINDOWS - 1; w >= 0; w--) begin
            if (inside_marker(recent[w*SPACING+:WINDOW])) begin
              state_q  <= SLIP;
              place_q  <= recent[w*SPACING+:9];
              window_q <= w != 0;
            end
          end
        end
        SLIP: begin
          place_q <= marker_step(place_q);
          if (place_q == GOAL[window_q]) state_q <= COUNT;
          else slip_o <= 1'b1;
        end
        default: begin
          if (marker_ends) begin
            misses_q <= present ? '0 : misses_q + 2'd1;
            if (present || misses_q != 2'(MOST_MISSES)) {data_o, first_o} <= 2'b11;
            else state_q <= HUNT;
          end
        end
      endcase
    end
    if (rst_i) begin
      state_q <= HUNT;
      {slip_o, data_o, first_o} <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (data_o) passes_data_only_while_locked: assert (state_q == COUNT && !slip_o);
      if (data_o) passes_no_marker: assert (int'(word_q) < DATA_WORDS);
      if (first_o) data_follows_a_marker: assert (data_o && word_q == '0);
    end
  end
`endif
endmodule
