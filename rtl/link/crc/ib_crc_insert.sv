// Fills in the ICRC and VCRC of every packet in a slot stream, three cycles after each word.
// What the CRC bytes held does not matter. Raw packets get only a VCRC.
// An ICRC in a word's last four bytes cannot wait for the next word to show that the packet ends,
// so it is found by LRH.PktLen. A packet with a wrong PktLen, or a runt, may leave with wrong CRCs.
module ib_crc_insert #(
  parameter  int BYTES     = 64,
  parameter  int RELAY     = 0,  // 1: the CRCs stay as they came, and only the delay is built
  parameter  int ZERO_TAIL = 0,  // a promise: the bytes of a last slot after the VCRC are zero
  localparam int SLOTS     = BYTES / 8
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       keep_i,
  input logic [SLOTS-1:0]       first_i,
  input logic [SLOTS-1:0]       last_i,
  input logic [SLOTS-1:0]       six_i,

  output logic                   valid_o,
  output logic [SLOTS-1:0][63:0] data_o,
  output logic [SLOTS-1:0]       keep_o,
  output logic [SLOTS-1:0]       first_o,
  output logic [SLOTS-1:0]       last_o,
  output logic [SLOTS-1:0]       six_o
);
  import ib_headers_pkg::*;
  import ib_crc_pkg::*;

  localparam int GROUPS = groups(SLOTS);

  // Of the newest packet: its four-byte words from before this word up to the VCRC, and in it.
  logic [10:0] owed, owed_q, spent;
  always_comb begin
    owed  = owed_q;
    spent = 11'(2 * SLOTS);
    for (int s = 0; s < SLOTS; s++) begin
      if (first_i[s]) begin
        owed  = pkt_len_of(data_i[s]);
        spent = 11'(2 * (SLOTS - s));
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) owed_q <= '0;
    else if (valid_i) owed_q <= owed - spent;
  end

  logic [SLOTS:0] vcrc_opens_slot;
  logic [SLOTS-1:0][1:0] icrc_field, vcrc_field;
  always_comb begin
    vcrc_opens_slot = {owed == spent, last_i & ~six_i & ~first_i};
    for (int s = 0; s < SLOTS; s++) begin
      icrc_field[s] = {vcrc_opens_slot[s+1] && keep_i[s] && !last_i[s], last_i[s] && six_i[s]};
      vcrc_field[s] = !last_i[s] ? 2'b00 : six_i[s] ? 2'b10 : 2'b01;
    end
  end

  logic [SLOTS-1:0] raw;
  logic [GROUPS-1:0] unused_icrc_valid, unused_vcrc_valid;
  logic [GROUPS-1:0][31:0] icrc_change;
  logic [GROUPS-1:0][15:0] vcrc_change, knock_on;

  ib_icrc #(.BYTES(BYTES), .ANY_SLOT(1)) u_icrc (
    .field_i(icrc_field), .valid_o(unused_icrc_valid), .syndrome_o(icrc_change), .*
  );
  ib_vcrc #(.BYTES(BYTES), .ANY_SLOT(1), .ZERO_TAIL(ZERO_TAIL)) u_vcrc (
    .field_i(vcrc_field), .valid_o(unused_vcrc_valid), .syndrome_o(vcrc_change), .*
  );
  ib_raw_slots #(.SLOTS(SLOTS)) u_raw (.raw_o(raw), .*);

  // The VCRC was taken over the old ICRC bytes. Being linear, it changes by the CRC of their change.
  for (genvar g = 0; g < GROUPS; g++) begin : g_group
    ib_crc_network #(
      .IN_BITS(32), .OUT_BITS(16), .POLYNOMIAL(VCRC_POLYNOMIAL), .STEPS(32)
    ) u_knock_on (
      .in_i (icrc_change[g]),
      .out_o(knock_on[g])
    );
  end

  // The word waits for the engines.
  logic valid;
  logic [SLOTS-1:0][63:0] data, change;
  logic [SLOTS-1:0][1:0] icrc_at, vcrc_at;
  logic [SLOTS-1:0] was_raw;

  ib_delay #(.WIDTH(1), .CYCLES(2)) u_valid (.clk_i, .rst_i, .data_i(valid_i), .data_o(valid));
  ib_delay #(.WIDTH(64 * SLOTS), .CYCLES(2)) u_data (.clk_i, .rst_i(1'b0), .data_i, .data_o(data));
  ib_delay #(.WIDTH(5 * SLOTS), .CYCLES(2)) u_fields (
    .clk_i, .rst_i(1'b0),
    .data_i({icrc_field, vcrc_field, raw}), .data_o({icrc_at, vcrc_at, was_raw})
  );
  ib_delay #(.WIDTH(4 * SLOTS), .CYCLES(3)) u_marks (
    .clk_i, .rst_i(1'b0),
    .data_i({keep_i, first_i, last_i, six_i}), .data_o({keep_o, first_o, last_o, six_o})
  );

  // `pending` is the knock-on of an ICRC in the half slot just passed.
  logic [15:0] pending, pending_q;
  always_comb begin
    pending = pending_q;
    for (int s = 0; s < SLOTS; s++) begin
      for (int half = 0; half < 2; half++) begin
        automatic logic is_icrc = icrc_at[s][half] && !was_raw[s];
        change[s][32*half+:32] = (is_icrc ? icrc_change[s/GROUP_SLOTS] : '0) ^
            {16'h0, vcrc_at[s][half] ? vcrc_change[s/GROUP_SLOTS] ^ pending : 16'h0};
        pending = is_icrc ? knock_on[s/GROUP_SLOTS] : '0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    valid_o <= valid && !rst_i;
    data_o  <= RELAY != 0 ? data : data ^ change;
    if (rst_i) pending_q <= '0;
    else if (valid) pending_q <= pending;
  end
endmodule
