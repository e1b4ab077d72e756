// Block RAM like ib_ram, whose words are written byte by byte.
module ib_byte_ram #(
  parameter int BYTES = 8,
  parameter int DEPTH = 512
) (
  input  logic                     clk_i,

  input  logic [BYTES-1:0]         write_i,
  input  logic [$clog2(DEPTH)-1:0] write_address_i,
  input  logic [BYTES-1:0][7:0]    write_data_i,

  input  logic                     read_i,
  input  logic [$clog2(DEPTH)-1:0] read_address_i,
  output logic [BYTES-1:0][7:0]    read_data_o
);
  // No reader uses a word in the cycle in which it is written.
  (* no_rw_check *) logic [8*BYTES-1:0] words_q[DEPTH];

  always_ff @(posedge clk_i) begin
    for (int b = 0; b < BYTES; b++) begin
      if (write_i[b]) words_q[write_address_i][8*b+:8] <= write_data_i[b];
    end
    if (read_i) read_data_o <= words_q[read_address_i];
  end
endmodule
