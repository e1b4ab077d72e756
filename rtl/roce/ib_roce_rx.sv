// Takes every beat that a MAC gives. RoCEv2 frames that pass the checks leave as the transport's
// packets; other frames wait in a store of their own, so that neither kind holds up the other. A
// frame that finds no room at its first beat is dropped whole.
module ib_roce_rx
  import ib_ethernet_pkg::*;
  import ib_roce_pkg::*;
#(
  parameter int BEATS = 1024
) (
  input  logic                         clk_i,
  input  logic                         rst_i,

  /* verilator lint_off UNUSEDSIGNAL */  // those for sending
  input  settings_t                    settings_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  address_t [OWN_ADDRESSES-1:0] addresses_i,
  output ip_t                          source_o,
  input  logic [15:0]                  source_lid_i,  // three cycles later

  input  logic                         mac_tvalid_i,
  input  logic [511:0]                 mac_tdata_i,
  input  logic [63:0]                  mac_tkeep_i,
  input  logic                         mac_tlast_i,
  input  logic                         mac_tuser_i,

  output logic                         tvalid_o,
  input  logic                         tready_i,
  output logic [511:0]                 tdata_o,
  output logic [63:0]                  tkeep_o,
  output logic                         tlast_o,

  output logic                         user_tvalid_o,
  input  logic                         user_tready_i,
  output logic [511:0]                 user_tdata_o,
  output logic [63:0]                  user_tkeep_o,
  output logic                         user_tlast_o,

  output logic                         pause_valid_o,
  output pause_t                       pause_o,
  output logic [$clog2(BEATS):0]       level_o,
  output logic [COUNTERS-1:0]          counts_o       // one for each frame
);
  metered_t metered, beat;
  parsed_t parsed;

  ib_frame_meter u_meter (
    .clk_i, .rst_i, .valid_i(mac_tvalid_i), .data_i(mac_tdata_i), .keep_i(mac_tkeep_i),
    .last_i(mac_tlast_i), .bad_i(mac_tuser_i), .beat_o(metered)
  );

  ib_roce_parser u_parser (.clk_i, .rst_i, .beat_i(metered), .beat_o(beat), .parsed_o(parsed));

  assign pause_valid_o = beat.valid && beat.last && !beat.bad && parsed.is_pause;
  assign pause_o = pause_from_wire(parsed.network[0+:PAUSE_BYTES]);

  typedef struct packed {
    logic roce;
    logic user;
  } stores_t;

  stores_t room, into, into_q, stored;
  logic ended;

  assign into = !beat.first ? into_q : room & {parsed.is_roce, !parsed.is_roce && !parsed.is_pause};
  always_ff @(posedge clk_i) if (beat.valid) into_q <= into;

  typedef struct packed {
    logic        to_group;
    logic [15:0] slid;
    logic [10:0] pkt_len;
  } note_t;

  counter_e fate;
  note_t note, head;
  shape_t shape;
  length_t bytes;
  logic [2:0] sl;

  ib_roce_checks u_checks (
    .clk_i, .rst_i, .mac_i({settings_i.mac_high, settings_i.mac_low}),
    .vlan_id_i(settings_i.has_vlan ? settings_i.vlan_id : '0), .addresses_i,
    .beat_i(beat), .parsed_i(parsed), .source_o,
    .fate_o(fate), .to_group_o(note.to_group), .sl_o(sl), .pkt_len_o(note.pkt_len)
  );

  ib_delay #(.WIDTH(3), .CYCLES(ICRC_CYCLES)) u_ends (
    .clk_i, .rst_i, .data_i(beat.valid && beat.last ? {1'b1, into} : '0), .data_o({ended, stored})
  );

  ib_delay #(.WIDTH($bits({shape, bytes})), .CYCLES(ICRC_CYCLES)) u_sizes (
    .clk_i, .rst_i(1'b0), .data_i({parsed.shape, beat.bytes}), .data_o({shape, bytes})
  );

  ib_delay #(.WIDTH(16), .CYCLES(ICRC_CYCLES - 4)) u_slid (
    .clk_i, .rst_i(1'b0), .data_i(source_lid_i), .data_o(note.slid)
  );

  always_ff @(posedge clk_i) begin
    counts_o <= '0;
    counts_o[fate inside {RECEIVED, OTHER} && stored == '0 ? OVERFLOW : fate] <= ended && !rst_i;
  end

  bytes_t shifted, unwrapped;
  shape_t head_shape;
  logic [2:0] head_sl;
  logic first;

  /* verilator lint_off PINCONNECTEMPTY */  // only the sending side needs these
  ib_frame_store #(.BEATS(BEATS), .DIRECTION(-1), .TRAILER(6), .NOTE_BITS($bits(note))) u_packets (
    .clk_i, .rst_i,
    .write_i(beat.valid && into.roce), .data_i(beat.data), .last_i(beat.last),
    .room_o(room.roce), .level_o,
    .order_i(stored.roce), .bytes_i(fate == RECEIVED ? {note.pkt_len, 2'd2} : '0),
    .shape_i(shape), .priority_i(sl), .note_i(note),
    .tvalid_o, .tready_i, .tdata_o(shifted), .tkeep_o, .tlast_o, .first_o(first), .trailer_o(),
    .shape_o(head_shape), .priority_o(head_sl), .note_o(head), .paused_i('0), .paused_o()
  );

  ib_frame_store u_others (
    .clk_i, .rst_i,
    .write_i(beat.valid && into.user), .data_i(beat.data), .last_i(beat.last),
    .room_o(room.user), .level_o(),
    .order_i(stored.user), .bytes_i(fate == OTHER ? bytes : '0),
    .shape_i('0), .priority_i('0), .note_i('0),
    .tvalid_o(user_tvalid_o), .tready_i(user_tready_i), .tdata_o(user_tdata_o),
    .tkeep_o(user_tkeep_o), .tlast_o(user_tlast_o), .first_o(), .trailer_o(),
    .shape_o(), .priority_o(), .note_o(), .paused_i('0), .paused_o()
  );
  /* verilator lint_on PINCONNECTEMPTY */

  logic unused_vlan;
  assign unused_vlan = head_shape.has_vlan;

  ib_roce_unwrap u_unwrap (
    .is_ipv6_i(head_shape.is_ipv6), .sl_i(head_sl),
    .dlid_i(head.to_group ? GROUP_LID : settings_i.lid), .slid_i(head.slid),
    .pkt_len_i(head.pkt_len), .data_i(shifted), .data_o(unwrapped)
  );

  assign tdata_o = first ? unwrapped : shifted;

`ifndef SYNTHESIS
  ib_assert_axi_stream u_rules (
    .clk_i, .rst_i, .tvalid_i(tvalid_o), .tready_i(tready_i),
    .tdata_i(tdata_o), .tkeep_i(tkeep_o), .tlast_i(tlast_o), .tuser_i(1'b0)
  );
  ib_assert_axi_stream u_user_rules (
    .clk_i, .rst_i, .tvalid_i(user_tvalid_o), .tready_i(user_tready_i),
    .tdata_i(user_tdata_o), .tkeep_i(user_tkeep_o), .tlast_i(user_tlast_o), .tuser_i(1'b0)
  );
`endif
endmodule
