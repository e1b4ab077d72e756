// Scrambles or descrambles the payloads of one lane's blocks, and leaves their sync headers.
// One cycle.
module ib_block_scrambler #(
  parameter int BLOCKS = 2,
  parameter bit DESCRAMBLE = 1'b0
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  logic [BLOCKS-1:0][65:0] blocks_i,

  output logic                    valid_o,
  output logic [BLOCKS-1:0][65:0] blocks_o
);
  logic [BLOCKS-1:0][63:0] payloads, results;

  for (genvar b = 0; b < BLOCKS; b++) begin : g_block
    logic [1:0] header_q;
    always_ff @(posedge clk_i) header_q <= blocks_i[b][1:0];
    assign payloads[b] = blocks_i[b][65:2];
    assign blocks_o[b] = {results[b], header_q};
  end

  ib_scrambler #(.WIDTH(64 * BLOCKS), .DESCRAMBLE(DESCRAMBLE)) u_scrambler (
    .clk_i, .rst_i, .valid_i, .data_i(payloads), .valid_o, .data_o(results)
  );
endmodule
