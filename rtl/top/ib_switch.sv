// An InfiniBand switch without its ports' links: a buffered crossbar that cuts through in 8 cycles.
// Every stream is plain AXI4-Stream with whole packets, LRH to VCRC. Index 0 is the management
// port, and index VLS of a port's VLs is VL15. docs/reference/switch.md says how it joins ib_port.
module ib_switch #(
  parameter int PORTS         = 4,    // without port 0
  parameter int BYTES         = 64,
  parameter int VLS           = 4,
  parameter int MTU           = 4096,
  parameter int QUEUE_WORDS   = 256,  // for each input, output and VL
  parameter int LIDS          = 4096,
  parameter int MLIDS         = 512,
  parameter int GROUPS        = 32,
  parameter int P_KEYS        = 32,
  parameter int CYCLES_PER_MS = 220000,
  parameter bit CONGESTION    = 0     // 1 builds FECN marking
) (
  input  logic                               clk_i,
  input  logic                               rst_i,

  input  logic [PORTS:0][VLS:0]              rx_tvalid_i,
  output logic [PORTS:0][VLS:0]              rx_tready_o,
  input  logic [PORTS:0][VLS:0][8*BYTES-1:0] rx_tdata_i,
  input  logic [PORTS:0][VLS:0][BYTES-1:0]   rx_tkeep_i,
  input  logic [PORTS:0][VLS:0]              rx_tlast_i,
  input  logic [PORTS:0][VLS:0][7:0]         rx_tdest_i,  // a port that overrides the tables, or 0

  output logic [PORTS:0]                     tx_tvalid_o,
  input  logic [PORTS:0]                     tx_tready_i,
  output logic [PORTS:0][8*BYTES-1:0]        tx_tdata_o,
  output logic [PORTS:0][BYTES-1:0]          tx_tkeep_o,
  output logic [PORTS:0]                     tx_tlast_o,
  output logic [PORTS:0][7:0]                tx_tid_o,    // the port where the packet came in
  input  logic [PORTS:0][VLS:0]              tx_room_i,   // for a packet that starts 3 cycles on
  input  logic [PORTS:0][VLS:0]              tx_starved_i = '0,  // no credit for a largest packet
  input  logic [PORTS:0]                     active_i,    // adaptive routing may choose the port

  input  logic                               reg_awvalid_i,
  output logic                               reg_awready_o,
  input  logic [22:0]                        reg_awaddr_i,
  input  logic                               reg_wvalid_i,
  output logic                               reg_wready_o,
  input  logic [31:0]                        reg_wdata_i,
  input  logic [3:0]                         reg_wstrb_i,
  output logic                               reg_bvalid_o,
  input  logic                               reg_bready_i,
  output logic [1:0]                         reg_bresp_o,
  input  logic                               reg_arvalid_i,
  output logic                               reg_arready_o,
  input  logic [22:0]                        reg_araddr_i,
  output logic                               reg_rvalid_o,
  input  logic                               reg_rready_i,
  output logic [31:0]                        reg_rdata_o,
  output logic [1:0]                         reg_rresp_o
);
  import ib_switch_registers_pkg::address_t;
  import ib_switch_pkg::*;

  if (PORTS < 2 || PORTS > 63 || VLS < 1 || VLS > 15) begin : g_bad_ports
    $error("ib_switch: PORTS must be 2 to 63, and VLS 1 to 15");
  end
  if (BYTES != 8 && BYTES != 32 && BYTES != 64 && BYTES != 128) begin : g_bad_bytes
    $error("ib_switch: BYTES must be 8, 32, 64 or 128");
  end
  if (MTU < 256 || MTU > 4096 || MTU != 2 ** $clog2(MTU)) begin : g_bad_mtu
    $error("ib_switch: MTU must be 256, 512, 1024, 2048 or 4096");
  end
  if (QUEUE_WORDS != 2 ** $clog2(QUEUE_WORDS) || QUEUE_WORDS < packet_words(BYTES, MTU) + 4)
  begin : g_bad_queue_words
    $error("ib_switch: QUEUE_WORDS must be a power of two that holds a largest packet and 4 words");
  end
  if (LIDS < 8 || LIDS > 'hc000 || LIDS % 4 != 0 || MLIDS < 2 || MLIDS > 'h4000) begin : g_bad_lids
    $error("ib_switch: LIDS must be a multiple of 4 from 8 to 49152, and MLIDS 2 to 16384");
  end
  if (GROUPS < 2 || GROUPS > 256 || P_KEYS < 2 || P_KEYS > 512) begin : g_bad_tables
    $error("ib_switch: GROUPS must be 2 to 256, and P_KEYS 2 to 512");
  end

  logic request, write, done, error;
  address_t address;
  logic [31:0] write_data, read_data;
  logic [PORTS:0][15:0] port_data;
  settings_t settings;
  access_t access;

  ib_axi_lite_slave #(.ADDRESS_BITS($bits(address_t))) u_bus (
    .clk_i, .rst_i,
    .awvalid_i(reg_awvalid_i), .awready_o(reg_awready_o), .awaddr_i(reg_awaddr_i),
    .wvalid_i(reg_wvalid_i), .wready_o(reg_wready_o), .wdata_i(reg_wdata_i), .wstrb_i(reg_wstrb_i),
    .bvalid_o(reg_bvalid_o), .bready_i(reg_bready_i), .bresp_o(reg_bresp_o),
    .arvalid_i(reg_arvalid_i), .arready_o(reg_arready_o), .araddr_i(reg_araddr_i),
    .rvalid_o(reg_rvalid_o), .rready_i(reg_rready_i), .rdata_o(reg_rdata_o), .rresp_o(reg_rresp_o),
    .request_o(request), .write_o(write), .address_o(address), .data_o(write_data),
    .done_i(done), .error_i(error), .data_i(read_data)
  );

  ib_switch_registers #(
    .PORTS(PORTS), .VLS(VLS), .LIDS(LIDS), .MLIDS(MLIDS), .GROUPS(GROUPS), .P_KEYS(P_KEYS),
    .MARKS(CONGESTION)
  ) u_registers (
    .clk_i, .rst_i,
    .request_i(request), .write_i(write), .address_i(address), .data_i(write_data),
    .done_o(done), .error_o(error), .data_o(read_data),
    .settings_o(settings), .access_o(access), .port_data_i(port_data)
  );

  // A tick is 1.024 microseconds: a quarter of the shortest head-of-queue lifetime.
  localparam int TICK_CYCLES = CYCLES_PER_MS < 1000 ? 1 : CYCLES_PER_MS * 16 / 15625;

  logic [$clog2(TICK_CYCLES+1)-1:0] cycles_q;
  logic [18:0] ticks_q;
  logic tick;

  assign tick = cycles_q == $bits(cycles_q)'(TICK_CYCLES - 1);

  always_ff @(posedge clk_i) begin
    cycles_q <= tick ? '0 : cycles_q + 1'b1;
    if (tick) ticks_q <= ticks_q + 1'b1;
    if (rst_i) {cycles_q, ticks_q} <= '0;
  end

  typedef logic [word_bits(BYTES)-1:0] word_t;

  word_t words[PORTS+1];
  logic [PORTS:0][VLS:0] pushes[PORTS+1];
  logic [PORTS-1:0][VLS:0] rooms[PORTS+1];
  logic [PORTS:0] busy, congested;

  for (genvar p = 0; p <= PORTS; p++) begin : g_port
    word_t column_words[PORTS];
    logic [PORTS-1:0][VLS:0] column_push;
    logic [PORTS:0][VLS:0] row_room;

    assign row_room[p] = '1;
    for (genvar s = 0; s < PORTS; s++) begin : g_other
      localparam int OTHER = s < p ? s : s + 1;
      assign column_words[s] = words[OTHER];
      assign column_push[s]  = pushes[OTHER][p];
      assign row_room[OTHER] = rooms[OTHER][p<OTHER?p : p-1];
    end

    ib_switch_port #(
      .PORTS(PORTS), .BYTES(BYTES), .VLS(VLS), .MTU(MTU), .QUEUE_WORDS(QUEUE_WORDS),
      .LIDS(LIDS), .MLIDS(MLIDS), .GROUPS(GROUPS), .P_KEYS(P_KEYS), .CONGESTION(CONGESTION)
    ) u_port (
      .clk_i, .rst_i, .port_i(8'(p)),
      .rx_tvalid_i(rx_tvalid_i[p]), .rx_tready_o(rx_tready_o[p]), .rx_tdata_i(rx_tdata_i[p]),
      .rx_tkeep_i(rx_tkeep_i[p]), .rx_tlast_i(rx_tlast_i[p]), .rx_tdest_i(rx_tdest_i[p]),
      .tx_tvalid_o(tx_tvalid_o[p]), .tx_tready_i(tx_tready_i[p]), .tx_tdata_o(tx_tdata_o[p]),
      .tx_tkeep_o(tx_tkeep_o[p]), .tx_tlast_o(tx_tlast_o[p]), .tx_tid_o(tx_tid_o[p]),
      .tx_room_i(tx_room_i[p]), .tx_starved_i(tx_starved_i[p]),
      .row_push_o(pushes[p]), .row_word_o(words[p]), .row_room_i(row_room),
      .column_push_i(column_push), .column_words_i(column_words), .column_room_o(rooms[p]),
      .busy_o(busy[p]), .congested_o(congested[p]),
      .active_i, .busy_i(busy), .congested_i(congested),
      .settings_i(settings), .access_i(access), .read_data_o(port_data[p]),
      .tick_i(tick), .ticks_i(ticks_q)
    );
  end

`ifndef SYNTHESIS
  ib_assert_axi_lite #(.ADDRESS_BITS($bits(reg_awaddr_i))) u_register_rules (
    .clk_i, .rst_i,
    .awvalid_i(reg_awvalid_i), .awready_i(reg_awready_o), .awaddr_i(reg_awaddr_i),
    .wvalid_i(reg_wvalid_i), .wready_i(reg_wready_o), .wdata_i(reg_wdata_i), .wstrb_i(reg_wstrb_i),
    .bvalid_i(reg_bvalid_o), .bready_i(reg_bready_i), .bresp_i(reg_bresp_o),
    .arvalid_i(reg_arvalid_i), .arready_i(reg_arready_o), .araddr_i(reg_araddr_i),
    .rvalid_i(reg_rvalid_o), .rready_i(reg_rready_i), .rdata_i(reg_rdata_o), .rresp_i(reg_rresp_o)
  );
`endif
endmodule
