// Brings each lane from its own receive clock to the core clock, which must be the faster, and
// puts its polarity, its place and its word boundary right. invert_i counts lanes as they are on
// the cable; the rest count them after reverse_i, which swaps lane i and lane LANES - 1 - i.
module ib_lanes_rx #(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter bit PAM4 = 1'b0  // build the inverse of the Gray coder and precoder
) (
  input  logic [LANES-1:0]                  rx_clk_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] rx_words_i,

  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [LANES-1:0]                  invert_i,
  input  logic                              reverse_i,
  input  logic                              pam4_i,

  input  logic [LANES-1:0]                  slip_i,
  output logic [LANES-1:0]                  valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o
);
  localparam int DEPTH = 16;

  logic rst_q;
  logic [LANES-1:0] arrived;
  logic [SERDES_BITS-1:0] words[LANES];

  always_ff @(posedge clk_i) rst_q <= rst_i;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    localparam int MIRROR = LANES - 1 - lane;

    logic [SERDES_BITS-1:0] queued, upright;
    logic [$clog2(DEPTH):0] unused_write_level, unused_read_level;
    logic rx_rst, queued_valid, unused_ready;

    ib_sync u_reset (.clk_i(rx_clk_i[lane]), .data_i(rst_q), .data_o(rx_rst));

    ib_async_fifo #(.WIDTH(SERDES_BITS), .DEPTH(DEPTH)) u_queue (
      .write_clk_i(rx_clk_i[lane]), .write_rst_i(rx_rst), .write_valid_i(1'b1),
      .write_ready_o(unused_ready), .write_data_i(rx_words_i[lane]),
      .write_level_o(unused_write_level),
      .read_clk_i(clk_i), .read_rst_i(rst_i), .read_valid_o(queued_valid),
      .read_ready_i(1'b1), .read_data_o(queued), .read_level_o(unused_read_level)
    );

    assign upright = queued ^ {SERDES_BITS{invert_i[lane]}};

    if (PAM4) begin : g_pam4
      ib_pam4_decoder #(.WIDTH(SERDES_BITS)) u_decoder (
        .clk_i, .rst_i, .enable_i(pam4_i),
        .valid_i(queued_valid), .levels_i(upright), .valid_o(arrived[lane]), .bits_o(words[lane])
      );
    end else begin : g_nrz
      logic unused_pam4;
      assign unused_pam4 = pam4_i;
      assign arrived[lane] = queued_valid;
      assign words[lane] = upright;
    end

    ib_bit_slip #(.WIDTH(SERDES_BITS)) u_slip (
      .clk_i, .rst_i, .slip_i(slip_i[lane]),
      .valid_i(reverse_i ? arrived[MIRROR] : arrived[lane]),
      .data_i(reverse_i ? words[MIRROR] : words[lane]),
      .valid_o(valid_o[lane]), .data_o(lanes_o[lane])
    );
  end
endmodule
