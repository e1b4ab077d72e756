// Turns SLOTS 66-bit blocks into frame blocks, by the table in ib_block_map_pkg. One cycle.
// A block that ib_block_encoder would not have sent, down to its zero bytes, is an ERROR.
module ib_block_decoder #(
  parameter int SLOTS = 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][1:0]  headers_i,
  input  logic [SLOTS-1:0][63:0] payloads_i,

  output logic                   valid_o,
  output logic [SLOTS-1:0][3:0]  kinds_o,
  output logic [SLOTS-1:0][63:0] data_o
);
  import ib_64b66b_pkg::*;
  import ib_block_map_pkg::*;
  import ib_frame_pkg::*;

  // The low nibble alone names the type, so that the data need not wait for the checks.
  function automatic logic [3:0] kind_named(logic [3:0] nibble);
    for (int kind = int'(START); kind <= int'(LINK); kind++) begin
      if (nibble == 4'(type_of(4'(kind)))) return 4'(kind);
    end
    return IDLE;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && !rst_i;
    if (valid_i) begin
      for (int slot = 0; slot < SLOTS; slot++) begin
        logic [63:0] payload, in_place, moved;
        logic [3:0] kind;
        logic illegal;
        payload = payloads_i[slot];
        {kind, in_place, moved, illegal} = {DATA, {64{1'b1}}, 64'b0, headers_i[slot][0]};
        if (!headers_i[slot][1]) begin
          kind = kind_named(payload[3:0]);
          in_place = bits_of(bytes_in_place(kind));
          moved = bits_of(bytes_moved(kind));
          illegal = !headers_i[slot][0] ||
                    (payload & ~(in_place | moved << 8)) != 64'(type_of(kind));
        end
        kinds_o[slot] <= illegal ? ERROR : kind;
        data_o[slot]  <= ((payload & in_place) | (payload >> 8 & moved)) & {64{!illegal}};
      end
    end
  end
endmodule
