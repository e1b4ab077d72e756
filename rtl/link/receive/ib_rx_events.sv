// Turns one word's verdicts into the counts that the port counters add up, in 1 cycle.
module ib_rx_events
  import ib_rx_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  // Each packet marks its last slot in one of these four.
  input  logic [SLOTS-1:0]       accepted_i,
  input  logic [SLOTS-1:0]       overrun_i,
  input  logic [SLOTS-1:0]       vl15_dropped_i,
  input  logic [SLOTS-1:0]       failed_i,
  input  logic [SLOTS-1:0][ 3:0] verdicts_i,  // why it failed
  input  logic [SLOTS-1:0][10:0] pkt_len_i,
  input  logic [SLOTS-1:0]       multicast_i,
  input  logic [SLOTS-1:0]       stray_i,     // frames with no start: delimiter errors too
  input  logic [SLOTS-1:0]       bad_flow_i,

  output logic [VERDICTS-1:0][4:0] packets_o,    // by verdict_e
  output logic [        10:0]      words_o,      // PktLen of the accepted packets
  output logic [         4:0]      multicast_o,  // among the accepted packets
  output logic [         4:0]      bad_flow_o
);
  always_ff @(posedge clk_i) begin
    {packets_o, words_o, multicast_o, bad_flow_o} <= '0;
    if (!rst_i) begin
      automatic logic [SLOTS-1:0] slots[VERDICTS];
      for (int v = 0; v < VERDICTS; v++) begin
        for (int s = 0; s < SLOTS; s++) slots[v][s] = failed_i[s] && verdicts_i[s] == 4'(v);
      end
      slots[RX_ACCEPTED] = accepted_i;
      slots[RX_OVERRUN] = overrun_i;
      slots[RX_VL15_DROPPED] = vl15_dropped_i;
      slots[RX_DELIMITER] |= stray_i;
      for (int v = 0; v < VERDICTS; v++) packets_o[v] <= 5'($countones(slots[v]));
      words_o <= sum_at(16'(accepted_i), 176'(pkt_len_i));
      multicast_o <= 5'($countones(accepted_i & multicast_i));
      bad_flow_o <= 5'($countones(bad_flow_i));
    end
  end

endmodule
