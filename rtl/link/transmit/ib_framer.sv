// Turns a slot stream into frame blocks in the same cycle. The start delimiter takes byte 0, so
// every packet byte moves up one place and the last slot's bytes still fit its block.
// The bytes after a packet's end must be zero.
module ib_framer
  import ib_frame_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                   clk_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][63:0] data_i,
  input  logic [SLOTS-1:0]       first_i,
  input  logic [SLOTS-1:0]       last_i,
  input  logic [SLOTS-1:0]       six_i,

  output logic [SLOTS-1:0][3:0]  kinds_o,  // both mean something only in the slots of packets
  output logic [SLOTS-1:0][63:0] data_o
);
  logic [7:0] carried_q;

  always_ff @(posedge clk_i) if (valid_i) carried_q <= data_i[SLOTS-1][63:56];

  always_comb begin
    data_o = (SLOTS * 64)'({data_i, carried_q});
    for (int s = 0; s < SLOTS; s++) begin
      kinds_o[s] = first_i[s] ? START : !last_i[s] ? DATA : six_i[s] ? END8 : END4;
      if (first_i[s]) data_o[s][7:0] = '0;
    end
  end
endmodule
