// Takes the roots of a beat all at once and gives them out one a cycle, in order. A root that need
// not wait comes out two cycles later. At most ROOTS may be inside.
module ib_rs_root_queue #(
  parameter int ROOTS = 7,
  parameter int LABEL_BITS = 4,
  parameter int SYMBOLS = 48
) (
  input  logic                       clk_i,
  input  logic                       rst_i,

  input  logic                       push_i,
  input  logic [LABEL_BITS-1:0]      label_i,  // comes out with each root
  input  logic [SYMBOLS-1:0]         roots_i,  // not all zero

  output logic                       valid_o,
  output logic [LABEL_BITS-1:0]      label_o,
  output logic [$clog2(SYMBOLS)-1:0] symbol_o
);

  localparam int DEPTH = 2 ** $clog2(ROOTS + 1);
  localparam int SYMBOL_BITS = $clog2(SYMBOLS);

  typedef logic [SYMBOLS-1:0] mask_t;
  typedef struct packed {
    logic [LABEL_BITS-1:0] label;
    mask_t roots;
  } entry_t;

  // The symbols whose number has the given bit set.
  function automatic mask_t numbers_with_bit(int position);
    mask_t mask;
    for (int i = 0; i < SYMBOLS; i++) mask[i] = (i >> position) % 2 == 1;
    return mask;
  endfunction

  entry_t head;
  mask_t open_q;  // the symbols after the head's last root given out
  mask_t waiting, after_first, first_q;
  logic busy, more, unused_ready;
  logic [$clog2(DEPTH):0] unused_level;

  ib_fifo #(.WIDTH($bits(entry_t)), .DEPTH(DEPTH)) u_beats (
    .clk_i,
    .rst_i,
    .valid_i(push_i),
    .ready_o(unused_ready),
    .data_i ({label_i, roots_i}),
    .valid_o(busy),
    .ready_i(!more),
    .data_o (head),
    .level_o(unused_level)
  );

  assign waiting = head.roots & open_q;
  assign after_first = waiting ^ -waiting;
  assign more = |(waiting & after_first);

  always_ff @(posedge clk_i) begin
    open_q  <= busy && more ? after_first : '1;
    first_q <= waiting & ~after_first;
    label_o <= head.label;
    valid_o <= busy && !rst_i;
  end

  for (genvar i = 0; i < SYMBOL_BITS; i++) begin : g_encode
    localparam mask_t NUMBERS = numbers_with_bit(i);
    assign symbol_o[i] = |(first_q & NUMBERS);
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (push_i) every_beat_finds_room: assert (unused_ready);
    end
  end
`endif
endmodule
