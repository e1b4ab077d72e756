// Any reflected CRC of up to 32 bits that starts from ones, is inverted at the end, and lies on a
// four-byte boundary of its packet. It gives the syndrome: the right CRC XOR what the field holds.
// That is zero for a good packet, and the CRC itself for a field left zero.
//
// By default packets start at slot 0 only, and there is one result, 2 + log2(BYTES / 4) cycles on.
// ANY_SLOT: packets start on any slot; one result for every three slots, 2 cycles on.
// CHECK_ONLY: likewise, but one bit for every slot, set if the syndrome is not zero.
// ZERO_TAIL: with either, a promise that zeros follow a field in its slot. It saves their masks.
// Of several fields that share a result, the first has it. Gaps in valid_i may come anywhere.
module ib_crc_engine #(
  parameter int BYTES = 64,
  parameter int WIDTH = 32,
  parameter int POLYNOMIAL = 32'hedb88320,  // reflected, without its leading term
  parameter int ANY_SLOT = 0,
  parameter int CHECK_ONLY = 0,
  parameter int ZERO_TAIL = 0,
  localparam int SLOTS = BYTES / 8,
  localparam int RESULTS = ib_crc_pkg::results(SLOTS, ANY_SLOT, CHECK_ONLY),
  localparam int RESULT_BITS = CHECK_ONLY != 0 ? 1 : WIDTH
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,  // a packet starts in this slot
  input logic [SLOTS-1:0][ 1:0] field_i,  // its CRC field starts at byte 0, or 4, of this slot

  output logic [RESULTS-1:0]                  valid_o,
  output logic [RESULTS-1:0][RESULT_BITS-1:0] syndrome_o
);
  if (BYTES < 8 || BYTES > 128 || (BYTES & (BYTES - 1)) != 0) begin : g_bad_bytes
    $error("ib_crc_engine: BYTES must be a power of two from 8 to 128");
  end
  if (WIDTH < 1 || WIDTH > 32 || 32'(POLYNOMIAL) >> (WIDTH - 1) != 1) begin : g_bad_polynomial
    $error("ib_crc_engine: WIDTH must be 1 to 32, and the top bit of POLYNOMIAL bit WIDTH - 1");
  end

  if (ANY_SLOT == 0 && CHECK_ONLY == 0) begin : g_aligned
    logic unused_first;
    assign unused_first = |first_i;

    ib_crc_aligned #(.BYTES(BYTES), .WIDTH(WIDTH), .POLYNOMIAL(POLYNOMIAL)) u_aligned (
      .first_i(first_i[0]), .*
    );
  end else begin : g_any_slot
    logic [SLOTS-1:0][WIDTH-1:0] remainders;
    logic [SLOTS-1:0][1:0] field_q;

    always_ff @(posedge clk_i) field_q <= rst_i || !valid_i ? '0 : field_i;

    ib_crc_remainders #(
      .SLOTS(SLOTS), .WIDTH(WIDTH), .POLYNOMIAL(POLYNOMIAL), .ZERO_TAIL(ZERO_TAIL)
    ) u_remainders (
      .remainders_o(remainders), .*
    );

    if (CHECK_ONLY != 0) begin : g_check
      ib_crc_verdicts #(.SLOTS(SLOTS), .WIDTH(WIDTH), .POLYNOMIAL(POLYNOMIAL)) u_verdicts (
        .remainders_i(remainders), .field_i(field_q), .wrong_o(syndrome_o), .*
      );
    end else begin : g_generate
      ib_crc_syndromes #(.SLOTS(SLOTS), .WIDTH(WIDTH), .POLYNOMIAL(POLYNOMIAL)) u_syndromes (
        .remainders_i(remainders), .field_i(field_q), .*
      );
    end
  end
endmodule
