// Takes the words of all lanes from the core clock to the transmit clock. request_o says that at
// least four more fit. If the queue runs dry, zeros go out until it is half full again.
// With reverse_i, lane i is sent on lane LANES - 1 - i.
module ib_lanes_tx #(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter bit PAM4 = 1'b0  // build the Gray coder and precoder
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic                              reverse_i,
  input  logic                              pam4_i,

  output logic                              request_o,
  input  logic                              valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,

  input  logic                              tx_clk_i,
  output logic [LANES-1:0][SERDES_BITS-1:0] tx_words_o
);
  localparam int DEPTH = 16;
  localparam int LEVEL_BITS = $clog2(DEPTH) + 1;

  logic [LANES-1:0][SERDES_BITS-1:0] ordered, queued, words_q;
  logic [LEVEL_BITS-1:0] write_level, read_level;
  logic rst_q, tx_rst, queued_valid, running_q, unused_ready;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_order
    assign ordered[lane] = reverse_i ? lanes_i[LANES-1-lane] : lanes_i[lane];
  end

  always_ff @(posedge clk_i) rst_q <= rst_i;
  ib_sync u_reset (.clk_i(tx_clk_i), .data_i(rst_q), .data_o(tx_rst));

  ib_async_fifo #(.WIDTH(LANES * SERDES_BITS), .DEPTH(DEPTH)) u_queue (
    .write_clk_i(clk_i), .write_rst_i(rst_i), .write_valid_i(valid_i),
    .write_ready_o(unused_ready), .write_data_i(ordered), .write_level_o(write_level),
    .read_clk_i(tx_clk_i), .read_rst_i(tx_rst), .read_valid_o(queued_valid),
    .read_ready_i(running_q), .read_data_o(queued), .read_level_o(read_level)
  );

  assign request_o = write_level <= LEVEL_BITS'(DEPTH - 4);

  always_ff @(posedge tx_clk_i) begin
    running_q <= !tx_rst && (running_q ? queued_valid : read_level >= LEVEL_BITS'(DEPTH / 2));
    words_q   <= {running_q, queued_valid} != 2'b11 ? '0 : queued;
  end

  if (PAM4) begin : g_pam4
    logic pam4_q, tx_pam4;
    always_ff @(posedge clk_i) pam4_q <= pam4_i && !rst_i;
    ib_sync u_enable (.clk_i(tx_clk_i), .data_i(pam4_q), .data_o(tx_pam4));

    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      ib_pam4_encoder #(.WIDTH(SERDES_BITS)) u_encoder (
        .clk_i(tx_clk_i), .enable_i(tx_pam4), .bits_i(words_q[lane]), .levels_o(tx_words_o[lane])
      );
    end
  end else begin : g_nrz
    logic unused_pam4;
    assign unused_pam4 = pam4_i;
    assign tx_words_o  = words_q;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (valid_i) every_word_finds_room: assert (unused_ready);
    end
  end
`endif
endmodule
