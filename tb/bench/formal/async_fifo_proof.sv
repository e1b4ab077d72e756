// ib_async_fifo loses, repeats and reorders nothing, however the edges of its two clocks fall. The
// solver picks a word's number, and that word must come out in its turn, unchanged.
// Pointers cross in Gray code, so a synchronizer that catches one in mid-change sees the old value
// or the new, as it does here.
module async_fifo_proof #(
  parameter int WIDTH = 2,
  parameter int DEPTH = 16
) (
  input logic                   write_clk_i,
  input logic                   write_valid_i,
  input logic [WIDTH-1:0]       write_data_i,
  input logic [$clog2(DEPTH):0] mark_i,
  input logic                   read_clk_i,
  input logic                   read_ready_i
);
  typedef logic [$clog2(DEPTH):0] count_t;

  // Each side's reset lasts for an edge, and for two more after the other side's first.
  logic [1:0] write_edges_q = '0, read_edges_q = '0;
  logic write_rst, read_rst;

  assign write_rst = write_edges_q != 2'd3;
  assign read_rst  = read_edges_q != 2'd3;

  logic ready, valid;
  logic [WIDTH-1:0] data, marked_data_q;
  count_t went_in_q, came_out_q, marked_at_q, held, ahead, write_level, read_level;
  count_t old_write_gray_q, old_read_gray_q;

  assign held  = went_in_q - came_out_q;
  assign ahead = marked_at_q - came_out_q;

  logic [$clog2(DEPTH)-1:0] address;
  assign address = marked_at_q[$clog2(DEPTH)-1:0];

  ib_async_fifo #(.WIDTH(WIDTH), .DEPTH(DEPTH)) u_fifo (
    .write_clk_i, .write_rst_i(write_rst), .write_valid_i, .write_ready_o(ready), .write_data_i,
    .write_level_o(write_level),
    .read_clk_i, .read_rst_i(read_rst), .read_valid_o(valid), .read_ready_i, .read_data_o(data),
    .read_level_o(read_level)
  );

  always_ff @(posedge write_clk_i) begin
    write_edges_q <= write_edges_q + 2'(write_rst && (write_edges_q == '0 || read_edges_q != '0));
    old_write_gray_q <= write_rst ? '0 : u_fifo.written_gray_q;
    if (write_valid_i && ready) begin
      went_in_q <= went_in_q + 1'b1;
      if (went_in_q == marked_at_q) marked_data_q <= write_data_i;
    end
    if (write_rst) {went_in_q, marked_at_q} <= {count_t'(0), mark_i};
  end

  always_ff @(posedge read_clk_i) begin
    read_edges_q <= read_edges_q + 2'(read_rst && (read_edges_q == '0 || write_edges_q != '0));
    old_read_gray_q <= read_rst ? '0 : u_fifo.read_gray_q;
    came_out_q <= read_rst ? '0 : came_out_q + count_t'(valid && read_ready_i);
  end

  function automatic count_t binary(count_t gray);
    for (int i = 0; i < $bits(count_t); i++) binary[i] = ^(gray >> i);
  endfunction

  function automatic logic at_most_one(count_t bits);
    return (bits & bits - 1'b1) == '0;
  endfunction

  // The levels that each side will see after its next edge.
  count_t next_read_level, next_write_level;

  assign next_read_level  = binary(u_fifo.u_written_seen.metastable_q) - came_out_q;
  assign next_write_level = went_in_q - binary(u_fifo.u_read_seen.metastable_q);

  always_comb begin
    if (!read_rst) begin
      keeps_order_and_content: assert (!valid || ahead != '0 || data == marked_data_q);
      offers_only_what_it_holds: assert (valid == (read_level != '0) && read_level <= held);
      read_pointer_is_gray: assert (at_most_one(old_read_gray_q ^ u_fifo.read_gray_q));
    end
    if (!write_rst) begin
      never_overflows: assert (held <= write_level && write_level <= count_t'(DEPTH));
      write_pointer_is_gray: assert (at_most_one(old_write_gray_q ^ u_fifo.written_gray_q));
    end

    lemma_resets:
    assert ((write_edges_q < 2 || read_edges_q > 0) && (read_edges_q < 2 || write_edges_q > 0));
    if (write_edges_q > 0) begin
      lemma_write_pointer:
      assert (u_fifo.written_q == went_in_q && binary(u_fifo.written_gray_q) == went_in_q);
      lemma_write_reset: assert (!write_rst || went_in_q == '0 && (read_edges_q == 0 || held == '0));
    end
    if (read_edges_q > 0) begin
      lemma_read_pointer:
      assert (u_fifo.read_q == came_out_q && binary(u_fifo.read_gray_q) == came_out_q);
      lemma_read_reset: assert (!read_rst || came_out_q == '0);
    end
    if (write_edges_q > 1) begin
      lemma_write_view:
      assert (held <= next_write_level && next_write_level <= (write_rst ? '0 : write_level));
      lemma_marked: assert (ahead >= held || u_fifo.crossing_q[address] == marked_data_q);
    end
    if (read_edges_q > 1) begin
      lemma_read_view:
      assert ((read_rst || read_level <= next_read_level) && next_read_level <= held);
    end

    delivers_the_mark_while_full: cover (!read_rst && !write_rst && valid && ahead == '0 && !ready);
  end
endmodule
