// The 64B/66B block formats of IEEE 802.3 Clause 49. Bit 0 is first on the wire.
package ib_64b66b_pkg;
  // verilator lint_off UNUSEDPARAM
  localparam logic [1:0] SYNC_DATA = 2'b10;
  localparam logic [1:0] SYNC_CONTROL = 2'b01;
  localparam logic [1:0] SYNC_INVALID = 2'b11;

  // Block types, named for the two halves of the XGMII word that they carry.
  localparam logic [7:0] TYPE_CONTROL = 8'h1e;
  localparam logic [7:0] TYPE_CONTROL_ORDERED = 8'h2d;
  localparam logic [7:0] TYPE_CONTROL_START = 8'h33;
  localparam logic [7:0] TYPE_ORDERED_START = 8'h66;
  localparam logic [7:0] TYPE_ORDERED_ORDERED = 8'h55;
  localparam logic [7:0] TYPE_START = 8'h78;
  localparam logic [7:0] TYPE_ORDERED_CONTROL = 8'h4b;
  // Indexed by the number of data bytes before the terminate character.
  localparam logic [7:0][7:0] TYPE_TERMINATE = 64'hff_e1_d2_cc_b4_aa_99_87;

  localparam logic [6:0] CODE_ERROR = 7'h1e;
  localparam logic [63:0] ERROR_PAYLOAD = {{8{CODE_ERROR}}, TYPE_CONTROL};
  // verilator lint_on UNUSEDPARAM

  // The fifteen types are the nonzero words of an (8,4) code, so either nibble names the type.
  function automatic logic [7:0] type_of_low_nibble(logic [3:0] low);
    return {low ^ {4{^low}}, low};
  endfunction
endpackage
