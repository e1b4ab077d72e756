// Selects the WIDTH bits that start at bit index_i * STEP. With ROTATE, the input is just WIDTH
// bits and wraps round. Combinational: a stage of 4:1 multiplexers, one LUT each, for every two
// bits of the index. That should come straight from a register or an adder: synthesis works any
// other logic into the multiplexers, and doubles them.
module ib_shifter #(
  parameter int WIDTH = 480,
  parameter int STEP = 34,
  parameter int POSITIONS = 16,
  parameter bit ROTATE = 1'b0,
  localparam int IN_BITS = ROTATE ? WIDTH : WIDTH + (POSITIONS - 1) * STEP,
  localparam int INDEX_BITS = POSITIONS > 1 ? $clog2(POSITIONS) : 1
) (
  input  logic [INDEX_BITS-1:0] index_i,
  input  logic [IN_BITS-1:0]    data_i,
  output logic [WIDTH-1:0]      data_o
);
  localparam int DIGITS = (INDEX_BITS + 1) / 2;
  localparam int COPIES = ROTATE ? 4 : 1;

  logic [DIGITS-1:0][1:0] digits;

  assign digits = (2 * DIGITS)'(index_i);

  // The largest shift comes first, which keeps the later stages narrow. In a rotation it comes last:
  // if it has only two choices, its LUTs have inputs to spare for what follows.
  for (genvar d = 0; d < DIGITS; d++) begin : g_stage
    localparam int DIGIT = ROTATE ? DIGITS - 1 - d : d;
    localparam int SHIFT = STEP * 4 ** DIGIT;
    localparam int BITS = ROTATE ? WIDTH : WIDTH + SHIFT - STEP;

    logic [BITS+3*SHIFT-1:0] wide;
    logic [BITS-1:0] narrow;
    logic [1:0] digit;

    assign digit = digits[DIGIT];

    if (d == DIGITS - 1) begin : g_first
      assign wide = (BITS + 3 * SHIFT)'({COPIES{data_i}});
    end else begin : g_later
      // Without this, synthesis blends the stages and needs a tenth more LUTs.
      (* keep *) logic [(ROTATE ? BITS : BITS + 3 * SHIFT)-1:0] earlier;
      assign earlier = g_stage[d+1].narrow;
      assign wide = (BITS + 3 * SHIFT)'({COPIES{earlier}});
    end

    // As nested 2:1 multiplexers, bits would share halves, and synthesis would need more LUTs.
    always_comb begin
      narrow = '0;
      for (int i = 0; i < 4; i++) narrow |= wide[i*SHIFT+:BITS] & (digit == 2'(i) ? '1 : '0);
    end
  end

  assign data_o = g_stage[0].narrow;
endmodule
