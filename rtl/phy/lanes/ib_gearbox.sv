// Changes the width of a stream: a queue of grains, GRAIN bits each, oldest in bit 0.
// A word of in_count_i grains (at most IN) enters when fewer than OUT would otherwise remain.
// The oldest OUT grains show while that many are held, and a transfer removes out_count_i of
// them, or more if they are there. ready_o depends on ready_i in the same cycle.
//
// Each output bit costs an IN:1 multiplexer. STEP divides that: it promises that the number of
// grains held whenever valid_o is high differs only by multiples of STEP, with in_count_i = IN.
// Each bit held costs a multiplexer too, with an input for every count that IN_COUNTS allows.
module ib_gearbox #(
  parameter int GRAIN = 160,
  parameter int IN = 3,
  parameter int OUT = 4,
  parameter int STEP = 1,
  parameter logic [IN:0] IN_COUNTS = '1,  // bit n: in_count_i may be n
  localparam int COUNT_BITS = $clog2(IN + OUT)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic                  valid_i,
  input  logic [COUNT_BITS-1:0] in_count_i,
  input  logic [IN*GRAIN-1:0]   data_i,
  output logic                  ready_o,

  output logic                  valid_o,
  output logic [OUT*GRAIN-1:0]  data_o,
  input  logic [COUNT_BITS-1:0] out_count_i,
  input  logic                  ready_i
);
  localparam int HELD_BITS = (IN + OUT - 1) * GRAIN;
  localparam int LEAST_FREE = (OUT - 1) % IN % STEP;
  localparam int POSITIONS = (IN - 1 - LEAST_FREE) / STEP + 1;
  localparam int INDEX_BITS = POSITIONS > 1 ? $clog2(POSITIONS) : 1;
  localparam int STEP_TWOS = $clog2(STEP & -STEP);

  if (GRAIN < 1 || IN < 1 || OUT < 1 || STEP < 1 || STEP > IN) begin : g_check
    $error("ib_gearbox: GRAIN, IN and OUT must be positive, and STEP from 1 to IN");
  end

  // An exact division by STEP is a shift and a product with the inverse of its odd part.
  function automatic int odd_part_inverse();
    for (int i = 1; i < 2 ** INDEX_BITS; i += 2) begin
      if (i * (STEP >> STEP_TWOS) % 2 ** INDEX_BITS == 1) return i;
    end
    return 1;
  endfunction
  localparam logic [INDEX_BITS-1:0] INVERSE = INDEX_BITS'(odd_part_inverse());

  logic [HELD_BITS-1:0] held_q, held_d;  // newest grain at the top
  logic [COUNT_BITS-1:0] free;
  logic [INDEX_BITS-1:0] position;

  ib_gearbox_level #(.IN(IN), .OUT(OUT)) u_level (
    .clk_i, .rst_i,
    .valid_i, .in_count_i, .ready_o,
    .valid_o, .out_count_i, .ready_i,
    .free_o(free)
  );

  if (IN_COUNTS == '1) begin : g_any_count
    ib_shifter #(.WIDTH(HELD_BITS), .STEP(GRAIN), .POSITIONS(IN + 1)) u_append (
      .index_i($clog2(IN + 1)'(in_count_i)), .data_i({data_i, held_q}), .data_o(held_d)
    );
  end else begin : g_few_counts
    always_comb begin
      held_d = '0;
      for (int n = 0; n <= IN; n++) begin
        if (IN_COUNTS[n] && in_count_i == COUNT_BITS'(n)) begin
          held_d |= HELD_BITS'({data_i, held_q} >> n * GRAIN);
        end
      end
    end
  end

  always_ff @(posedge clk_i) if (valid_i && ready_o) held_q <= held_d;

  assign position = INDEX_BITS'((free - COUNT_BITS'(LEAST_FREE)) >> STEP_TWOS) * INVERSE;

  ib_shifter #(.WIDTH(OUT * GRAIN), .STEP(STEP * GRAIN), .POSITIONS(POSITIONS)) u_oldest (
    .index_i(position),
    .data_i (held_q[LEAST_FREE*GRAIN+:(OUT+(POSITIONS-1)*STEP)*GRAIN]),
    .data_o
  );

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (valid_o) level_keeps_its_step: assert ((int'(free) - LEAST_FREE) % STEP == 0);
    end
  end
`endif
endmodule
