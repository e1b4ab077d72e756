// A first-word-fall-through queue between two clock domains. Each side sees the other's progress
// two of its own edges late, so the writer's level errs high and the reader's low. The two resets
// must overlap for three edges of the slower clock. constraints/ finds crossing_q by its name.
module ib_async_fifo #(
  parameter int WIDTH = 160,
  parameter int DEPTH = 16
) (
  input  logic                   write_clk_i,
  input  logic                   write_rst_i,
  input  logic                   write_valid_i,
  output logic                   write_ready_o,
  input  logic [WIDTH-1:0]       write_data_i,
  output logic [$clog2(DEPTH):0] write_level_o,

  input  logic                   read_clk_i,
  input  logic                   read_rst_i,
  output logic                   read_valid_o,
  input  logic                   read_ready_i,
  output logic [WIDTH-1:0]       read_data_o,
  output logic [$clog2(DEPTH):0] read_level_o
);
  localparam int ADDRESS_BITS = $clog2(DEPTH);
  typedef logic [ADDRESS_BITS:0] count_t;

  if (DEPTH < 4 || DEPTH != 2 ** ADDRESS_BITS) begin : g_bad_depth
    $error("DEPTH must be a power of two, at least 4");
  end

  function automatic count_t to_gray(count_t count);
    return count ^ (count >> 1);
  endfunction

  function automatic count_t from_gray(count_t gray);
    count_t count = gray;
    for (int shift = 1; shift <= ADDRESS_BITS; shift *= 2) count ^= count >> shift;
    return count;
  endfunction

  logic [WIDTH-1:0] crossing_q[DEPTH];
  count_t written_q, written_gray_q, written_seen;
  count_t read_q, read_gray_q, read_seen;

  ib_sync #(.WIDTH(ADDRESS_BITS + 1)) u_read_seen (
    .clk_i(write_clk_i), .data_i(read_gray_q), .data_o(read_seen)
  );
  assign write_level_o = written_q - from_gray(read_seen);
  assign write_ready_o = !write_level_o[ADDRESS_BITS];

  always_ff @(posedge write_clk_i) begin
    if (write_valid_i && write_ready_o) begin
      crossing_q[written_q[ADDRESS_BITS-1:0]] <= write_data_i;
      written_q      <= written_q + 1'b1;
      written_gray_q <= to_gray(written_q + 1'b1);
    end
    if (write_rst_i) begin
      written_q      <= '0;
      written_gray_q <= '0;
    end
  end

  ib_sync #(.WIDTH(ADDRESS_BITS + 1)) u_written_seen (
    .clk_i(read_clk_i), .data_i(written_gray_q), .data_o(written_seen)
  );
  assign read_level_o = from_gray(written_seen) - read_q;
  assign read_valid_o = written_seen != read_gray_q;
  assign read_data_o  = crossing_q[read_q[ADDRESS_BITS-1:0]];

  always_ff @(posedge read_clk_i) begin
    if (read_valid_o && read_ready_i) begin
      read_q      <= read_q + 1'b1;
      read_gray_q <= to_gray(read_q + 1'b1);
    end
    if (read_rst_i) begin
      read_q      <= '0;
      read_gray_q <= '0;
    end
  end

`ifndef SYNTHESIS
  logic write_checking, read_checking;

  ib_assert_enable u_write_checking (
    .clk_i(write_clk_i), .rst_i(write_rst_i), .checking_o(write_checking)
  );
  ib_assert_enable u_read_checking (
    .clk_i(read_clk_i), .rst_i(read_rst_i), .checking_o(read_checking)
  );

  // Resets that do not overlap break these too.
  always_ff @(posedge write_clk_i) begin
    if (write_checking && read_checking) never_overflows: assert (int'(write_level_o) <= DEPTH);
  end

  always_ff @(posedge read_clk_i) begin
    if (write_checking && read_checking) never_underflows: assert (int'(read_level_o) <= DEPTH);
  end
`endif
endmodule
