// Merges the streams of a port's VLs, and finds each packet's key on the way. VLs take turns by
// packets, but one that stops after its header gives way. tready_o depends on tvalid_i.
module ib_switch_intake
  import ib_switch_pkg::*;
#(
  parameter  int BYTES  = 64,
  parameter  int VLS    = 4,
  localparam int PLACES = BYTES / 4
) (
  input  logic                          clk_i,
  input  logic                          rst_i,

  input  logic [VLS:0]                  tvalid_i,
  output logic [VLS:0]                  tready_o,  // high only for the word that is taken
  input  logic [VLS:0][8*BYTES-1:0]     tdata_i,
  /* verilator lint_off UNUSEDSIGNAL */            // the first byte of a place stands for it
  input  logic [VLS:0][PLACES-1:0][3:0] tkeep_i,
  /* verilator lint_on UNUSEDSIGNAL */
  input  logic [VLS:0]                  tlast_i,
  input  logic [VLS:0][7:0]             tdest_i,

  input  logic [VLS:0]                  room_i,    // for a header
  output logic [8*BYTES-1:0]            data_o,
  output logic [PLACES-1:0]             places_o,  // the four-byte places in use
  output logic                          last_o,

  output logic [15:0]                   dlid_o,    // a cycle before key_o
  output logic [VLS:0]                  keyed_o,   // the stream that key_o is of, if any
  output key_t                          key_o
);
  logic [VLS:0] latest_q;  // the stream of the latest word
  logic [VLS:0] in_body_q;
  logic [7:0] direct;
  logic gathering, done;

  ib_round_robin #(.REQUESTS(VLS + 1)) u_turns (
    .clk_i, .rst_i,
    .request_i(tvalid_i & (gathering ? latest_q : room_i)), .grant_o(tready_o),
    .take_i(1'b1), .stay_i(~tlast_i)
  );

  always_comb begin
    {data_o, places_o, last_o, direct} = '0;
    for (int v = 0; v <= VLS; v++) begin
      if (tready_o[v]) begin
        data_o |= tdata_i[v];
        last_o |= tlast_i[v];
        direct |= tdest_i[v];
        for (int p = 0; p < PLACES; p++) places_o[p] |= tkeep_i[v][p][0];
      end
    end
  end

  ib_switch_header #(.BYTES(BYTES)) u_header (
    .clk_i, .rst_i,
    .valid_i((tready_o & ~in_body_q) != '0), .data_i(data_o), .places_i(places_o), .last_i(last_o),
    .direct_i(direct), .gathering_o(gathering), .done_o(done), .dlid_o, .key_o
  );

  logic [VLS:0] keyed;
  assign keyed = done ? tready_o : '0;

  always_ff @(posedge clk_i) begin
    if (tready_o != '0) latest_q <= tready_o;
    keyed_o   <= keyed;
    in_body_q <= (in_body_q | keyed) & ~(tready_o & tlast_i);
    if (rst_i) {keyed_o, in_body_q} <= '0;
  end

`ifndef SYNTHESIS
  // An offer may be withdrawn, so only the beats that are taken count.
  for (genvar v = 0; v <= VLS; v++) begin : g_rules
    ib_assert_axi_stream #(.BYTES(BYTES)) u_rules (
      .clk_i, .rst_i, .tvalid_i(tvalid_i[v] && tready_o[v]), .tready_i(1'b1),
      .tdata_i('0), .tkeep_i(tkeep_i[v]), .tlast_i(tlast_i[v]), .tuser_i(1'b0)
    );
  end
`endif
endmodule
