// The CRC of a flow-control packet, with no register. On the wire it is {lpcrc_o, fields_i}.
module ib_lpcrc (
  input  logic [31:0] fields_i,
  output logic [15:0] lpcrc_o
);
  logic [15:0] remainder;

  ib_crc_network #(
    .IN_BITS(32), .OUT_BITS(16), .POLYNOMIAL(ib_headers_pkg::VCRC_POLYNOMIAL), .STEPS(32)
  ) u_network (
    .in_i (fields_i ^ 32'hffff),
    .out_o(remainder)
  );

  assign lpcrc_o = ~remainder;
endmodule
