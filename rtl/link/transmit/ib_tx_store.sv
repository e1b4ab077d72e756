// Holds whole packets, as frame blocks, until they are granted. Ring v is VL v's, and ring VLS is
// VL15's. All rings share one RAM for each slot: a block stays in the slot where it came, so a word
// with several VLs is written at once, and nothing has to choose between the VLs' data.
// A word's masks come CRC_CYCLES before its blocks, which hides the scheduler's latency: a grant
// may follow waiting_o by no less than two cycles, and its first run comes two cycles later.
module ib_tx_store
  import ib_frame_pkg::*;
  import ib_tx_pkg::*;
#(
  parameter  int BYTES = 64,
  parameter  int VLS   = 4,
  parameter  int MTU   = 4096,
  parameter  int WORDS = ring_words(BYTES, MTU),
  parameter  int RELAY = 0,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                         clk_i,
  input  logic                         rst_i,

  output logic                         ready_o,
  output logic [VLS:0]                 room_o,

  input  logic                         valid_i,
  input  logic [SLOTS-1:0]             keep_i,
  input  logic [SLOTS-1:0]             first_i,
  input  logic [SLOTS-1:0]             last_i,
  input  logic [SLOTS-1:0][3:0]        vls_i,
  input  logic [BLOCK_BITS-1:0]        blocks_i,
  input  logic [SLOTS-1:0][3:0]        kinds_i,
  input  logic [SLOTS-1:0][63:0]       data_i,

  output logic [VLS:0]                 waiting_o,
  output logic [VLS:0][BLOCK_BITS-1:0] blocks_o,
  input  logic [VLS:0]                 seen_i,

  output logic                         grant_ready_o,
  output logic                         idle_o,
  input  logic [VLS:0]                 grant_i,
  input  logic                         flow_i,
  input  logic [47:0]                  flow_packet_i,

  input  logic                         advance_i,
  output logic [4:0]                   count_o,
  output logic [3:0]                   start_o,
  output logic [SLOTS-1:0]             keep_o,
  output logic                         open_o,
  output logic [SLOTS-1:0][3:0]        kinds_o,
  output logic [SLOTS-1:0][63:0]       data_o
);
  localparam int ROW_BITS = $clog2(WORDS);
  localparam int ADDRESS_BITS = $clog2((VLS + 1) * WORDS);

  typedef logic [ROW_BITS-1:0] row_t;
  typedef struct packed {
    logic [3:0]       ring;
    row_t             row, more;
    logic [3:0]       start;
    logic [SLOTS-1:0] keep;
  } group_t;

  logic [VLS:0] ready, long_group;
  logic [VLS:0][SLOTS-1:0] own;
  row_t [VLS:0] rows;
  group_t [VLS:0] groups;
  group_t granted;
  logic reader_ready, read, flow;
  logic [ROW_BITS+3:0] read_address;
  /* verilator lint_off UNUSEDSIGNAL */  // fewer than 9 rings need fewer address bits
  logic [SLOTS-1:0][ROW_BITS+3:0] read_addresses;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [SLOTS-1:0][ADDRESS_BITS-1:0] addresses, write_addresses;
  logic [SLOTS-1:0] write;
  logic [47:0] flow_packet;

  for (genvar r = 0; r <= VLS; r++) begin : g_ring
    always_comb begin
      for (int s = 0; s < SLOTS; s++) own[r][s] = keep_i[s] && vls_i[s] == (r < VLS ? r : 15);
    end
    assign groups[r].ring = r;

    ib_tx_ring #(.BYTES(BYTES), .MTU(MTU), .WORDS(WORDS), .RELAY(RELAY)) u_ring (
      .clk_i, .rst_i, .ready_o(ready[r]), .room_o(room_o[r]),
      .valid_i, .keep_i(own[r]), .first_i, .last_i, .blocks_i, .row_o(rows[r]),
      .waiting_o(waiting_o[r]), .blocks_o(blocks_o[r]), .seen_i(seen_i[r]),
      .group_row_o(groups[r].row), .group_more_o(groups[r].more),
      .group_start_o(groups[r].start), .group_keep_o(groups[r].keep),
      .group_long_o(long_group[r]), .granted_i(grant_i[r]),
      .read_i(read && read_address[ROW_BITS+:4] == r), .read_row_i(read_address[ROW_BITS-1:0])
    );
  end

  assign ready_o = &ready;
  // A group of five rows or more keeps the reader busy, though its backlog does not show it yet.
  assign grant_ready_o = reader_ready && (grant_i & long_group) == '0;

  always_comb begin
    granted = '0;
    for (int r = 0; r <= VLS; r++) granted |= grant_i[r] ? groups[r] : '0;
  end

  // The addresses have CRC_CYCLES to form.
  logic [SLOTS-1:0][3:0] rings_q;
  logic [SLOTS-1:0] keep_q;
  row_t [VLS:0] rows_q;

  always_ff @(posedge clk_i) begin
    for (int s = 0; s < SLOTS; s++) rings_q[s] <= vls_i[s] < 4'(VLS) ? vls_i[s] : 4'(VLS);
    {keep_q, rows_q} <= {keep_i, rows};
  end

  always_comb begin
    for (int s = 0; s < SLOTS; s++) addresses[s] = ADDRESS_BITS'({rings_q[s], rows_q[rings_q[s]]});
  end

  ib_delay #(.WIDTH(SLOTS * (1 + ADDRESS_BITS)), .CYCLES(CRC_CYCLES - 1)) u_write (
    .clk_i, .rst_i(1'b0), .data_i({keep_q, addresses}), .data_o({write, write_addresses})
  );

  ib_tx_reader #(.BYTES(BYTES), .WORDS(WORDS)) u_reader (
    .clk_i, .rst_i, .ready_o(reader_ready), .idle_o,
    .group_i(|grant_i), .ring_i(granted.ring), .row_i(granted.row), .more_i(granted.more),
    .start_i(granted.start), .keep_i(granted.keep), .flow_i, .flow_packet_i,
    .advance_i, .read_o(read), .address_o(read_address), .addresses_o(read_addresses),
    .count_o, .start_o, .keep_o, .open_o, .flow_o(flow), .flow_packet_o(flow_packet)
  );

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    logic [67:0] block;

    ib_ram #(.WIDTH(68), .DEPTH((VLS + 1) * WORDS)) u_blocks (
      .clk_i,
      .write_i(write[s]), .write_address_i(write_addresses[s]),
      .write_data_i({kinds_i[s], data_i[s]}),
      .read_i(advance_i), .read_address_i(read_addresses[s][ADDRESS_BITS-1:0]), .read_data_o(block)
    );

    assign {kinds_o[s], data_o[s]} = s == 0 && flow ? {LINK, 64'(flow_packet) << 8} : block;
  end
endmodule
