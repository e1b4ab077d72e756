// Writes the headers of every packet in a slot stream, at line rate, three cycles after each word.
// Packets arrive at their full size, with payload and pad in place and anything at all where the
// headers and CRCs go. Descriptor g belongs to a packet that starts in slots 3g to 3g + 2.
// LRH.LNH and BTH.OpCode choose the headers; PktLen, PayLen and PadCnt are worked out here.
// ib_crc_insert completes the packet.
module ib_builder #(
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

  input ib_headers_pkg::headers_t [GROUPS-1:0]       headers_i,
  input logic                     [GROUPS-1:0][12:0] payload_bytes_i,  // without the pad

  output logic                   valid_o,
  output logic [SLOTS-1:0][63:0] data_o,
  output logic [SLOTS-1:0]       keep_o,
  output logic [SLOTS-1:0]       first_o,
  output logic [SLOTS-1:0]       last_o,
  output logic [SLOTS-1:0]       six_o
);
  import ib_headers_pkg::*;
  import ib_crc_pkg::GROUP_SLOTS;

  if (BYTES != 8 && BYTES != 32 && BYTES != 64 && BYTES != 128) begin : g_bad_bytes
    $error("ib_builder: BYTES must be 8, 32, 64 or 128");
  end

  // Headers are whole four-byte places, two to a slot.
  localparam int HEAD_PLACES = MAX_HEADER_BYTES / 4;
  localparam int PLACES = 2 * SLOTS;

  logic [GROUPS-1:0][HEAD_PLACES-1:0][31:0] head_q;
  logic [GROUPS-1:0][HEAD_PLACES-1:0] head_used_q;

  for (genvar g = 0; g < GROUPS; g++) begin : g_group
    headers_t given_q, filled;
    layout_t layout_q;
    logic [12:0] payload_bytes_q;
    logic [11:0] payload_words_q, words;

    always_comb begin
      words = payload_words_q + 12'(layout_q.bytes[6:2]) + 12'(layout_q.present.bth);
      filled = given_q;
      filled.lrh.pkt_len = words < 12'(min_pkt_len(given_q.lrh.lnh)) ?
          min_pkt_len(given_q.lrh.lnh) : 11'(words);
      filled.bth.pad_cnt = -payload_bytes_q[1:0];
      filled.grh.pay_len = layout_q.present.bth ?
          16'({words, 2'b00}) - 16'(LRH_BYTES + GRH_BYTES) : 16'(payload_bytes_q);
    end

    always_ff @(posedge clk_i) begin
      given_q <= headers_i[g];
      layout_q <= layout_of(headers_i[g].lrh.lnh, headers_i[g].bth.opcode);
      payload_bytes_q <= payload_bytes_i[g];
      payload_words_q <= 12'((14'(payload_bytes_i[g]) + 14'd3) >> 2);

      head_q[g] <= headers_to_wire(filled, layout_q.present);
      head_used_q[g] <= ~('1 << layout_q.bytes[6:2]);
    end
  end

  logic valid;
  logic [PLACES-1:0][31:0] data;
  logic [SLOTS-1:0] keep, first, last, six;

  ib_delay #(.WIDTH(1), .CYCLES(2)) u_valid (.clk_i, .rst_i, .data_i(valid_i), .data_o(valid));
  ib_delay #(.WIDTH(68 * SLOTS), .CYCLES(2)) u_word (
    .clk_i, .rst_i(1'b0),
    .data_i({data_i, keep_i, first_i, last_i, six_i}), .data_o({data, keep, first, last, six})
  );

  // What is to be written over this word and over those that follow.
  logic [PLACES+HEAD_PLACES-1:0][31:0] overlay;
  logic [PLACES+HEAD_PLACES-1:0] used;
  logic [HEAD_PLACES-1:0][31:0] overlay_q;
  logic [HEAD_PLACES-1:0] used_q;

  always_comb begin
    overlay = {{PLACES{32'h0}}, overlay_q};
    used = {PLACES'(0), used_q};
    for (int s = 0; s < SLOTS; s++) begin
      if (first[s]) begin
        overlay[2*s+:HEAD_PLACES] = head_q[s/GROUP_SLOTS];
        used[2*s+:HEAD_PLACES] = head_used_q[s/GROUP_SLOTS];
      end
    end
  end

  always_ff @(posedge clk_i) begin
    valid_o <= valid && !rst_i;
    {keep_o, first_o, last_o, six_o} <= {keep, first, last, six};
    for (int p = 0; p < PLACES; p++) data_o[p/2][32*(p%2)+:32] <= used[p] ? overlay[p] : data[p];
    if (valid) overlay_q <= overlay[PLACES+:HEAD_PLACES];
    if (rst_i) used_q <= '0;
    else if (valid) used_q <= used[PLACES+:HEAD_PLACES];
  end
endmodule
