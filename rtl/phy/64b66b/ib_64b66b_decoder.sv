// Decodes a 66-bit block to a 64-bit XGMII word, in every format of IEEE 802.3 Clause 49.
// A block that fits no format, or is out of order, becomes eight error characters. A terminate
// block counts only if a control or start block follows, so each word comes out one cycle after
// the next block goes in.
module ib_64b66b_decoder (
  input  logic            clk_i,
  input  logic            rst_i,

  input  logic            valid_i,
  input  logic [1:0]      header_i,
  input  logic [63:0]     payload_i,

  output logic            valid_o,
  output logic [7:0]      control_o,
  output logic [7:0][7:0] data_o,
  output logic            error_o
);
  import ib_64b66b_pkg::*;
  import ib_xgmii_pkg::*;

  typedef struct packed {
    logic [7:0] control;  // lanes with a control character
    logic [7:0] coded;    // those of them that have a 7-bit code
    logic [1:0] ordered;  // halves with an ordered set
    logic start;
    logic terminate;
  } format_t;

  // The low nibble names the type.
  function automatic format_t format_of(logic [3:0] nibble);
    for (int lane = 0; lane < 8; lane++) begin
      if (nibble == TYPE_TERMINATE[lane][3:0]) return '{8'hff << lane, 8'hfe << lane, '0, '0, '1};
    end
    case (nibble)
      TYPE_CONTROL[3:0]:         return '{8'hff, 8'hff, 2'b00, 1'b0, 1'b0};
      TYPE_CONTROL_ORDERED[3:0]: return '{8'h1f, 8'h0f, 2'b10, 1'b0, 1'b0};
      TYPE_ORDERED_CONTROL[3:0]: return '{8'hf1, 8'hf0, 2'b01, 1'b0, 1'b0};
      TYPE_ORDERED_ORDERED[3:0]: return '{8'h11, 8'h00, 2'b11, 1'b0, 1'b0};
      TYPE_CONTROL_START[3:0]:   return '{8'h1f, 8'h0f, 2'b00, 1'b1, 1'b0};
      TYPE_ORDERED_START[3:0]:   return '{8'h11, 8'h00, 2'b01, 1'b1, 1'b0};
      TYPE_START[3:0]:           return '{8'h01, 8'h00, 2'b00, 1'b1, 1'b0};
      default:                   return '0;
    endcase
  endfunction

  // The top three bits tell legal codes apart, except low-power idle: idle with bit 1 set.
  function automatic logic [7:0] character_of(logic [2:0] top, logic bit1);
    logic [7:0] character;
    character = '0;
    for (int c = 0; c < CODES; c++) if (top == CODE[c][6:4]) character |= CHARACTER[c];
    if (top == '0 && bit1) character[0] = 1'b0;
    return character;
  endfunction

  format_t format;
  class_t block, block_q;
  logic [7:0] is_code, is_error;
  logic legal, held_q;
  logic [7:0] control_q, coded_q;
  logic [1:0] ordered_q;
  logic [63:0] payload_q;

  always_comb begin
    format = '0;
    for (int nibble = 0; nibble < 16; nibble++) begin
      format |= !header_i[1] && payload_i[3:0] == 4'(nibble) ? format_of(4'(nibble)) : '0;
    end
    is_code = '0;
    for (int lane = 0; lane < 8; lane++) begin
      is_error[lane] = payload_i[12+7*lane+:3] == CODE_ERROR[6:4];
      // Bit 0 of every code is the sum of its top two bits, which leaves one LUT's worth to look up.
      for (int c = 0; c < CODES; c++) is_code[lane] |= payload_i[9+7*lane+:6] == CODE[c][6:1];
      is_code[lane] &= payload_i[8+7*lane] == ^payload_i[13+7*lane+:2];
    end

    legal = header_i == SYNC_CONTROL && payload_i[3:0] != '0 &&
            payload_i[7:0] == type_of_low_nibble(payload_i[3:0]) &&
            &(is_code | ~format.coded) && !(&format.coded && |is_error);
    for (int half = 0; half < 2; half++) begin
      if (format.ordered[half]) legal &= payload_i[32+4*half+:4] inside {4'h0, 4'hf};
    end

    block.data = header_i == SYNC_DATA;
    block.control = legal && !format.start && !format.terminate;
    block.start = legal && format.start;
    block.terminate = legal && format.terminate;
  end

  logic [7:0][7:0] characters;

  always_comb begin
    for (int lane = 0; lane < 8; lane++) begin
      logic [7:0] special;
      special = character_of(payload_q[12+7*lane+:3], payload_q[9+7*lane]);
      if (!coded_q[lane]) begin
        if (lane % 4 != 0 || block_q.terminate) special = TERMINATE;
        else if (!ordered_q[lane/4]) special = START;
        else special = payload_q[32+lane] ? SIGNAL : SEQUENCE;
      end

      if (control_q[lane]) characters[lane] = special;
      else if (block_q.terminate && lane < 7) characters[lane] = payload_q[8*(lane+1)%64+:8];
      else characters[lane] = payload_q[8*lane+:8];
    end
  end

  order_e order_q, order_d;

  always_comb begin
    order_d = next_order(order_q, block_q);
    if (block_q.terminate && !block.control && !block.start) order_d = FAULT;
  end

  assign error_o = order_q == FAULT;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && held_q;
    control_o <= order_d == FAULT ? '1 : control_q;
    data_o <= order_d == FAULT ? {8{ERROR}} : characters;
    if (valid_i) begin
      {control_q, coded_q, ordered_q} <= {format.control, format.coded, format.ordered};
      {held_q, block_q, payload_q} <= {1'b1, block, payload_i};
      if (held_q) order_q <= order_d;
    end
    if (rst_i) begin
      {valid_o, held_q} <= '0;
      order_q <= BETWEEN;
    end
  end
endmodule
