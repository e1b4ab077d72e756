// Cuts each span at its page boundary, and translates the pages. One burst leaves in each cycle, a
// cycle after its span is offered, with the span's tag. An empty span gives one meaningless burst.
module ib_burst_cutter
  import ib_dma_pkg::*;
#(
  parameter int PAGES    = 4096,
  parameter int TAG_BITS = 1
) (
  input  logic                     clk_i,
  input  logic                     rst_i,

  input  logic                     page_write_i,
  input  logic [$clog2(PAGES)-1:0] page_index_i,
  input  ib_host_pkg::page_t       page_i,

  input  logic                     valid_i,
  output logic                     ready_o,
  input  span_t                    span_i,
  input  logic [TAG_BITS-1:0]      tag_i,

  output logic                     valid_o,
  input  logic                     ready_i,
  output burst_t                   burst_o,
  output logic [TAG_BITS-1:0]      tag_o
);
  logic second_q, advances, last, paged_q;
  logic [35:0] page, page_q, frame;
  logic [11:0] first_byte, last_byte;
  burst_t burst_q;

  assign advances = !valid_o || ready_i;
  assign last = second_q || span_i.empty || !span_i.last_byte[12];
  assign ready_o = advances && last;
  assign page = span_i.page + 36'(second_q);
  assign first_byte = second_q ? '0 : span_i.first_byte;
  assign last_byte = last ? span_i.last_byte[11:0] : '1;

  ib_ram #(.WIDTH(36), .DEPTH(PAGES)) u_pages (
    .clk_i,
    .write_i(page_write_i), .write_address_i(page_index_i), .write_data_i(page_i.frame),
    .read_i(advances), .read_address_i(page[$clog2(PAGES)-1:0]), .read_data_o(frame)
  );

  always_ff @(posedge clk_i) begin
    if (advances) begin
      valid_o <= valid_i;
      tag_o <= tag_i;
      paged_q <= span_i.paged;
      page_q <= page;
      burst_q <= '{
        first: !second_q, last: last, line: 42'(first_byte[11:6]),
        more_beats: last_byte[11:6] - first_byte[11:6],
        first_lane: first_byte[5:0], last_lane: last_byte[5:0]
      };
      if (valid_i) second_q <= !last;
    end
    if (rst_i) {valid_o, second_q} <= '0;
  end

  always_comb begin
    burst_o = burst_q;
    burst_o.line[47:12] = paged_q ? frame : page_q;
  end
endmodule
