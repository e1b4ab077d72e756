// A packed AXI4-Stream, as a port's receive side gives it, to a plain one: each packet is a frame
// of its own from byte 0, full beats but for the last. It gives up to one beat a cycle, so short
// packets leave more slowly than they can arrive. packed_tready_o depends on tready_i.
module ib_unpack #(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic                   packed_tvalid_i,
  output logic                   packed_tready_o,
  input  logic [SLOTS-1:0][63:0] packed_tdata_i,
  input  logic [SLOTS-1:0][ 7:0] packed_tkeep_i,

  output logic                   tvalid_o,
  input  logic                   tready_i,
  output logic [SLOTS-1:0][63:0] tdata_o,
  output logic [SLOTS-1:0][ 7:0] tkeep_o,
  output logic                   tlast_o
);
  localparam int INDEX_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1;

  typedef logic [SLOTS-1:0] slots_t;

  logic [SLOTS-1:0][63:0] held_q;
  slots_t pending_q, last_q, six_q;  // pending: the held slots that have not left yet

  slots_t keep, last, six;
  logic unused_tkeep;

  assign unused_tkeep = ^packed_tkeep_i;

  always_comb begin
    for (int s = 0; s < SLOTS; s++) begin
      keep[s] = packed_tkeep_i[s][0];
      last[s] = keep[s] && !packed_tkeep_i[s][7];
      six[s]  = packed_tkeep_i[s][2];
    end
  end

  // The slots up to and including the lowest mark, or all if there is none.
  function automatic slots_t through(slots_t marks);
    return ~(slots_t'(ib_logic_pkg::flag_after(16'(marks), '1, 1'b0)) << 1);
  endfunction

  // A beat is the held slots of the oldest packet and, below them, what it borrows from the input.
  slots_t own, borrowed, ending, pending_d;
  logic borrows, has_room, emits;
  logic [INDEX_BITS-1:0] start_q;
  slots_t below_q;

  assign own = pending_q & through(pending_q & last_q);
  assign borrows = |pending_q && !pending_q[0] && (pending_q & last_q) == '0;
  assign borrowed = borrows ? below_q & through(last) : '0;
  assign ending = own & last_q | borrowed & last;
  assign has_room = tready_i || !tvalid_o;
  assign emits = has_room && |pending_q && (packed_tvalid_i || !borrows);
  assign packed_tready_o = pending_q == '0 || has_room && own == pending_q;
  assign pending_d = packed_tvalid_i && packed_tready_o ? keep & ~borrowed
                   : emits ? pending_q & ~own : pending_q;

  typedef struct packed {
    logic        keep, last, six;
    logic [63:0] data;
  } slot_t;

  slot_t [SLOTS-1:0] window, turned;
  slots_t keep_q, ends_q, ends_six_q;

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    assign window[s] = '{
      keep: own[s] || borrowed[s], last: ending[s], six: below_q[s] ? six[s] : six_q[s],
      data: below_q[s] ? packed_tdata_i[s] : held_q[s]
    };
    assign tkeep_o[s] = ib_rx_pkg::slot_tkeep(keep_q[s], ends_q[s], ends_six_q[s]);
  end

  ib_shifter #(.WIDTH($bits(window)), .STEP($bits(slot_t)), .POSITIONS(SLOTS), .ROTATE(1'b1)) u_rotate (
    .index_i(start_q), .data_i(window), .data_o(turned)
  );

  always_ff @(posedge clk_i) begin
    if (has_room) tvalid_o <= emits;
    if (emits) begin
      for (int s = 0; s < SLOTS; s++) {keep_q[s], ends_q[s], ends_six_q[s], tdata_o[s]} <= turned[s];
      tlast_o   <= |ending;
    end
    if (packed_tvalid_i && packed_tready_o) begin
      held_q <= packed_tdata_i;
      last_q <= last;
      six_q <= six;
    end
    pending_q <= pending_d;
    below_q   <= through(pending_d) >> 1;
    start_q   <= '0;
    for (int s = SLOTS - 1; s >= 0; s--) if (pending_d[s]) start_q <= INDEX_BITS'(s);
    if (rst_i) {tvalid_o, pending_q} <= '0;
  end

`ifndef SYNTHESIS
  ib_assert_slot_stream #(.BYTES(BYTES)) u_packed_rules (
    .clk_i, .rst_i, .tvalid_i(packed_tvalid_i), .tready_i(packed_tready_o),
    .tdata_i(packed_tdata_i), .tkeep_i(packed_tkeep_i), .tlast_i(!packed_tkeep_i[SLOTS-1][7])
  );
  ib_assert_axi_stream #(.BYTES(BYTES)) u_rules (
    .clk_i, .rst_i, .tvalid_i(tvalid_o), .tready_i(tready_i),
    .tdata_i(tdata_o), .tkeep_i(tkeep_o), .tlast_i(tlast_o), .tuser_i(1'b0)
  );
`endif
endmodule
