// The link layer's receive path: frame blocks in, and good packets out on one packed AXI4-Stream
// for each VL (index VLS is VL15). It takes any stream at full rate and counts every drop.
// A packet appears 5 cycles after the word that ends it, or after the next word if it ends in the
// last block. In Down the input is ignored and an open packet is dropped as broken; packets that
// were accepted earlier are still delivered.
module ib_link_rx
  import ib_port_state_pkg::*;
  import ib_rx_pkg::*;
#(
  parameter  int BYTES          = 64,
  parameter  int VLS            = 4,
  parameter  int MTU            = 4096,
  parameter  int WORDS          = default_words(BYTES),          // of each data VL's buffer
  parameter  int VL15_WORDS     = default_vl15_words(BYTES, MTU),
  parameter  int WATCHDOG_WORDS = 800_000 / BYTES,
  localparam int SLOTS          = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic [    2:0] state_i,
  input  logic [   15:0] lid_i,
  input  logic [    2:0] lmc_i,
  input  logic           any_dlid_i,
  input  logic [    2:0] mtu_i,          // 1 to 5 for 256 to 4096; anything else means MTU
  input  logic [VLS-1:0] operational_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][ 3:0] kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  output logic [VLS:0]                  tvalid_o,
  input  logic [VLS:0]                  tready_i,
  output logic [VLS:0][SLOTS-1:0][63:0] tdata_o,
  output logic [VLS:0][SLOTS-1:0][ 7:0] tkeep_o,
  output logic [VLS:0]                  tlast_o,

  output logic [VLS-1:0][11:0] fccl_o,
  output logic [VLS-1:0][11:0] limit_o,
  output logic                 peer_init_o,
  output logic                 peer_normal_o,
  output logic                 data_packet_o,
  output logic                 watchdog_o,

  output logic [VERDICTS-1:0][4:0] packets_o,
  output logic [        10:0]      words_o,
  output logic [         4:0]      multicast_o,
  output logic [         4:0]      bad_flow_o
);
  if (!(BYTES inside {8, 32, 64, 128})) begin : g_bad_bytes
    $error("ib_link_rx: BYTES must be 8, 32, 64 or 128");
  end
  if (VLS < 1 || VLS > 15) begin : g_bad_vls
    $error("ib_link_rx: VLS must be 1 to 15");
  end
  if (!(MTU inside {256, 512, 1024, 2048, 4096})) begin : g_bad_mtu
    $error("ib_link_rx: MTU must be 256, 512, 1024, 2048 or 4096");
  end
  if (WORDS < (MTU + 128) / 64 * words_per_block(BYTES)) begin : g_bad_words
    $error("ib_link_rx: WORDS is too few to give credit for a packet of the MTU");
  end

  typedef logic [SLOTS-1:0] slots_t;

  logic takes_data;
  logic [10:0] max_pkt_len;

  assign takes_data = state_i inside {PORT_ARMED, PORT_ACTIVE};
  assign max_pkt_len = mtu_i inside {[3'd1 : 3'($clog2(MTU) - 7)]} ? 11'd32 << mtu_i | 11'd31
                                                                   : 11'(MTU / 4 + 31);

  logic raw_valid;
  logic [SLOTS-1:0][63:0] raw_data;
  slots_t raw_keep, raw_first, raw_last, raw_six, raw_broken, raw_marked, raw_flow, raw_stray;

  ib_deframer #(.BYTES(BYTES)) u_deframer (
    .clk_i, .rst_i, .enable_i(state_i != PORT_DOWN),
    .valid_i, .kinds_i, .data_i,
    .valid_o(raw_valid), .data_o(raw_data),
    .keep_o(raw_keep), .first_o(raw_first), .last_o(raw_last), .six_o(raw_six),
    .broken_o(raw_broken), .marked_o(raw_marked), .flow_o(raw_flow), .stray_o(raw_stray)
  );

  logic [SLOTS-1:0][63:0] data;
  logic [SLOTS-1:0][3:0] vls, verdicts;
  logic [SLOTS-1:0][10:0] pkt_len;
  slots_t keep, last, six, flow, stray, bad, multicast;

  ib_rx_checks #(.BYTES(BYTES)) u_checks (
    .clk_i, .rst_i, .lid_i, .lmc_i, .any_dlid_i, .max_pkt_len_i(max_pkt_len),
    .open_vls_i({1'b1, takes_data ? 15'(operational_i) : 15'd0}),
    .valid_i(raw_valid), .data_i(raw_data),
    .keep_i(raw_keep), .first_i(raw_first), .last_i(raw_last), .six_i(raw_six),
    .broken_i(raw_broken), .marked_i(raw_marked), .flow_i(raw_flow), .stray_i(raw_stray),
    .data_o(data), .keep_o(keep), .last_o(last), .six_o(six), .flow_o(flow), .stray_o(stray),
    .vl_o(vls), .bad_o(bad), .verdict_o(verdicts), .pkt_len_o(pkt_len), .multicast_o(multicast)
  );

  slots_t [VLS:0] stored, overrun;
  logic [VLS-1:0][$clog2(WORDS):0] free_words;

  for (genvar i = 0; i <= VLS; i++) begin : g_vl
    localparam int DEPTH = i < VLS ? WORDS : VL15_WORDS;
    slots_t mine, out_keep, out_last, out_six;
    logic [$clog2(DEPTH):0] free;

    always_comb for (int s = 0; s < SLOTS; s++) mine[s] = vls[s] == (i < VLS ? 4'(i) : 4'd15);

    ib_vl_buffer #(.BYTES(BYTES), .WORDS(DEPTH)) u_buffer (
      .clk_i, .rst_i,
      .valid_i(1'b1), .data_i(data), .keep_i(keep & mine), .last_i(last), .six_i(six),
      .bad_i(bad), .stored_o(stored[i]), .overrun_o(overrun[i]), .free_o(free),
      .valid_o(tvalid_o[i]), .ready_i(tready_i[i]), .data_o(tdata_o[i]),
      .keep_o(out_keep), .last_o(out_last), .six_o(out_six)
    );

    assign tlast_o[i] = tvalid_o[i] && out_keep[SLOTS-1] == out_last[SLOTS-1];
    for (genvar s = 0; s < SLOTS; s++) begin : g_slot
      assign tkeep_o[i][s] = slot_tkeep(out_keep[s], out_last[s], out_six[s]);
    end

    if (i < VLS) begin : g_credited
      assign free_words[i] = free;
    end else begin : g_management
      logic unused;
      assign unused = ^free;
    end
  end

  // From here on everything is in step with the buffers' stored_o and overrun_o.
  logic [SLOTS-1:0][47:0] flow_packets;
  logic [SLOTS-1:0][31:0] flow_fields;
  slots_t good_flow, bad_flow, bad_q, stray_q, multicast_q, data_stored, data_overrun;
  logic [SLOTS-1:0][3:0] verdicts_q;
  logic [SLOTS-1:0][10:0] pkt_len_q;
  logic [VLS-1:0] heard;

  always_ff @(posedge clk_i) begin
    {bad_q, stray_q} <= rst_i ? '0 : {bad, stray};
    {verdicts_q, pkt_len_q, multicast_q} <= {verdicts, pkt_len, multicast};
  end

  always_comb begin
    {data_stored, data_overrun} = '0;
    for (int i = 0; i < VLS; i++) {data_stored, data_overrun} |= {stored[i], overrun[i]};
    for (int s = 0; s < SLOTS; s++) flow_packets[s] = data[s][47:0];
  end

  assign data_packet_o = |data_stored;

  ib_flow_check #(.BYTES(BYTES)) u_flow_check (
    .clk_i, .rst_i, .flow_i(flow), .packets_i(flow_packets),
    .good_o(good_flow), .bad_o(bad_flow), .fields_o(flow_fields)
  );

  ib_rx_flow #(.BYTES(BYTES), .VLS(VLS), .WORDS(WORDS)) u_flow (
    .clk_i, .rst_i, .state_i, .flow_i(good_flow), .fields_i(flow_fields),
    .stored_i(stored[VLS-1:0]), .pkt_len_i(pkt_len_q), .free_words_i(free_words),
    .fccl_o, .limit_o, .heard_o(heard), .peer_init_o, .peer_normal_o
  );

  ib_flow_watchdog #(.VLS(VLS), .PERIOD_WORDS(WATCHDOG_WORDS)) u_watchdog (
    .clk_i, .clear_i(rst_i || !takes_data), .word_i(valid_i), .operational_i, .heard_i(heard),
    .expired_o(watchdog_o)
  );

  ib_rx_events #(.BYTES(BYTES)) u_events (
    .clk_i, .rst_i, .accepted_i(data_stored | stored[VLS]), .overrun_i(data_overrun),
    .vl15_dropped_i(overrun[VLS]), .failed_i(bad_q), .verdicts_i(verdicts_q),
    .pkt_len_i(pkt_len_q),
    .multicast_i(multicast_q), .stray_i(stray_q), .bad_flow_i(bad_flow),
    .packets_o, .words_o, .multicast_o, .bad_flow_o
  );

`ifndef SYNTHESIS
  for (genvar i = 0; i <= VLS; i++) begin : g_rules
    ib_assert_slot_stream #(.BYTES(BYTES)) u_rules (
      .clk_i, .rst_i, .tvalid_i(tvalid_o[i]), .tready_i(tready_i[i]),
      .tdata_i(tdata_o[i]), .tkeep_i(tkeep_o[i]), .tlast_i(tlast_o[i])
    );
  end
`endif
endmodule
