// Decides when flow-control packets go, and builds them. Time is counted in bytes of the line.
//   Refresh: every operational VL sends one each REFRESH_BYTES, and when the port state changes.
//   Update:  a VL whose FCCL has moved sends one, the VLs in turn. A busy line affords one each
//            UPDATE_BYTES on average, and an idle line one each IDLE_WORDS.
// The packet comes a cycle after send_i, with the counts of the cycle of send_i.
module ib_tx_flow
  import ib_headers_pkg::*;
  import ib_logic_pkg::*;
  import ib_port_state_pkg::*;
#(
  parameter int BYTES = 64,
  parameter int VLS   = 4
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic [2:0]           state_i,
  input  logic [VLS-1:0]       operational_i,
  input  logic [VLS-1:0][11:0] fccl_i,
  input  logic [VLS-1:0][11:0] fctbs_i,
  input  logic                 word_i,     // the line takes a word

  output logic                 overdue_o,  // a packet should go even before VL15
  output logic                 due_o,      // before data
  output logic                 spare_o,    // if nothing else goes
  input  logic                 send_i,

  output logic                 valid_o,
  output logic [47:0]          packet_o
);
  // The standard allows 65,536 symbol times between refreshes, which on one lane is as many bytes.
  // The rest of that time is for the packets that are under way when a refresh falls due.
  localparam int REFRESH_BYTES = 49152;
  localparam int OVERDUE_BYTES = 2048;
  localparam int UPDATE_BYTES = 6144;
  localparam int IDLE_WORDS = 16;
  localparam int REFRESH = REFRESH_BYTES / BYTES, UPDATE = UPDATE_BYTES / BYTES;

  typedef logic [VLS-1:0] vls_t;

  logic [2:0] state_q;
  logic [VLS-1:0][11:0] advertised_q;
  vls_t refresh_q, moved_q, later_q;  // later_q: the VLs after the one that sent last
  logic [$clog2(REFRESH)-1:0] age_q;
  logic [$clog2(2*UPDATE+1)-1:0] saved_q;
  logic [$clog2(IDLE_WORDS):0] quiet_q;
  flow_control_t fields_q;

  logic refreshing, affordable;
  vls_t wanting, choice;

  assign refreshing = |refresh_q;
  assign affordable = at_most(16'(UPDATE), 16'(saved_q));
  assign overdue_o  = refreshing && at_most(16'(OVERDUE_BYTES / BYTES), 16'(age_q));
  assign due_o      = refreshing || |moved_q && affordable;
  assign spare_o    = |moved_q && int'(quiet_q) == IDLE_WORDS;

  always_comb begin
    wanting = refreshing ? refresh_q : |(moved_q & later_q) ? moved_q & later_q : moved_q;
    for (int v = 0; v < VLS; v++) choice[v] = wanting[v] && (wanting & ~('1 << v)) == '0;
  end

  always_ff @(posedge clk_i) begin
    automatic logic pays = send_i && !refreshing && affordable;
    automatic vls_t sent = send_i ? choice : '0;

    for (int v = 0; v < VLS; v++) begin
      moved_q[v] <= operational_i[v] && !sent[v] && fccl_i[v] != advertised_q[v];
      if (sent[v]) advertised_q[v] <= fccl_i[v];
    end
    refresh_q <= refresh_q & ~sent & operational_i;
    if (pays) saved_q <= saved_q - $bits(saved_q)'(UPDATE) + $bits(saved_q)'(word_i);
    else if (word_i && int'(saved_q) != 2 * UPDATE) saved_q <= saved_q + 1'b1;
    if (word_i && int'(quiet_q) != IDLE_WORDS) quiet_q <= quiet_q + 1'b1;
    if (word_i) age_q <= age_q + 1'b1;

    state_q <= state_i;
    if (state_i != state_q || word_i && int'(age_q) == REFRESH - 1) begin
      refresh_q <= operational_i;
      age_q     <= '0;
    end

    valid_o <= send_i;
    if (send_i) begin
      automatic flow_control_t fields = '0;
      automatic vls_t later = '0;
      for (int v = 0; v < VLS; v++) begin
        if (choice[v]) begin
          fields |= flow_control_t'{op: '0, fctbs: fctbs_i[v], vl: 4'(v), fccl: fccl_i[v]};
          later |= '1 << v + 1;
        end
      end
      fields.op = 4'(state_q == PORT_INITIALIZE);
      fields_q <= fields;
      later_q  <= later;
      quiet_q  <= '0;
    end

    if (rst_i) begin
      state_q <= PORT_DOWN;
      {advertised_q, refresh_q, moved_q, later_q, age_q, saved_q, quiet_q, valid_o} <= '0;
    end
  end

  assign packet_o[31:0] = flow_control_to_wire(fields_q);

  ib_lpcrc u_lpcrc (.fields_i(packet_o[31:0]), .lpcrc_o(packet_o[47:32]));

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      sends_only_for_a_vl_that_wants_to: assert (!send_i || $countones(choice) == 1);
      saves_up_for_at_most_two_updates: assert (int'(saved_q) <= 2 * UPDATE);
    end
  end
`endif
endmodule
