// Sorts checked beats into a buffer for each VL, and drops the packets of other ports.
module ib_opa_receiver
  import ib_opa_pkg::*;
#(
  parameter int VLS   = 4,
  parameter int BEATS = 512
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic [   23:0]        lid_i,

  input  logic                  valid_i,
  input  beat_t                 beat_i,

  output logic [VLS-1:0]        valid_o,
  input  logic [VLS-1:0]        ready_i,
  output logic [VLS-1:0][255:0] data_o,
  output logic [VLS-1:0]        last_o,
  output logic [VLS-1:0][  1:0] tail_o,

  output logic [VLS-1:0]        dropped_o  // a beat
);
  typedef struct packed {
    logic             last;
    logic [1:0]       tail;
    logic [3:0][63:0] data;
  } entry_t;

  entry_t entry, entry_q;
  logic [23:0] dlid;
  vl_t vl, vl_q;
  logic head, stray, carries_q;

  assign head  = valid_i && is_head(beat_i[0]);
  assign dlid  = dlid_of(beat_i);
  assign stray = lid_i != 0 && dlid != lid_i && dlid[23:20] != '1;

  always_comb begin
    vl = vl_q;
    if (head) vl = beat_i[0].data[SC_AT+:3];
    if (valid_i && is_control(beat_i[0], MARKER)) vl = beat_i[0].data[2:0];
  end

  always_comb begin
    {entry.last, entry.tail} = {1'b0, 2'd3};
    for (int f = 0; f < 4; f++) begin
      entry.data[f] = beat_i[f].data;
      if (is_tail(beat_i[f])) {entry.last, entry.tail} = {1'b1, 2'(f)};
    end
  end

  always_ff @(posedge clk_i) begin
    entry_q   <= entry;
    vl_q      <= vl;
    carries_q <= head || valid_i && (beat_i[0].body || is_tail(beat_i[0]));
    if (rst_i) {vl_q, carries_q} <= '0;
  end

  for (genvar v = 0; v < VLS; v++) begin : g_vl
    logic [$clog2(BEATS):0] unused_level;
    logic arrives, dropping_q, unused_room;  // credits keep the room

    assign arrives      = carries_q && vl_q == v;
    assign dropped_o[v] = arrives && dropping_q;

    always_ff @(posedge clk_i) begin
      if (head && vl == v) dropping_q <= stray;
      if (rst_i) dropping_q <= 1'b0;
    end

    ib_block_fifo #(.WIDTH($bits(entry_t)), .DEPTH(BEATS)) u_buffer (
      .clk_i, .rst_i, .valid_i(arrives && !dropping_q), .ready_o(unused_room), .data_i(entry_q),
      .valid_o(valid_o[v]), .ready_i(ready_i[v]), .data_o({last_o[v], tail_o[v], data_o[v]}),
      .level_o(unused_level)
    );
  end

`ifndef SYNTHESIS
  for (genvar v = 0; v < VLS; v++) begin : g_rules
    ib_assert_handshake #(.WIDTH($bits(entry_t))) u_rules (
      .clk_i, .rst_i, .valid_i(valid_o[v]), .ready_i(ready_i[v]),
      .data_i({last_o[v], tail_o[v], data_o[v]})
    );
  end
`endif
endmodule
