// Decodes the headers of every packet in a slot stream, at line rate. The stream passes through
// unchanged, and a packet's result comes with the word in which it starts: result g for a start in
// slots 3g to 3g + 2. Of two starts there, the first is a runt and gets no result.
// A word waits for the 13 slots after it. Between packets, gaps in valid_i count as such slots.
module ib_parser #(
  parameter  int BYTES  = 64,
  localparam int SLOTS  = BYTES / 8,
  localparam int GROUPS = ib_crc_pkg::groups(SLOTS)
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
  output logic [SLOTS-1:0]       six_o,

  output logic [GROUPS-1:0] malformed_o,  // the packet or its PktLen is too short for its headers
  output logic [GROUPS-1:0] parsed_o,     // it is not, and the outputs below describe it

  output ib_headers_pkg::header_set_t [GROUPS-1:0]       present_o,
  output ib_headers_pkg::headers_t    [GROUPS-1:0]       headers_o,  // absent ones are zero
  output logic                        [GROUPS-1:0][ 6:0] header_bytes_o,
  output logic                        [GROUPS-1:0][12:0] payload_bytes_o  // by PktLen, less the pad
);
  import ib_headers_pkg::*;
  import ib_crc_pkg::GROUP_SLOTS;

  if (BYTES != 8 && BYTES != 32 && BYTES != 64 && BYTES != 128) begin : g_bad_bytes
    $error("ib_parser: BYTES must be 8, 32, 64 or 128");
  end

  // Enough slots for the longest headers, the pad and the CRCs, wherever the packet starts.
  localparam int SIGHT = (MAX_HEADER_BYTES + 3 + 6 + 7) / 8;
  localparam int WORDS = 1 + (SIGHT - 1 + SLOTS - 1) / SLOTS;
  localparam int WINDOW = WORDS * SLOTS;

  logic open_q, moved_q;
  logic [WORDS-1:0] valid_q;
  logic [WINDOW-1:0][63:0] data_q;
  logic [WINDOW-1:0] keep_q, first_q, last_q, six_q;

  always_ff @(posedge clk_i) begin
    moved_q <= valid_i || !open_q;
    if (valid_i || !open_q) begin
      valid_q <= {valid_i, valid_q[WORDS-1:1]};
      data_q  <= {data_i, data_q[WINDOW-1:SLOTS]};
      keep_q  <= {keep_i & {SLOTS{valid_i}}, keep_q[WINDOW-1:SLOTS]};
      first_q <= {first_i, first_q[WINDOW-1:SLOTS]};
      last_q  <= {last_i, last_q[WINDOW-1:SLOTS]};
      six_q   <= {six_i, six_q[WINDOW-1:SLOTS]};
    end
    if (valid_i) open_q <= keep_i[SLOTS-1] && !last_i[SLOTS-1];
    if (rst_i) {open_q, valid_q} <= '0;
  end

  logic ready;  // the oldest word has just come to the front
  assign ready = moved_q && valid_q[0];

  ib_delay #(.WIDTH(1), .CYCLES(3)) u_valid (.clk_i, .rst_i, .data_i(ready), .data_o(valid_o));
  ib_delay #(.WIDTH(68 * SLOTS), .CYCLES(3)) u_word (
    .clk_i, .rst_i(1'b0),
    .data_i({data_q[0+:SLOTS], keep_q[0+:SLOTS], first_q[0+:SLOTS], last_q[0+:SLOTS],
             six_q[0+:SLOTS]}),
    .data_o({data_o, keep_o, first_o, last_o, six_o})
  );

  for (genvar g = 0; g < GROUPS; g++) begin : g_group
    localparam int LOWEST = GROUP_SLOTS * g;
    localparam int HIGHEST = (g == GROUPS - 1 ? SLOTS : LOWEST + GROUP_SLOTS) - 1;

    // First cycle: pick the packet out of the window.
    logic picked_q;
    head_t picked_head_q;
    logic [SIGHT-1:0] ends_q, ends_six_q, foreign_q;

    always_ff @(posedge clk_i) begin
      picked_q <= ready && first_q[HIGHEST:LOWEST] != '0 && !rst_i;
      for (int s = LOWEST; s <= HIGHEST; s++) begin
        if (s == LOWEST || first_q[s]) begin
          picked_head_q <= head_t'(data_q[s+:SIGHT]);
          ends_q <= last_q[s+:SIGHT];
          ends_six_q <= six_q[s+:SIGHT];
          foreign_q <= ~keep_q[s+:SIGHT] | first_q[s+:SIGHT] & ~SIGHT'(1);
        end
      end
    end

    // Second cycle: its layout, and its size as far as it is in sight. It stops at its last slot
    // or, if it was abandoned, before one that is not its own.
    logic [SIGHT:0] stops, stop;
    logic [SIGHT-1:0] last;
    logic [6:0] seen;
    lrh_t lrh;
    bth_t bth;
    logic unused_fields;
    assign unused_fields = ^{lrh, bth};

    always_comb begin
      lrh = lrh_from_wire(picked_head_q[63:0]);
      bth = bth_of(picked_head_q);
      stops = {1'b1, ends_q | foreign_q};
      stop = stops & -stops;
      last = stop[SIGHT-1:0] & ~foreign_q;
      seen = {4'b0, |(last & ends_six_q), |last, 1'b0};
      for (int k = 0; k <= SIGHT; k++) seen |= stop[k] ? 7'(8 * k) : '0;
    end

    logic found_q, long_enough_q;
    head_t head_q;
    layout_t layout_q;
    logic [6:0] seen_q, trailer_q;
    logic [12:0] claimed_q;

    always_ff @(posedge clk_i) begin
      found_q <= picked_q && !rst_i;
      head_q <= picked_head_q;
      layout_q <= layout_of(lrh.lnh, bth.opcode);
      seen_q <= seen;
      trailer_q <= is_raw(lrh.lnh) ? 7'd2 : 7'd6 + 7'(bth.pad_cnt);
      claimed_q <= {lrh.pkt_len, 2'd2};
      long_enough_q <= lrh.pkt_len >= min_pkt_len(lrh.lnh);
    end

    // Third cycle: the fields and the verdict.
    logic [6:0] overhead;
    logic fits;
    assign overhead = layout_q.bytes + trailer_q;
    assign fits = long_enough_q && seen_q >= overhead && claimed_q >= 13'(overhead);

    always_ff @(posedge clk_i) begin
      parsed_o[g] <= found_q && fits && !rst_i;
      malformed_o[g] <= found_q && !fits && !rst_i;
      present_o[g] <= layout_q.present;
      headers_o[g] <= headers_from_wire(head_q, layout_q.present);
      header_bytes_o[g] <= layout_q.bytes;
      payload_bytes_o[g] <= claimed_q - 13'(overhead);
    end
  end
endmodule
