// Looks for a training set on one lane after another, at any bit offset and either polarity. A
// look captures two sets' worth of bits, so one whole set is among them, and reads it a symbol a
// cycle. One small reader thus serves all lanes, and nothing need slip.
// done_o ends each look, also on a lane whose words have stopped. With stay_i the next look is
// at the last lane that had a set.
module ib_set_scanner
  import ib_8b10b_pkg::*;
  import ib_ordered_set_pkg::*;
#(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160
) (
  input logic clk_i,
  input logic rst_i,

  input logic [LANES-1:0]                  valid_i,
  input logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  input logic                              stay_i,

  output logic                      done_o,
  output logic                      found_o,     // with done_o; the rest only with found_o
  output logic [               3:0] lane_o,      // where it was found
  output logic [               3:0] number_o,    // the lane that sent it
  output logic                      inverted_o,
  output logic [               1:0] kind_o,
  output logic [$bits(offer_t)-1:0] offer_o      // of a TS3
);
  localparam int WORDS = PAIR_BITS / SERDES_BITS;
  localparam int WORD_BITS = $clog2(WORDS + 1);
  localparam int LANE_BITS = LANES > 1 ? $clog2(LANES) : 1;
  localparam group_t NEGATIVE_COM = encode(COM, 1'b0);
  // The last step of a look: three after the window's last symbol went into the reader.
  localparam logic [5:0] LAST_STEP = 6'(2 * SET_SYMBOLS + 2);

  function automatic group_t [11:0] number_groups();
    group_t [11:0] groups;
    for (int number = 0; number < 12; number++) groups[number] = encode(LANE_NUMBERS[number], 1'b1);
    return groups;
  endfunction
  localparam group_t [11:0] NUMBER_GROUPS = number_groups();  // after a negative COM

  logic [LANE_BITS-1:0] lane_q, good_lane_q;
  logic [PAIR_BITS-1:0] window_q;
  logic [WORD_BITS-1:0] word_q;
  logic [6:0] silence_q;  // 128 cycles outlast a word of 320 bits at SDR up to 1 GHz
  logic [5:0] step_q;

  logic [19:0] bits_q;
  logic comma_q, positive_q;
  logic [3:0] offset_q;
  group_t group_q, identifier_q;
  logic [4:0] index_q;  // of group_q in its set
  logic header_ok_q, offer_ok_q;
  logic [4:0] check_q;

  logic reading, ending, found;
  assign reading = word_q == WORD_BITS'(WORDS);
  assign ending = reading ? step_q == LAST_STEP : &silence_q && !valid_i[lane_q];
  assign found = index_q == 5'(SET_SYMBOLS) && header_ok_q && (kind_o != TS3 || offer_ok_q);
  assign lane_o = 4'(good_lane_q);

  always_ff @(posedge clk_i) begin : look
    done_o  <= ending;
    found_o <= ending && found;
    if (rst_i || ending) begin
      word_q <= '0;
      silence_q <= '0;
      step_q <= '0;
      if (found) good_lane_q <= lane_q;
      if (!stay_i) lane_q <= lane_q == LANE_BITS'(LANES - 1) ? '0 : lane_q + 1'b1;
      else if (!found) lane_q <= good_lane_q;
    end else if (reading) begin
      step_q <= step_q + 1'b1;
    end else if (valid_i[lane_q]) begin
      word_q <= word_q + 1'b1;
      silence_q <= '0;
      for (int i = 0; i < WORDS; i++) begin
        if (word_q == WORD_BITS'(i)) window_q[i*SERDES_BITS+:SERDES_BITS] <= lanes_i[lane_q];
      end
    end else begin
      silence_q <= silence_q + 1'b1;
    end
    if (rst_i) begin
      done_o <= 1'b0;
      found_o <= 1'b0;
      lane_q <= '0;
      good_lane_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin : align
    if (!reading) begin
      comma_q <= 1'b0;
      index_q <= '0;
    end else begin
      automatic group_t [2*SET_SYMBOLS-1:0] groups = window_q;
      bits_q <= {groups[step_q[4:0]], bits_q[19:10]};
      if (comma_q) begin
        group_q <= 10'(bits_q >> offset_q);
        if (index_q != 5'(SET_SYMBOLS)) index_q <= index_q + 1'b1;
      end else if (step_q >= 6'd2) begin
        for (int offset = 9; offset >= 0; offset--) begin
          if (bits_q[offset+:10] inside {NEGATIVE_COM, ~NEGATIVE_COM}) begin
            comma_q <= 1'b1;
            offset_q <= 4'(offset);
            positive_q <= bits_q[offset];
          end
        end
      end
    end
  end

  always_ff @(posedge clk_i) begin : read
    if (index_q == 5'd1) begin
      header_ok_q <= 1'b0;
      for (int number = 0; number < 12; number++) begin
        if ((group_q ^ {10{positive_q}}) == NUMBER_GROUPS[number]) begin
          header_ok_q <= 1'b1;
          number_o <= 4'(number);
        end
      end
    end else if (index_q == 5'd2) begin
      automatic logic known = 1'b0;
      for (int kind = 0; kind < 3; kind++) begin
        for (int inverted = 0; inverted < 2; inverted++) begin
          if (group_q == (IDENTIFIER_GROUPS[kind] ^ {10{1'(inverted)}})) begin
            known = 1'b1;
            kind_o <= 2'(kind);
            inverted_o <= 1'(inverted);
          end
        end
      end
      if (!known) header_ok_q <= 1'b0;
      identifier_q <= group_q;
      offer_ok_q <= 1'b1;
      check_q <= '0;
    end else if (index_q inside {[5'd3 : 5'(HEADER_SYMBOLS - 1)]}) begin
      if (group_q != identifier_q) header_ok_q <= 1'b0;
    end else if (index_q inside {[5'(HEADER_SYMBOLS) : 5'(SET_SYMBOLS - 1)]}) begin
      automatic logic [4:0] value = from_group(group_q) ^ {5{inverted_o}};
      if (group_q != to_group(from_group(group_q))) offer_ok_q <= 1'b0;
      if (index_q != 5'(SET_SYMBOLS - 1)) offer_o <= {value, offer_o[$bits(offer_t)-1:5]};
      else if (value != check_q) offer_ok_q <= 1'b0;
      check_q <= check_q ^ value;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      looks_only_at_its_lanes: assert (int'(lane_q) < LANES && int'(good_lane_q) < LANES);
      every_look_ends: assert (int'(word_q) <= WORDS && step_q <= LAST_STEP);
      if (found_o) finds_only_as_a_look_ends: assert (done_o);
    end
  end
`endif
endmodule
