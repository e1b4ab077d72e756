// Turns the adapter's packets to itself back, and lets them take turns with those from the link.
// The merged stream cannot be stalled: room_i must fall two beats early.
module ib_loopback (
  input  logic         clk_i,
  input  logic         rst_i,

  input  logic         sent_tvalid_i,
  output logic         sent_tready_o,
  input  logic [511:0] sent_tdata_i,
  input  logic [63:0]  sent_tkeep_i,
  input  logic         sent_tlast_i,
  input  logic         to_self_i,

  output logic         tx_tvalid_o,    // with the other signals of the sent stream
  input  logic         tx_tready_i,

  input  logic         rx_tvalid_i,
  output logic         rx_tready_o,
  input  logic [511:0] rx_tdata_i,
  input  logic [63:0]  rx_tkeep_i,
  input  logic         rx_tlast_i,

  input  logic         room_i,
  output logic         tvalid_o,
  output logic [511:0] tdata_o,
  output logic [63:0]  tkeep_o,
  output logic         tlast_o,
  output logic         looped_o
);
  logic looping_q, open_q, loop_valid, offered, other_waits, takes, last;

  assign loop_valid = sent_tvalid_i && to_self_i;
  assign offered = looping_q ? loop_valid : rx_tvalid_i;
  assign other_waits = looping_q ? rx_tvalid_i : loop_valid;
  assign last = looping_q ? sent_tlast_i : rx_tlast_i;
  assign takes = offered && room_i;

  assign tx_tvalid_o = sent_tvalid_i && !to_self_i;
  assign sent_tready_o = to_self_i ? looping_q && room_i : tx_tready_i;
  assign rx_tready_o = !looping_q && room_i;

  always_ff @(posedge clk_i) begin
    tvalid_o <= takes;
    if (takes) begin
      open_q <= !last;
      tdata_o <= looping_q ? sent_tdata_i : rx_tdata_i;
      tkeep_o <= looping_q ? sent_tkeep_i : rx_tkeep_i;
      tlast_o <= last;
      looped_o <= looping_q;
    end
    if (other_waits && (offered ? takes && last : !open_q)) looping_q <= !looping_q;
    if (rst_i) {tvalid_o, open_q, looping_q} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (open_q) a_packet_keeps_its_turn: assert (looping_q == looped_o);
    end
  end
`endif
endmodule
