// Passes the packets of one plain stream on to other subnets, by the first route that matches
// their DGID: switching::route_packet is the rule. Such a packet gets a new LRH, HopLmt and VCRC,
// and the route's port on tx_tdest_o. One for the router itself passes unchanged, with port 0.
// It cuts through in 5 + log2(BYTES / 4) cycles. Change routes_i only while no packet is inside.
module ib_router
  import ib_headers_pkg::*;
  import ib_router_pkg::*;
#(
  parameter  int BYTES  = 64,
  parameter  int ROUTES = 8,
  localparam int PLACES = BYTES / 4
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  route_t [ROUTES-1:0]    routes_i,

  input  logic                   rx_tvalid_i,
  output logic                   rx_tready_o,
  input  logic [8*BYTES-1:0]     rx_tdata_i,
  input  logic [PLACES-1:0][3:0] rx_tkeep_i,
  input  logic                   rx_tlast_i,

  output logic                   tx_tvalid_o,
  input  logic                   tx_tready_i,
  output logic [8*BYTES-1:0]     tx_tdata_o,
  output logic [PLACES-1:0][3:0] tx_tkeep_o,
  output logic                   tx_tlast_o,
  output logic [7:0]             tx_tdest_o,

  output logic                   no_route_o,  // each is high for a cycle when it drops a packet
  output logic                   hop_limit_o
);
  if (BYTES != 64 && BYTES != 128 || ROUTES < 1) begin : g_bad_parameters
    $error("ib_router: BYTES must be 64 or 128, so that a word holds a GRH, and ROUTES at least 1");
  end

  localparam int HEADER_BITS = 8 * (LRH_BYTES + GRH_BYTES);
  localparam int CRC_CYCLES = 2 + $clog2(PLACES);
  localparam int DEPTH = 32;

  typedef struct packed {
    logic [7:0]              port;
    logic                    last;
    logic [PLACES-1:0][3:0]  keep;
    logic [PLACES-1:0][31:0] data;
  } word_t;

  /* verilator lint_off UNUSEDSIGNAL */  // most fields only pass through
  lrh_t arriving_lrh;
  grh_t arriving_grh;
  /* verilator lint_on UNUSEDSIGNAL */
  logic taken, open_q, valid_q, first_q, local_q, link_local;
  logic [ROUTES-1:0] matches_q;
  logic [8*BYTES-1:0] data_q;
  logic [PLACES-1:0][3:0] keep_q;
  logic last_q;

  assign taken        = rx_tvalid_i && rx_tready_o;
  assign arriving_lrh = lrh_from_wire(rx_tdata_i[0+:8*LRH_BYTES]);
  assign arriving_grh = grh_from_wire(rx_tdata_i[8*LRH_BYTES+:8*GRH_BYTES]);
  assign link_local = arriving_grh.dgid[127-:10] == 10'b1111111010 ||
      arriving_grh.dgid[127-:8] == 8'hff && arriving_grh.dgid[112+:4] <= 4'd2;

  always_ff @(posedge clk_i) begin
    {valid_q, first_q} <= {taken, !open_q};
    {data_q, keep_q, last_q} <= {rx_tdata_i, rx_tkeep_i, rx_tlast_i};
    local_q <= arriving_lrh.vl == 4'd15 || !has_grh(arriving_lrh.lnh) || link_local ||
        !rx_tkeep_i[HEADER_BITS/32][0];
    for (int r = 0; r < ROUTES; r++) begin
      matches_q[r] <= routes_i[r].port != '0 &&
          ((arriving_grh.dgid ^ routes_i[r].prefix) & routes_i[r].mask) == '0;
    end
    if (taken) open_q <= !rx_tlast_i;
    if (rst_i) {open_q, valid_q} <= '0;
  end

  lrh_t lrh;
  grh_t grh;
  word_t routed_q;
  logic [7:0] port;
  logic [15:0] dlid;
  logic no_route, hop_limit, dropping_q, routed_valid_q, routed_first_q;

  always_comb begin
    lrh = lrh_from_wire(data_q[0+:8*LRH_BYTES]);
    grh = grh_from_wire(data_q[8*LRH_BYTES+:8*GRH_BYTES]);
    no_route = !local_q && matches_q == '0;
    hop_limit = !local_q && matches_q != '0 && grh.hop_lmt[7:1] == '0;
    {port, dlid} = '0;
    for (int r = ROUTES - 1; r >= 0; r--) begin
      if (matches_q[r]) begin
        {port, lrh.slid, lrh.sl} = {routes_i[r].port, routes_i[r].slid, routes_i[r].sl};
        dlid = routes_i[r].dlid != '0 ? routes_i[r].dlid : grh.dgid[15:0];
      end
    end
    lrh.dlid = dlid;
    grh.hop_lmt -= 1'b1;
  end

  always_ff @(posedge clk_i) begin
    routed_q       <= '{routed_q.port, last_q, keep_q, data_q};
    routed_first_q <= first_q;
    routed_valid_q <= valid_q && !(first_q ? no_route || hop_limit : dropping_q);
    no_route_o     <= valid_q && first_q && no_route;
    hop_limit_o    <= valid_q && first_q && hop_limit;
    if (valid_q && first_q) begin
      dropping_q    <= no_route || hop_limit;
      routed_q.port <= local_q ? '0 : port;
      if (!local_q) routed_q.data[HEADER_BITS/32-1:0] <= {grh_to_wire(grh), lrh_to_wire(lrh)};
    end
    if (rst_i) {routed_valid_q, no_route_o, hop_limit_o} <= '0;
  end

  function automatic logic [PLACES-1:0] vcrc_place(logic [PLACES-1:0][3:0] keep);
    logic [PLACES-1:0] place;
    for (int p = 0; p < PLACES; p++) place[p] = keep[p] == 4'b0011;
    return place;
  endfunction

  word_t delayed, sealed;
  logic [15:0] vcrc_change;
  logic [PLACES-1:0] vcrc_at;
  logic [$clog2(DEPTH):0] level;
  logic delayed_valid;

  /* verilator lint_off PINCONNECTEMPTY */  // rx_tready_o keeps the queue from filling
  ib_vcrc #(.BYTES(BYTES)) u_vcrc (
    .clk_i, .rst_i,
    .valid_i(routed_valid_q), .data_i(routed_q.data), .first_i((BYTES / 8)'(routed_first_q)),
    .field_i(vcrc_place(routed_q.keep)), .valid_o(), .syndrome_o(vcrc_change)
  );

  ib_delay #(.WIDTH(1), .CYCLES(CRC_CYCLES)) u_valid (
    .clk_i, .rst_i, .data_i(routed_valid_q), .data_o(delayed_valid)
  );
  ib_delay #(.WIDTH($bits(word_t)), .CYCLES(CRC_CYCLES)) u_word (
    .clk_i, .rst_i(1'b0), .data_i(routed_q), .data_o(delayed)
  );

  always_comb begin
    sealed  = delayed;
    vcrc_at = delayed.port != '0 ? vcrc_place(delayed.keep) : '0;
    for (int p = 0; p < PLACES; p++) if (vcrc_at[p]) sealed.data[p][15:0] ^= vcrc_change;
  end

  ib_fifo #(.WIDTH($bits(word_t)), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i, .valid_i(delayed_valid), .ready_o(), .data_i(sealed),
    .valid_o(tx_tvalid_o), .ready_i(tx_tready_i),
    .data_o({tx_tdest_o, tx_tlast_o, tx_tkeep_o, tx_tdata_o}), .level_o(level)
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_ff @(posedge clk_i) rx_tready_o <= rst_i || int'(level) < DEPTH / 2;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (delayed_valid) a_word_finds_room: assert (u_queue.ready_o);
    end
  end

  // An offer may be withdrawn, so only the beats that are taken count.
  ib_assert_axi_stream #(.BYTES(BYTES)) u_rx_rules (
    .clk_i, .rst_i, .tvalid_i(rx_tvalid_i && rx_tready_o), .tready_i(1'b1),
    .tdata_i('0), .tkeep_i(rx_tkeep_i), .tlast_i(rx_tlast_i), .tuser_i(1'b0)
  );

  ib_assert_axi_stream #(.BYTES(BYTES), .USER_BITS(8)) u_tx_rules (
    .clk_i, .rst_i, .tvalid_i(tx_tvalid_o), .tready_i(tx_tready_i),
    .tdata_i(tx_tdata_o), .tkeep_i(tx_tkeep_o), .tlast_i(tx_tlast_o), .tuser_i(tx_tdest_o)
  );
`endif
endmodule
