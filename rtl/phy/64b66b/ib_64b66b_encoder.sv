// Encodes a 64-bit XGMII word as a 66-bit block, in every format of IEEE 802.3 Clause 49.
// One cycle. A word that fits no format, or is out of order, becomes an error block.
module ib_64b66b_encoder (
  input  logic            clk_i,
  input  logic            rst_i,

  input  logic            valid_i,
  input  logic [7:0]      control_i,
  input  logic [7:0][7:0] data_i,

  output logic            valid_o,
  output logic [1:0]      header_o,
  output logic [63:0]     payload_o,
  output logic            error_o
);
  import ib_64b66b_pkg::*;
  import ib_xgmii_pkg::*;

  // Five bits tell the characters apart, so each bit of a code is one LUT.
  function automatic logic [4:0] key_of(logic [7:0] character);
    return 5'({character >> 4, character[0]});
  endfunction

  logic [7:0] has_code, is_terminate, is_error, ends_here;
  logic [7:0][6:0] codes;
  logic [1:0] is_start, is_ordered, half_coded, half_data;
  class_t block;

  always_comb begin
    has_code = '0;
    codes = '0;
    for (int lane = 0; lane < 8; lane++) begin
      is_terminate[lane] = data_i[lane] == TERMINATE;
      is_error[lane] = key_of(data_i[lane]) == key_of(ERROR);
      for (int c = 0; c < CODES; c++) begin
        has_code[lane] |= control_i[lane] && data_i[lane] == CHARACTER[c];
        if (key_of(data_i[lane]) == key_of(CHARACTER[c])) codes[lane] |= CODE[c];
      end
      if (!has_code[lane]) codes[lane] = '0;
    end

    for (int half = 0; half < 2; half++) begin
      logic opens;
      opens = control_i[4*half+:4] == 4'b0001;
      is_start[half] = opens && data_i[4*half] == START;
      is_ordered[half] = opens && (data_i[4*half] == SEQUENCE || data_i[4*half] == SIGNAL);
      half_coded[half] = &has_code[4*half+:4];
      half_data[half] = control_i[4*half+:4] == '0;
    end

    for (int lane = 0; lane < 8; lane++) begin
      ends_here[lane] = is_terminate[lane] && control_i == 8'hff << lane &&
                        &(has_code | ~(8'hfe << lane));
    end

    block.data = &half_data;
    block.control = &(half_coded | is_ordered) && !(&half_coded && |is_error);
    block.start = (is_start[0] && half_data[1]) ||
                  (is_start[1] && (half_coded[0] || is_ordered[0]));
    block.terminate = |ends_here;
  end

  // From here on the word is taken to be legal, so few of its bits decide the format.
  logic terminates;
  logic [7:0] block_type;
  logic [7:0][7:0] payload;

  assign terminates = control_i[7] && !(control_i[0] && !is_terminate[0]);

  always_comb begin
    block_type = '0;
    if (terminates) begin
      for (int lane = 7; lane >= 0; lane--) if (control_i[lane]) block_type = TYPE_TERMINATE[lane];
    end else if (!control_i[4]) block_type = TYPE_START;
    else if (control_i[7]) block_type = control_i[1] ? TYPE_CONTROL : TYPE_ORDERED_CONTROL;
    else if (data_i[4][0]) block_type = control_i[1] ? TYPE_CONTROL_START : TYPE_ORDERED_START;
    else block_type = control_i[1] ? TYPE_CONTROL_ORDERED : TYPE_ORDERED_ORDERED;

    payload = {codes, control_i[0] || control_i[7] ? block_type : data_i[0]};
    for (int lane = 1; lane < 8; lane++) begin
      if (terminates && !control_i[lane-1]) payload[lane] |= data_i[lane-1];
      if (!terminates && !control_i[lane]) payload[lane] |= data_i[lane];
    end
    for (int half = 0; half < 2; half++) begin
      if (is_ordered[half] && data_i[4*half][7] == SIGNAL[7]) payload[4][4*half+:4] = 4'hf;
    end
  end

  order_e order_q, order_d;

  assign order_d = next_order(order_q, block);
  assign error_o = order_q == FAULT;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && !rst_i;
    header_o <= order_d != FAULT && block.data ? SYNC_DATA : SYNC_CONTROL;
    payload_o <= order_d == FAULT ? ERROR_PAYLOAD : payload;
    if (valid_i) order_q <= order_d;
    if (rst_i) order_q <= BETWEEN;
  end
endmodule
