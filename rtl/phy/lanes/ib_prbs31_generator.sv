// Sends PRBS31 (x^31 + x^28 + 1, inverted), bit 0 first: a word one cycle after each request.
module ib_prbs31_generator #(
  parameter int WIDTH = 160
) (
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             request_i,
  output logic             valid_o,
  output logic [WIDTH-1:0] data_o
);
  import ib_prbs31_pkg::*;

  history_t history_q;

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      valid_o   <= 1'b0;
      history_q <= '1;
    end else begin
      valid_o <= request_i;
      if (request_i) begin
        logic [WIDTH-1:0] word;
        word = WIDTH'(following(history_q));
        data_o    <= ~word;
        history_q <= ORDER'({word, history_q} >> WIDTH);
      end
    end
  end
endmodule
