// Reads WQEs from host memory for three clients, each an ib_wqe_queue with its own AXI ID, and
// holds them in slots. Client 0 goes first. A WQE read with an error gets a list that is too long.
module ib_wqe_fetch
  import ib_host_pkg::*, ib_core_pkg::*;
#(
  parameter int QPS = 256,
  parameter int RQS = 512
) (
  input  logic         clk_i,
  input  logic         rst_i,

  input  logic         ring_write_i,
  input  logic         ring_is_send_i,
  input  index_t       ring_queue_i,
  input  ring_t        ring_i,

  input  logic   [2:0] request_i,
  input  fetch_t [2:0] fetch_i,
  output logic   [2:0] grant_o,    // a request in this cycle is taken
  output place_t       place_o,    // in the cycle after it, but for the slot
  output logic   [2:0] arrived_o,  // the client's oldest fetch is in its slot
  input  logic   [2:0][7:0] arriving_slot_i,

  input  logic [7:0]   slot_i,  // read in every cycle
  input  logic [4:0]   entry_i,
  output wqe_t         wqe_o,
  output sge_t         sge_o,

  output logic         arvalid_o,
  input  logic         arready_i,
  output logic [47:0]  araddr_o,
  output logic [7:0]   arlen_o,
  output logic [1:0]   arid_o,
  input  logic         rvalid_i,
  input  logic [511:0] rdata_i,
  input  logic [1:0]   rid_i,
  input  logic         rfailed_i,
  input  logic         rlast_i
);
  localparam int RING_BITS = $clog2(RQS + QPS);

  function automatic logic [RING_BITS-1:0] ring_address(logic is_send, index_t number);
    return RING_BITS'(is_send ? RQS | int'(number) & QPS - 1 : int'(number) & RQS - 1);
  endfunction

  logic [2:0] addresses;
  logic [1:0] client, client_q;
  logic taken_q, unused_ready;
  index_t index_q;
  ring_t ring;

  assign grant_o = {request_i[1:0] == '0, !request_i[0], 1'b1} & {3{addresses < 3}};
  assign client = request_i[0] ? 2'd0 : request_i[1] ? 2'd1 : 2'd2;

  ib_ram #(.WIDTH($bits(ring_t)), .DEPTH(RQS + QPS)) u_rings (
    .clk_i, .write_i(ring_write_i), .write_address_i(ring_address(ring_is_send_i, ring_queue_i)),
    .write_data_i(ring_i), .read_i(1'b1),
    .read_address_i(ring_address(fetch_i[client].is_send, fetch_i[client].number)),
    .read_data_o(ring)
  );

  always_ff @(posedge clk_i) begin
    taken_q <= (request_i & grant_o) != '0 && !rst_i;
    client_q <= client;
    index_q <= fetch_i[client].index;
  end

  index_t entry;
  logic [1:0] log_blocks;
  logic unused_offset;
  assign unused_offset = ^ring.address[5:0];
  assign entry = index_q & ~('1 << ring.log_entries);
  assign place_o = '{
    fetched: ring.enabled, log_blocks: ring.log_blocks, slot: '0,
    block: ring.address[47:6] | 42'(entry) << ring.log_blocks
  };

  ib_fifo #(.WIDTH(2 + 2 + 42), .DEPTH(4)) u_addresses (
    .clk_i, .rst_i, .valid_i(taken_q && ring.enabled), .ready_o(unused_ready),
    .data_i({client_q, ring.log_blocks, place_o.block}),
    .valid_o(arvalid_o), .ready_i(arready_i), .data_o({arid_o, log_blocks, araddr_o[47:6]}),
    .level_o(addresses)
  );
  assign araddr_o[5:0] = '0;
  assign arlen_o = ~(8'hff << log_blocks);

  logic [2:0][2:0] block_q;  // bursts of different IDs may interleave
  wqe_t head;

  always_comb begin
    head = rdata_i[$bits(wqe_t)-1:0];
    if (rfailed_i) {head.is_inline, head.sge_count} = {1'b0, 8'hff};
    for (int c = 0; c < 3; c++) arrived_o[c] = rvalid_i && rlast_i && rid_i == 2'(c);
  end

  always_ff @(posedge clk_i) begin
    if (rvalid_i) block_q[rid_i] <= rlast_i ? '0 : block_q[rid_i] + 1'b1;
    if (rst_i) block_q <= '0;
  end

  ib_ram #(.WIDTH($bits(wqe_t)), .DEPTH(256)) u_heads (
    .clk_i, .write_i(rvalid_i && (block_q[rid_i] == '0 || rfailed_i)),
    .write_address_i(arriving_slot_i[rid_i]), .write_data_i(head),
    .read_i(1'b1), .read_address_i(slot_i), .read_data_o(wqe_o)
  );

  sge_t [3:0] block;
  logic [4:0] position;  // the list starts in the last quarter of block 0
  logic [1:0] quarter_q;
  assign position = entry_i + 5'd3;
  assign sge_o = block[quarter_q];
  always_ff @(posedge clk_i) quarter_q <= position[1:0];

  ib_ram #(.WIDTH(512), .DEPTH(256 * 8)) u_blocks (
    .clk_i, .write_i(rvalid_i), .write_address_i({arriving_slot_i[rid_i], block_q[rid_i]}),
    .write_data_i(rdata_i), .read_i(1'b1), .read_address_i({slot_i, position[4:2]}),
    .read_data_o(block)
  );
endmodule
