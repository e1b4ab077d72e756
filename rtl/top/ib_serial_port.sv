// A 1x SDR port that a terminal drives: its registers from address 0, and packets through a window
// at 0x1000. It needs a 20-bit SerDes, and a core clock of 65 MHz or more. See
// docs/reference/boards.md.
module ib_serial_port #(
  parameter int CYCLES_PER_MS  = 75000,
  parameter int CYCLES_PER_BIT = 651
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        uart_i,
  output logic        uart_o,
  output logic [2:0]  state_o,

  input  logic        tx_clk_i,
  output logic [19:0] tx_word_o,
  output logic        tx_enable_o,  // from clk_i
  input  logic        rx_clk_i,
  input  logic [19:0] rx_word_i
);
  localparam logic [3:0] PORT = 0, WINDOW = 1;

  logic [15:0] address;
  logic [31:0] write_data, port_data, window_data, read_data_q;
  logic [1:0] bresp, rresp;
  logic request, write, begun_q, done_q, error_q, window_error, rst_q;
  logic awvalid_q, wvalid_q, arvalid_q, awready, wready, arready, bvalid, rvalid;

  ib_uart_console #(.CYCLES_PER_BIT(CYCLES_PER_BIT)) u_console (
    .clk_i, .rst_i, .line_i(uart_i), .line_o(uart_o),
    .request_o(request), .write_o(write), .address_o(address), .data_o(write_data),
    .done_i(done_q), .error_i(error_q), .data_i(read_data_q)
  );

  logic begin_access, to_port, to_window;
  assign begin_access = request && !begun_q;
  assign to_port = address[15:12] == PORT;
  assign to_window = address[15:12] == WINDOW;

  always_ff @(posedge clk_i) begin
    rst_q       <= rst_i;
    begun_q     <= request;
    awvalid_q   <= begin_access ? to_port && write : awvalid_q && !awready;
    wvalid_q    <= begin_access ? to_port && write : wvalid_q && !wready;
    arvalid_q   <= begin_access ? to_port && !write : arvalid_q && !arready;
    done_q      <= to_port ? bvalid || rvalid : begin_access;
    error_q     <= to_port ? (write ? bresp : rresp) != 0 : !to_window || window_error;
    read_data_q <= to_port ? port_data : window_data;
    if (rst_i) {awvalid_q, wvalid_q, arvalid_q} <= '0;
  end

  logic tx_tvalid, tx_tready, tx_tlast;
  logic [63:0] tx_tdata;
  logic [7:0] tx_tkeep;
  logic [1:0] rx_tvalid, rx_tready, unused_tlast, unused_room;
  logic [1:0][63:0] rx_tdata;
  logic [1:0][7:0] rx_tkeep;

  ib_packet_window #(.STREAMS(2)) u_window (
    .clk_i, .rst_i,
    .access_i(begin_access && to_window), .write_i(write), .address_i(address[11:0]),
    .data_i(write_data), .error_o(window_error), .data_o(window_data),
    .tx_tvalid_o(tx_tvalid), .tx_tready_i(tx_tready), .tx_tdata_o(tx_tdata),
    .tx_tkeep_o(tx_tkeep), .tx_tlast_o(tx_tlast),
    .rx_tvalid_i(rx_tvalid), .rx_tready_o(rx_tready), .rx_tdata_i(rx_tdata), .rx_tkeep_i(rx_tkeep)
  );

  logic [39:0] tx_pair, rx_pair;
  logic [3:0] unused_speed;
  logic tx_half_clk, rx_half_clk;

  ib_port #(
    .BYTES(8), .VLS(1), .LANES(1), .SERDES_BITS(40), .SPEEDS(1 << ib_mode_pkg::SDR), .WIDTHS(1),
    .FECS(1), .CYCLES_PER_MS(CYCLES_PER_MS)
  ) u_port (
    .clk_i, .rst_i,
    .tx_tvalid_i(tx_tvalid), .tx_tready_o(tx_tready), .tx_tdata_i(tx_tdata),
    .tx_tkeep_i(tx_tkeep), .tx_tlast_i(tx_tlast), .tx_room_o(unused_room),
    .rx_tvalid_o(rx_tvalid), .rx_tready_i(rx_tready), .rx_tdata_o(rx_tdata),
    .rx_tkeep_o(rx_tkeep), .rx_tlast_o(unused_tlast),
    .reg_awvalid_i(awvalid_q), .reg_awready_o(awready), .reg_awaddr_i(address[11:0]),
    .reg_wvalid_i(wvalid_q), .reg_wready_o(wready), .reg_wdata_i(write_data), .reg_wstrb_i(4'hf),
    .reg_bvalid_o(bvalid), .reg_bready_i(1'b1), .reg_bresp_o(bresp),
    .reg_arvalid_i(arvalid_q), .reg_arready_o(arready), .reg_araddr_i(address[11:0]),
    .reg_rvalid_o(rvalid), .reg_rready_i(1'b1), .reg_rdata_o(port_data), .reg_rresp_o(rresp),
    .state_o, .speed_o(unused_speed),
    .tx_clk_i(tx_half_clk), .tx_words_o(tx_pair), .tx_enable_o,
    .rx_clk_i(rx_half_clk), .rx_words_i(rx_pair)
  );

  ib_half_rate #(.WIDTH(20)) u_half_rate (
    .rst_i(rst_q),
    .tx_clk_i, .tx_word_o, .tx_half_clk_o(tx_half_clk), .tx_pair_i(tx_pair),
    .rx_clk_i, .rx_word_i, .rx_half_clk_o(rx_half_clk), .rx_pair_o(rx_pair)
  );
endmodule
