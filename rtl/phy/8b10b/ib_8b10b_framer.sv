// Turns frame blocks into symbols: delimiters, packet bytes, and FILLER for all else. After each
// skip_i it splits a word at the first place between two frames, and puts in whole words' worth
// of SKIP_ROOM: enough for a skip set on width_i lanes.
// No answer to a request made before a reset may arrive after it.
module ib_8b10b_framer
  import ib_8b10b_pkg::*;
  import ib_frame_pkg::*;
#(
  parameter int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic [3:0]             width_i,
  input  logic                   skip_i,

  output logic                   request_o,
  input  logic                   valid_i,
  input  logic [SLOTS-1:0][3:0]  kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  output logic                   valid_o,
  input  logic                   ready_i,
  output logic [BYTES-1:0][8:0]  symbols_o
);
  // Covers the time from a request to its word's leaving the queue. More would only add latency.
  localparam logic [3:0] MOST_OWED = 4'd12;

  function automatic symbol_t [7:0] block_symbols(kind_e kind, logic [7:0][7:0] bytes);
    symbol_t [7:0] data;
    for (int i = 0; i < 8; i++) data[i] = {1'b0, bytes[i]};
    case (kind)
      DATA:    return data;
      START:   return {data[7:1], SDP};
      END4:    return {{4{FILLER}}, EGP, data[2:0]};
      BAD4:    return {{4{FILLER}}, EBP, data[2:0]};
      END8:    return {EGP, data[6:0]};
      BAD8:    return {EBP, data[6:0]};
      LINK:    return {EGP, data[6:1], SLP};
      default: return {8{FILLER}};
    endcase
  endfunction

  // On twelve lanes the room may begin eight symbols before a column does.
  function automatic logic [2:0] room_words(logic [3:0] width);
    logic [2:0] words = 3'd1;
    for (int i = 0; i < STRIPED_WIDTHS; i++) begin
      int room = SKIP_SYMBOLS * lanes_of_bit(i) + (lanes_of_bit(i) == 12 ? 8 : 0);
      if (width == 4'(lanes_of_bit(i))) words = 3'((room + BYTES - 1) / BYTES);
    end
    return words;
  endfunction

  logic [SLOTS-1:0][3:0] kinds;
  logic [SLOTS-1:0][63:0] data;
  logic [SLOTS-1:0] between, early, sent;
  logic queued, advance, split, pop, skip_due_q;
  logic [2:0] room_q;  // words still to make from the one that was split
  logic [3:0] owed_q, owed;

  assign owed = owed_q + 4'(owed_q < MOST_OWED);

  /* verilator lint_off PINCONNECTEMPTY */
  ib_fifo #(.WIDTH(SLOTS * 68), .DEPTH(16)) u_queue (
    .clk_i, .rst_i,
    .valid_i, .ready_o(), .data_i({kinds_i, data_i}),
    .valid_o(queued), .ready_i(pop), .data_o({kinds, data}),
    .level_o()
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_comb begin
    for (int slot = 0; slot < SLOTS; slot++) between[slot] = kinds[slot] inside {IDLE, START, LINK};
    early = ~between & (between - 1'b1);
    advance = queued && (!valid_o || ready_i);
    split = skip_due_q && room_q == 3'd0 && between != '0;
    pop = advance && !split && room_q <= 3'd1;
    case (room_q)
      3'd0:    sent = split ? early : '1;
      3'd1:    sent = ~early;
      default: sent = '0;
    endcase
  end

  always_ff @(posedge clk_i) begin
    request_o <= owed_q < MOST_OWED;
    owed_q <= pop ? owed - 1'b1 : owed;
    if (ready_i) valid_o <= 1'b0;
    if (advance) begin
      valid_o <= 1'b1;
      for (int slot = 0; slot < SLOTS; slot++) begin
        symbols_o[8*slot+:8] <= sent[slot] ? block_symbols(kind_e'(kinds[slot]), data[slot])
                                           : {8{SKIP_ROOM}};
      end
      if (split) begin
        room_q <= room_words(width_i);
        skip_due_q <= 1'b0;
      end else if (room_q != 3'd0) begin
        room_q <= room_q - 1'b1;
      end
    end
    if (skip_i) skip_due_q <= 1'b1;
    if (rst_i) begin
      request_o <= 1'b0;
      owed_q <= '0;
      valid_o <= 1'b0;
      room_q <= '0;
      skip_due_q <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      owes_no_more_than_the_queue_holds: assert (owed_q <= MOST_OWED);
      if (valid_i || queued) only_requests_are_answered: assert (owed_q != '0);
      if (room_q != '0) a_split_word_stays_queued: assert (queued);
    end
  end
`endif
endmodule
