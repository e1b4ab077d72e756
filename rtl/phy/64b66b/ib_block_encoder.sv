// Turns SLOTS frame blocks into 66-bit blocks, by the table in ib_block_map_pkg. One cycle.
// A kind that cannot be sent becomes the error block.
module ib_block_encoder #(
  parameter int SLOTS = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][3:0]  kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  output logic                   valid_o,
  output logic [SLOTS-1:0][1:0]  headers_o,
  output logic [SLOTS-1:0][63:0] payloads_o
);
  import ib_64b66b_pkg::*;
  import ib_block_map_pkg::*;

  function automatic logic [63:0] control_payload(logic [3:0] kind, logic [63:0] data);
    if (kind >= ib_frame_pkg::ERROR) return ERROR_PAYLOAD;
    return 64'(type_of(kind)) | (data & bits_of(bytes_in_place(kind))) |
           ((data & bits_of(bytes_moved(kind))) << 8);
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && !rst_i;
    if (valid_i) begin
      for (int slot = 0; slot < SLOTS; slot++) begin
        if (kinds_i[slot] == ib_frame_pkg::DATA) begin
          headers_o[slot]  <= SYNC_DATA;
          payloads_o[slot] <= data_i[slot];
        end else begin
          headers_o[slot]  <= SYNC_CONTROL;
          payloads_o[slot] <= control_payload(kinds_i[slot], data_i[slot]);
        end
      end
    end
  end
endmodule
