// Checks the ICRC and VCRC of every packet in a slot stream. Two cycles after a valid word, the
// last slot of each packet that fails is marked. Raw packets have no ICRC to fail.
// Every first slot starts afresh, so nothing that came before it can harm a packet.
module ib_crc_check #(
  parameter  int BYTES     = 64,
  parameter  int ZERO_TAIL = 0,  // a promise: the bytes of a last slot after the VCRC are zero
  localparam int SLOTS     = BYTES / 8
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,
  input logic [SLOTS-1:0]       last_i,
  input logic [SLOTS-1:0]       six_i,

  output logic [SLOTS-1:0] icrc_bad_o,
  output logic [SLOTS-1:0] vcrc_bad_o
);
  // An ICRC lies just before each VCRC. A word's last four bytes are always tried as one, since the
  // next word may show that they were.
  logic [SLOTS-1:0][1:0] icrc_field, vcrc_field;
  always_comb begin
    for (int s = 0; s < SLOTS; s++) vcrc_field[s] = {last_i[s] && six_i[s], last_i[s] && !six_i[s]};
    icrc_field = (2 * SLOTS)'({1'b1, vcrc_field} >> 1);
  end

  logic [SLOTS-1:0] tried, icrc_wrong, ended, vcrc_wrong, raw;

  ib_icrc #(.BYTES(BYTES), .CHECK_ONLY(1)) u_icrc (
    .field_i(icrc_field), .valid_o(tried), .syndrome_o(icrc_wrong), .*
  );
  ib_vcrc #(.BYTES(BYTES), .CHECK_ONLY(1), .ZERO_TAIL(ZERO_TAIL)) u_vcrc (
    .field_i(vcrc_field), .valid_o(ended), .syndrome_o(vcrc_wrong), .*
  );
  ib_raw_slots #(.SLOTS(SLOTS)) u_raw (.raw_o(raw), .*);

  logic [SLOTS-1:0] was_raw, was_six;
  ib_delay #(.WIDTH(2 * SLOTS), .CYCLES(2)) u_marks (
    .clk_i, .rst_i(1'b0), .data_i({raw, six_i}), .data_o({was_raw, was_six})
  );

  logic earlier_wrong_q;
  logic [SLOTS-1:0] wrong_before;
  assign wrong_before = SLOTS'({icrc_wrong, earlier_wrong_q});

  always_ff @(posedge clk_i) begin
    if (rst_i) earlier_wrong_q <= 1'b1;
    else if (|tried) earlier_wrong_q <= icrc_wrong[SLOTS-1];
  end

  assign icrc_bad_o = ended & ~was_raw & (was_six & icrc_wrong | ~was_six & wrong_before);
  assign vcrc_bad_o = ended & vcrc_wrong;
endmodule
