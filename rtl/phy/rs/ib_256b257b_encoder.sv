// Transcodes each four 66-bit blocks into 257 bits, as IEEE 802.3 Clause 119 does. One cycle.
module ib_256b257b_encoder #(
  parameter int GROUPS = 2
) (
  input  logic                      clk_i,
  input  logic                      rst_i,

  input  logic                      valid_i,
  input  logic [4*GROUPS-1:0][1:0]  headers_i,
  input  logic [4*GROUPS-1:0][63:0] payloads_i,

  output logic                      valid_o,
  output logic [GROUPS-1:0][256:0]  groups_o
);
  function automatic logic [256:0] transcoded(logic [3:0][1:0] headers, logic [255:0] payloads);
    logic [3:0] is_data;
    logic [255:0] moved, flagged;
    logic legal;
    legal = 1'b1;
    for (int b = 0; b < 4; b++) begin
      is_data[b] = headers[b][1];
      legal &= ^headers[b];
    end
    if (legal && &is_data) return {payloads, 1'b1};

    // The flags push up all that comes before the nibble that is left out.
    if (!legal || !is_data[0]) moved = {248'b0, {8{1'b1}}};
    else if (!is_data[1]) moved = {184'b0, {72{1'b1}}};
    else if (!is_data[2]) moved = {120'b0, {136{1'b1}}};
    else moved = {56'b0, {200{1'b1}}};
    flagged = {payloads[251:0], legal ? is_data : 4'b1111};
    return {(flagged & moved) | (payloads & ~moved), 1'b0};
  endfunction

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i && !rst_i;
    if (valid_i) begin
      for (int g = 0; g < GROUPS; g++) begin
        groups_o[g] <= transcoded(headers_i[4*g+:4], payloads_i[4*g+:4]);
      end
    end
  end
endmodule
