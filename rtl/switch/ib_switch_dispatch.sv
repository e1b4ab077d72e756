// Holds a few words of each VL while they are routed, and moves whole packets on to their outputs'
// queues. A packet goes when all its queues have room for a largest one, so it never stops half
// way, and one that waits holds up no other VL. One with no target drains into nothing.
// A packet that is longer than the MTU allows is cut short, so that no queue can overflow.
module ib_switch_dispatch
  import ib_switch_pkg::*;
#(
  parameter  int PORTS  = 4,
  parameter  int BYTES  = 64,
  parameter  int VLS    = 4,
  parameter  int MTU    = 4096,
  localparam int PLACES = BYTES / 4
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic [VLS:0]          valid_i,    // the stream that this word is of
  input  logic [8*BYTES-1:0]    data_i,
  input  logic [PLACES-1:0]     places_i,
  input  logic                  last_i,
  output logic [VLS:0]          room_o,     // for a header

  input  logic [VLS:0]          routed_i,   // the stream whose next packet has these targets
  input  logic [PORTS:0][VLS:0] targets_i,
  input  label_t                label_i,

  input  logic [PORTS:0][VLS:0] room_i,
  output logic [PORTS:0][VLS:0] push_o,     // a cycle after room_i allowed it
  output logic [8*BYTES-1:0]    data_o,
  output logic [PLACES-1:0]     places_o,
  output logic                  last_o,
  output label_t                label_o
);
  localparam int HEADER_WORDS = p_key_offset(1) / BYTES + 1;
  // A header being routed, one being gathered, and the cycles in which room_o catches up.
  localparam int WORDS = 2 ** $clog2(2 * HEADER_WORDS + 6);
  localparam int MOST_WORDS = packet_words(BYTES, MTU);

  typedef logic [PORTS:0][VLS:0] targets_t;
  typedef struct packed {
    targets_t targets;
    label_t   label;
  } route_t;

  logic [VLS:0] waiting, ending, start, grant, grant_q;
  route_t routes_q[VLS+1];
  logic ended;

  /* verilator lint_off PINCONNECTEMPTY */
  ib_queues #(
    .WIDTH(8 * BYTES + PLACES + 1), .QUEUES(VLS + 1), .WORDS(WORDS), .ROOM(HEADER_WORDS + 1)
  ) u_words (
    .clk_i, .rst_i,
    .push_i(valid_i), .data_i({last_i, places_i, data_i}), .last_i, .room_o, .long_o(),
    .valid_o(waiting), .last_o(ending), .advance_i(1'b1), .select_i(grant), .take_i(grant),
    .data_o({ended, places_o, data_o})
  );

  for (genvar v = 0; v <= VLS; v++) begin : g_stream
    // Management packets stay on VL15, and no others get there.
    localparam targets_t REACHABLE = {(PORTS + 1) {v == VLS, {VLS{v != VLS}}}};
    route_t route;
    logic routed;

    // Each route belongs to a word in u_words, so this cannot overflow.
    ib_fifo #(.WIDTH($bits(route_t)), .DEPTH(WORDS)) u_routes (
      .clk_i, .rst_i,
      .valid_i(routed_i[v]), .ready_o(), .data_i({targets_i, label_i}),
      .valid_o(routed), .ready_i(grant[v] && ending[v]), .data_o(route), .level_o()
    );

    assign start[v] = routed && (route.targets & REACHABLE & ~room_i) == '0;
    always_ff @(posedge clk_i) routes_q[v] <= {route.targets & REACHABLE, route.label};
  end

  ib_packet_arbiter #(.QUEUES(VLS + 1)) u_arbiter (
    .clk_i, .rst_i,
    .start_i(start), .valid_i(waiting), .last_i(ending),
    .grant_o(grant), .first_o(), .advance_i(1'b1)
  );
  /* verilator lint_on PINCONNECTEMPTY */

  route_t route;
  logic [$clog2(MOST_WORDS)-1:0] words_q;
  logic at_limit_q, cut_q;

  always_comb begin
    route = '0;
    for (int v = 0; v <= VLS; v++) route |= grant_q[v] ? routes_q[v] : '0;
  end

  assign push_o  = cut_q ? '0 : route.targets;
  assign label_o = route.label;
  assign last_o  = ended || at_limit_q;

  always_ff @(posedge clk_i) begin
    grant_q <= grant;
    if (grant_q != '0) begin
      words_q    <= words_q + 1'b1;
      at_limit_q <= words_q == $bits(words_q)'(MOST_WORDS - 2);
      cut_q      <= cut_q || at_limit_q;
      if (ended) {words_q, at_limit_q, cut_q} <= '0;
    end
    if (rst_i) {grant_q, words_q, at_limit_q, cut_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      one_packet_is_routed_at_a_time: assert ($onehot0(routed_i));
    end
  end

  for (genvar v = 0; v <= VLS; v++) begin : g_rules
    always_ff @(posedge clk_i) begin
      if (checking && routed_i[v]) a_route_finds_room: assert (g_stream[v].u_routes.ready_o);
      if (checking && grant[v]) a_word_leaves_only_with_a_route: assert (g_stream[v].routed);
    end
  end
`endif
endmodule
