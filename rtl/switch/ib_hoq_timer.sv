// The head-of-queue lifetime of one VL of an output. A packet that has had no room for four ticks,
// which is three quarters to all of its lifetime, is dropped. After stall_count_i such drops in a
// row the VL is stalled, and drops every packet at once for eight lifetimes.
module ib_hoq_timer (
  input  logic       clk_i,
  input  logic       rst_i,          // also held while the lifetime has no limit
  input  logic       tick_i,
  input  logic [2:0] stall_count_i,  // 0 never stalls

  input  logic       blocked_i,      // a packet waits for room
  input  logic       start_i,        // one leaves the queue,
  output logic       expired_o       // and is to be dropped
);
  logic [4:0] ticks_q;
  logic [2:0] dropped_q, dropped;
  logic stalled_q, stalls;

  assign expired_o = stalled_q || ticks_q[2];
  assign dropped   = dropped_q + 1'b1;
  assign stalls    = stall_count_i != '0 && dropped >= stall_count_i;

  always_ff @(posedge clk_i) begin
    if (stalled_q) begin
      if (tick_i) {stalled_q, ticks_q} <= {stalled_q, ticks_q} + 1'b1;
    end else if (start_i) begin
      ticks_q   <= '0;
      dropped_q <= expired_o && !stalls ? dropped : '0;
      stalled_q <= expired_o && stalls;
    end else if (!expired_o) begin
      ticks_q <= blocked_i ? ticks_q + 5'(tick_i) : '0;
    end
    if (rst_i) {ticks_q, dropped_q, stalled_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      a_packet_expires_at_the_fourth_tick: assert (stalled_q || ticks_q <= 5'd4);
      a_stall_starts_the_count_again: assert (!stalled_q || dropped_q == '0);
    end
  end
`endif
endmodule
