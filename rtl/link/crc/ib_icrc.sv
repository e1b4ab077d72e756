// The invariant CRC of each packet, XOR what its ICRC field holds: zero for a good packet, and the
// ICRC itself for a field left zero. The header bits that may change on the way count as ones.
// ib_crc_engine explains the parameters and the timing.
module ib_icrc #(
  parameter int BYTES = 64,
  parameter int ANY_SLOT = 0,
  parameter int CHECK_ONLY = 0,
  localparam int SLOTS = BYTES / 8,
  localparam int RESULTS = ib_crc_pkg::results(SLOTS, ANY_SLOT, CHECK_ONLY),
  localparam int RESULT_BITS = CHECK_ONLY != 0 ? 1 : 32
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,  // a packet starts in this slot
  input logic [SLOTS-1:0][ 1:0] field_i,  // its ICRC field starts at byte 0, or 4, of this slot

  output logic [RESULTS-1:0]                  valid_o,
  output logic [RESULTS-1:0][RESULT_BITS-1:0] syndrome_o
);
  import ib_headers_pkg::*;

  // A slot's mask depends on the starts in this many slots before it.
  localparam int PAST = ICRC_MASK_SLOTS - 1;
  localparam logic [SLOTS-1:0] MAY_START = ANY_SLOT == 0 && CHECK_ONLY == 0 ? SLOTS'(1) : '1;

  logic [PAST-1:0] past_starts_q, past_grh_q;
  logic [PAST+SLOTS-1:0] starts, grh;
  logic [SLOTS-1:0][63:0] masked;

  always_comb begin
    starts = {first_i & MAY_START, past_starts_q};
    grh = {SLOTS'(0), past_grh_q};
    for (int s = 0; s < SLOTS; s++) grh[PAST+s] = has_grh(lnh_of(data_i[s]));

    for (int s = 0; s < SLOTS; s++) begin
      automatic logic [63:0] mask = '0;
      for (int age = PAST; age >= 0; age--) begin
        if (starts[PAST+s-age]) begin
          mask = grh[PAST+s-age] ? ICRC_MASK_GLOBAL[age] : ICRC_MASK_LOCAL[age];
        end
      end
      masked[s] = data_i[s] | mask;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) past_starts_q <= '0;
    else if (valid_i) past_starts_q <= starts[SLOTS+:PAST];
    if (valid_i) past_grh_q <= grh[SLOTS+:PAST];
  end

  ib_crc_engine #(
    .BYTES(BYTES), .WIDTH(32), .POLYNOMIAL(ICRC_POLYNOMIAL),
    .ANY_SLOT(ANY_SLOT), .CHECK_ONLY(CHECK_ONLY)
  ) u_engine (
    .data_i(masked), .*
  );
endmodule
