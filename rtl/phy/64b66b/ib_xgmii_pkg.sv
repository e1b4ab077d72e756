// XGMII characters, their 7-bit codes, and the order of blocks, from IEEE 802.3 Clause 49.
package ib_xgmii_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam logic [7:0] START = 8'hfb;
  localparam logic [7:0] TERMINATE = 8'hfd;
  localparam logic [7:0] ERROR = 8'hfe;
  localparam logic [7:0] SEQUENCE = 8'h9c;
  localparam logic [7:0] SIGNAL = 8'h5c;

  // Idle, low-power idle, error, and the six reserved characters.
  localparam int CODES = 9;
  localparam logic [CODES-1:0][7:0] CHARACTER = {
    8'h07, 8'h06, 8'hfe, 8'h1c, 8'h3c, 8'h7c, 8'hbc, 8'hdc, 8'hf7
  };
  localparam logic [CODES-1:0][6:0] CODE = {
    7'h00, 7'h06, 7'h1e, 7'h2d, 7'h33, 7'h4b, 7'h55, 7'h66, 7'h78
  };
  // verilator lint_on UNUSEDPARAM

  // No member is set for a block that fits no format.
  typedef struct packed {
    logic control;
    logic start;
    logic data;
    logic terminate;
  } class_t;

  typedef enum logic [1:0] {FAULT = 2'b00, BETWEEN = 2'b01, IN_FRAME = 2'b10} order_e;

  function automatic order_e next_order(order_e order, class_t block);
    if (block.control && order != IN_FRAME) return BETWEEN;
    if (block.start && order == BETWEEN) return IN_FRAME;
    if (block.data && order != BETWEEN) return IN_FRAME;
    if (block.terminate && order != BETWEEN) return BETWEEN;
    return FAULT;
  endfunction
endpackage
