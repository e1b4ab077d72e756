// The variant CRC of each packet, XOR what its VCRC field holds: zero for a good packet, and the
// VCRC itself for a field left zero. ib_crc_engine explains the parameters and the timing.
module ib_vcrc #(
  parameter int BYTES = 64,
  parameter int ANY_SLOT = 0,
  parameter int CHECK_ONLY = 0,
  parameter int ZERO_TAIL = 0,
  localparam int SLOTS = BYTES / 8,
  localparam int RESULTS = ib_crc_pkg::results(SLOTS, ANY_SLOT, CHECK_ONLY),
  localparam int RESULT_BITS = CHECK_ONLY != 0 ? 1 : 16
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,  // a packet starts in this slot
  input logic [SLOTS-1:0][ 1:0] field_i,  // its VCRC field starts at byte 0, or 4, of this slot

  output logic [RESULTS-1:0]                  valid_o,
  output logic [RESULTS-1:0][RESULT_BITS-1:0] syndrome_o
);
  ib_crc_engine #(
    .BYTES(BYTES), .WIDTH(16), .POLYNOMIAL(ib_headers_pkg::VCRC_POLYNOMIAL),
    .ANY_SLOT(ANY_SLOT), .CHECK_ONLY(CHECK_ONLY), .ZERO_TAIL(ZERO_TAIL)
  ) u_engine (
    .data_i(data_i), .*  // unlike the ICRC, with nothing masked
  );
endmodule
