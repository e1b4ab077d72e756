// Restores four 66-bit blocks from each 257 bits, as IEEE 802.3 Clause 119 does. One cycle.
// Invalid sync headers go to every block of a word that comes with damaged_i, to the blocks of a
// group that is marked as an error, and to a first control block whose type does not exist.
module ib_256b257b_decoder #(
  parameter int GROUPS = 2
) (
  input  logic                      clk_i,
  input  logic                      rst_i,

  input  logic                      valid_i,
  input  logic                      damaged_i,
  input  logic [GROUPS-1:0][256:0]  groups_i,

  output logic                      valid_o,
  output logic [4*GROUPS-1:0][1:0]  headers_o,
  output logic [4*GROUPS-1:0][63:0] payloads_o
);
  import ib_64b66b_pkg::*;

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && !rst_i;
    if (valid_i) begin
      for (int g = 0; g < GROUPS; g++) begin
        logic [3:0][63:0] in_place, moved;
        logic [3:0] is_data;
        logic shifted, invalid;
        in_place = groups_i[g][256:1];
        moved = in_place >> 4;
        shifted = !groups_i[g][0];
        is_data = shifted ? in_place[0][3:0] : 4'b1111;
        invalid = damaged_i || (shifted && &is_data);

        for (int b = 0; b < 4; b++) begin
          logic first_control;
          first_control = shifted && (!is_data[b] || b == 3);
          shifted &= !first_control;
          if (first_control) begin
            payloads_o[4*g+b] <= {in_place[b][63:8], type_of_low_nibble(moved[b][3:0])};
          end else begin
            payloads_o[4*g+b] <= shifted ? moved[b] : in_place[b];
          end
          if (invalid || (first_control && moved[b][3:0] == '0)) headers_o[4*g+b] <= SYNC_INVALID;
          else headers_o[4*g+b] <= is_data[b] ? SYNC_DATA : SYNC_CONTROL;
        end
      end
    end
  end
endmodule
