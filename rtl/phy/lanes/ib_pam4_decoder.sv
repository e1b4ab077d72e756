// Undoes ib_pam4_encoder: g[i] = p[i] + p[i-1] mod 4, then the Gray code. A word takes one cycle.
// While enable_i is low, words pass unchanged.
module ib_pam4_decoder #(
  parameter int WIDTH = 160
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic             enable_i,

  input  logic             valid_i,
  input  logic [WIDTH-1:0] levels_i,

  output logic             valid_o,
  output logic [WIDTH-1:0] bits_o
);
  localparam logic [WIDTH-1:0] HIGH = {(WIDTH / 2) {2'b01}};

  logic [1:0] last_level_q;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i;
    if (valid_i) begin
      logic [WIDTH-1:0] earlier, sum;
      earlier = {levels_i[WIDTH-3:0], last_level_q};
      sum = levels_i ^ earlier ^ (((levels_i & earlier) >> 1) & HIGH);
      bits_o <= enable_i ? sum ^ ((sum & HIGH) << 1) : levels_i;
      last_level_q <= levels_i[WIDTH-1-:2];
    end
    if (rst_i) {valid_o, last_level_q} <= '0;
  end
endmodule
