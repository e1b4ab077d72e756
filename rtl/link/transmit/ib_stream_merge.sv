// Merges the packed streams of a port's VLs into one plain stream, a packet to a frame. Streams that
// wait take turns, also where every word of one ends a packet and begins the next: such a word is
// taken in two parts.
module ib_stream_merge #(
  parameter  int BYTES   = 64,
  parameter  int STREAMS = 5,
  localparam int SLOTS   = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic [STREAMS-1:0]                  packed_tvalid_i,
  output logic [STREAMS-1:0]                  packed_tready_o,
  input  logic [STREAMS-1:0][SLOTS-1:0][63:0] packed_tdata_i,
  input  logic [STREAMS-1:0][SLOTS-1:0][7:0]  packed_tkeep_i,
  input  logic [STREAMS-1:0]                  packed_tlast_i,

  output logic                   tvalid_o,
  input  logic                   tready_i,
  output logic [SLOTS-1:0][63:0] tdata_o,
  output logic [SLOTS-1:0][7:0]  tkeep_o,
  output logic                   tlast_o
);
  if (STREAMS < 2) begin : g_bad_streams
    $error("STREAMS must be at least 2");
  end

  localparam int INDEX_BITS = $clog2(STREAMS);

  function automatic logic [SLOTS-1:0] ends_of(logic [SLOTS-1:0][7:0] slots);
    for (int s = 0; s < SLOTS; s++) ends_of[s] = slots[s][0] && !slots[s][7];
  endfunction

  logic [INDEX_BITS-1:0] turn_q, next_turn;
  logic [STREAMS-1:0] split_q;  // of its word, only the packet that goes on is left
  logic [SLOTS-1:0][7:0] keep;
  logic [SLOTS-1:0] ends, beyond_ends, wanted;
  logic others_wait_q, open_q, valid_q, unpack_ready, has_room, offered, takes, splits, closes;

  always_comb begin
    keep = packed_tkeep_i[turn_q];
    ends = ends_of(keep);
    for (int s = 0; s < SLOTS; s++) beyond_ends[s] = ends >> s == '0;
    next_turn = turn_q;
    for (int s = STREAMS - 1; s >= 0; s--) if (packed_tvalid_i[s]) next_turn = INDEX_BITS'(s);
    for (int s = STREAMS - 1; s > 0; s--) begin
      if (packed_tvalid_i[s] && INDEX_BITS'(s) > turn_q) next_turn = INDEX_BITS'(s);
    end
  end

  // For each stream, so that its ready does not wait for the choice among them.
  logic [STREAMS-1:0] would_split;

  always_comb begin
    for (int s = 0; s < STREAMS; s++) begin
      would_split[s] = others_wait_q && ends_of(packed_tkeep_i[s]) != '0 && !packed_tlast_i[s] &&
          !split_q[s];
    end
  end

  assign has_room = !valid_q || unpack_ready;
  assign offered = packed_tvalid_i[turn_q];
  assign takes = offered && has_room;
  assign splits = would_split[turn_q];
  assign closes = packed_tlast_i[turn_q] || splits;
  assign wanted = split_q[turn_q] ? beyond_ends : splits ? ~beyond_ends : '1;
  assign packed_tready_o = STREAMS'(has_room) << turn_q & ~would_split;

  logic [SLOTS-1:0][63:0] data_q;
  logic [SLOTS-1:0][7:0] keep_q;

  always_ff @(posedge clk_i) begin
    others_wait_q <= (packed_tvalid_i & ~(STREAMS'(1) << turn_q)) != '0;
    if (has_room) valid_q <= offered;
    if (takes) begin
      data_q <= packed_tdata_i[turn_q];
      for (int s = 0; s < SLOTS; s++) begin
        keep_q[s] <= wanted[s] ? ib_rx_pkg::slot_tkeep(keep[s][0], ends[s], keep[s][5]) : '0;
      end
      split_q[turn_q] <= splits;
      open_q <= !closes;
    end
    if (offered ? takes && closes : !open_q) turn_q <= next_turn;
    if (rst_i) {turn_q, split_q, open_q, valid_q} <= '0;
  end

  ib_unpack #(.BYTES(BYTES)) u_unpack (
    .clk_i, .rst_i,
    .packed_tvalid_i(valid_q), .packed_tready_o(unpack_ready), .packed_tdata_i(data_q),
    .packed_tkeep_i(keep_q), .tvalid_o, .tready_i, .tdata_o, .tkeep_o, .tlast_o
  );

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      takes_from_one_stream_at_a_time: assert ($onehot0(packed_tready_o));
      a_word_is_split_only_between_packets: assert (!open_q || !split_q[turn_q]);
    end
  end
`endif
endmodule
