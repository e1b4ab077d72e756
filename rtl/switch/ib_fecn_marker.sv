// Chooses the packets that leave one output with FECN set, and holds the registers of that. It sees
// each word a cycle before the egress sends it, so marking adds no latency.
module ib_fecn_marker
  import ib_logic_pkg::at_most, ib_headers_pkg::*, ib_switch_registers_pkg::*, ib_switch_pkg::*;
#(
  parameter  int SOURCES = 4,
  parameter  int BYTES   = 64,
  parameter  int VLS     = 4,
  parameter  int WORDS   = 256,  // of each queue
  localparam int PLACES  = BYTES / 4
) (
  input  logic                      clk_i,
  input  logic                      rst_i,
  input  logic [7:0]                port_i,

  /* verilator lint_off UNUSEDSIGNAL */  // narrow registers, no VL15, and only the LRH and the FECN
  input  access_t                   access_i,
  input  logic [SOURCES-1:0][VLS:0] push_i,
  input  logic [PLACES-1:0][31:0]   data_i,
  /* verilator lint_on UNUSEDSIGNAL */
  output logic [15:0]               read_data_o,  // in the next cycle; 0 for other registers

  input  logic [VLS-1:0]            starved_i,
  input  logic                      advance_i,
  input  logic [VLS:0]              lane_i,       // the word's VL, if there is a word
  input  logic                      first_i,

  // Of the word that last advanced.
  output mark_t                     mark_o
);
  localparam int STEP_BITS = $clog2(8192 / BYTES);
  localparam int COUNT_BITS = STEP_BITS + 4 + $clog2(SOURCES * WORDS / (16 << STEP_BITS) + 2);
  localparam logic [15:0] DITHER_TAPS = 'hb400;

  logic [3:0] threshold_q, steps_q, sl_q;
  logic [7:0] least_blocks_q;
  logic [15:0] rate_q, marks_q, slid_q, dlid_q, dither_q;
  logic [16:0] to_pass_q;
  logic marks_victims_q, counts_q;
  logic [VLS-1:0] congested_q;

  for (genvar v = 0; v < VLS; v++) begin : g_lane
    logic [$clog2(SOURCES+1)-1:0] pushed, pushed_q;
    logic [COUNT_BITS-1:0] words_q;

    always_comb begin
      pushed = '0;
      for (int s = 0; s < SOURCES; s++) pushed += $bits(pushed)'(push_i[s][v]);
    end

    always_ff @(posedge clk_i) begin
      pushed_q <= pushed;
      words_q <= words_q + COUNT_BITS'(pushed_q) - COUNT_BITS'(advance_i && lane_i[v]);
      congested_q[v] <= threshold_q != '0 && (marks_victims_q || !starved_i[v]) &&
          (words_q[COUNT_BITS-1:STEP_BITS+4] != '0 || words_q[STEP_BITS+:4] >= steps_q);
      if (rst_i) {pushed_q, words_q} <= '0;
    end
  end

  /* verilator lint_off UNUSEDSIGNAL */
  lrh_t lrh;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [7:0] least_whole_q;  // whole blocks before the VCRC, of the shortest packet to mark
  logic is_global, eligible, picks;

  assign lrh = lrh_from_wire(data_i[1:0]);
  assign is_global = has_grh(lrh.lnh);
  assign eligible = first_i && (congested_q & lane_i[VLS-1:0]) != '0 && !is_raw(lrh.lnh) &&
      (lrh.pkt_len[10:4] != '0 ||
       !is_global && at_most(16'(fecn_place(0) + 3), 16'(lrh.pkt_len[3:0]))) &&
      at_most(16'(least_whole_q), 16'(lrh.pkt_len[10:4]));
  assign picks = eligible && to_pass_q == '0;

  // What the FECN adds to a VCRC in each place of the FECN's own word, before it or after.
  typedef logic [1:0][PLACES-1:0][15:0] effects_t;

  function automatic effects_t effects();
    effects_t result = '0;
    for (int routed = 0; routed < 2; routed++) begin
      logic [15:0] state = 16'h80;
      for (int step = 0; step < 32 * (fecn_place(1'(routed)) % PLACES); step++) begin
        state = state[15] ? (state ^ 16'(VCRC_POLYNOMIAL)) << 1 | 16'd1 : state << 1;
      end
      for (int place = 0; place < PLACES; place++) begin
        result[routed][place] = state;
        for (int step = 0; step < 32; step++) begin
          state = state[0] ? state >> 1 ^ 16'(VCRC_POLYNOMIAL) : state >> 1;
        end
      end
    end
    return result;
  endfunction
  localparam effects_t EFFECTS = effects();

  // On a narrow datapath the FECN comes some words after the LRH.
  localparam int LOCAL_WORD = fecn_place(0) / PLACES, GLOBAL_WORD = fecn_place(1) / PLACES;
  logic [2:0] word, word_q;
  logic picked_q, routed, is_here, was_set;

  assign word = first_i ? '0 : word_q;
  assign routed = first_i ? is_global : mark_o.routed;
  assign is_here = (GLOBAL_WORD == 0 ? first_i : word == 3'(routed ? GLOBAL_WORD : LOCAL_WORD));
  assign was_set = routed ? data_i[fecn_place(1)%PLACES][7] : data_i[fecn_place(0)%PLACES][7];

  register_e which;
  logic mine;

  assign which = access_i.place.which;
  assign mine = access_i.place.first[7:0] == port_i;

  always_ff @(posedge clk_i) begin
    if (advance_i && lane_i != '0) begin
      word_q <= word + 3'(word != '1);
      mark_o.flips <= is_here && !was_set && (first_i ? picks : picked_q);
      if (first_i) begin
        {picked_q, mark_o.routed} <= {picks, is_global};
        mark_o.vcrc_change <= EFFECTS[is_global][$clog2(PLACES)'(lrh.pkt_len)];
      end
    end
    // A fixed gap could fall in step with the inputs' turns, and mark one of them only.
    if (advance_i && eligible) begin
      to_pass_q <= to_pass_q == '0 ? {dither_q & rate_q, 1'b0} : to_pass_q - 1'b1;
    end
    if (advance_i && picks) begin
      dither_q <= dither_q >> 1 ^ (dither_q[0] ? DITHER_TAPS : '0);
      {slid_q, dlid_q, sl_q} <= {lrh.slid, lrh.dlid, lrh.sl};
    end
    counts_q <= advance_i && picks && !rst_i;
    if (counts_q && marks_q != '1) marks_q <= marks_q + 1'b1;

    if (access_i.write && mine) begin
      case (which)
        MARKING_THRESHOLD: {threshold_q, steps_q} <= {access_i.data[3:0], -access_i.data[3:0]};
        MARKING_BLOCKS: begin
          least_blocks_q <= access_i.data[7:0];
          least_whole_q <= access_i.data[7:0] - 8'(access_i.data[7:0] != '0);
        end
        MARKING_RATE:      {rate_q, to_pass_q} <= {access_i.data[15:0], 17'd0};
        MARKS_VICTIMS:     marks_victims_q <= access_i.data[0];
        FECN_MARKS:        marks_q <= '0;
        default:           ;
      endcase
    end
    case (which)
      MARKING_THRESHOLD: read_data_o <= 16'(threshold_q);
      MARKING_BLOCKS:    read_data_o <= 16'(least_blocks_q);
      MARKING_RATE:      read_data_o <= rate_q;
      MARKS_VICTIMS:     read_data_o <= 16'(marks_victims_q);
      FECN_MARKS:        read_data_o <= marks_q;
      MARKED_SLID:       read_data_o <= slid_q;
      MARKED_DLID:       read_data_o <= dlid_q;
      MARKED_SL:         read_data_o <= 16'(sl_q);
      default:           read_data_o <= '0;
    endcase
    if (!mine) read_data_o <= '0;
    if (rst_i) begin
      {threshold_q, least_blocks_q, least_whole_q, rate_q, marks_victims_q} <= '0;
      {marks_q, slid_q, dlid_q, sl_q, to_pass_q} <= '0;
      dither_q <= 16'd1;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  for (genvar v = 0; v < VLS; v++) begin : g_rules
    always_ff @(posedge clk_i) begin
      if (checking && advance_i && lane_i[v]) begin
        a_word_that_leaves_was_counted: assert (g_lane[v].words_q != '0);
      end
    end
  end
`endif
endmodule
