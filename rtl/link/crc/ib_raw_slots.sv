// Marks the slots of a word that belong to raw packets, through logic.
module ib_raw_slots #(
  parameter int SLOTS = 8
) (
  input logic clk_i,
  input logic rst_i,

  input logic                   valid_i,
  input logic [SLOTS-1:0][63:0] data_i,
  input logic [SLOTS-1:0]       first_i,

  output logic [SLOTS-1:0] raw_o
);
  import ib_headers_pkg::*;

  logic open_is_raw_q;
  logic [SLOTS-1:0] raises, holds;
  logic [SLOTS:0] sum;

  // The mark rises at a raw LRH and holds until another LRH, just as an adder's carry does.
  always_comb begin
    for (int s = 0; s < SLOTS; s++) raises[s] = first_i[s] && is_raw(lnh_of(data_i[s]));
    holds = raises | ~first_i;
    sum = {1'b0, raises} + {1'b0, holds} + (SLOTS + 1)'(open_is_raw_q);
    raw_o = SLOTS'((sum ^ {1'b0, raises ^ holds}) >> 1);
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) open_is_raw_q <= 1'b0;
    else if (valid_i) open_is_raw_q <= raw_o[SLOTS-1];
  end
endmodule
