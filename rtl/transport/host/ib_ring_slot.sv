// Where the next entry of a ring in host memory goes. Combinational.
module ib_ring_slot #(
  parameter int LOG_BYTES = 5  // of an entry
) (
  input  logic [47:LOG_BYTES] ring_i,
  input  logic [3:0]          log_entries_i,
  input  logic [15:0]         produced_i,

  output logic [47:0]         address_o,
  output logic                phase_o
);
  logic [15:0] laps;

  assign laps = '1 << log_entries_i;
  assign address_o = {ring_i | (48 - LOG_BYTES)'(16'(produced_i & ~laps)), LOG_BYTES'(0)};
  assign phase_o = !produced_i[log_entries_i];
endmodule
