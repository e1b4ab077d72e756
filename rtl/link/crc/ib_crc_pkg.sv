// What the CRC engines have in common.
package ib_crc_pkg;
  // A legal packet fills at least three slots, so three slots in a row hold at most one CRC field
  // of each kind, and can share the logic that finishes it.
  localparam int GROUP_SLOTS = 3;

  function automatic int groups(int slots);
    return (slots + GROUP_SLOTS - 1) / GROUP_SLOTS;
  endfunction

  // How many results an engine gives for each word.
  function automatic int results(int slots, int any_slot, int check_only);
    return check_only != 0 ? slots : any_slot != 0 ? groups(slots) : 1;
  endfunction

  // A CRC register that starts as all ones, after `steps` zero bits, or before if it is negative.
  // For constants only.
  function automatic logic [31:0] shifted_ones(int width, logic [31:0] polynomial, int steps);
    logic [31:0] state = 32'hffff_ffff >> (32 - width);
    for (int i = 0; i < steps; i++) state = state[0] ? state >> 1 ^ polynomial : state >> 1;
    for (int i = 0; i > steps; i--) begin
      state = state[width-1] ? (state ^ polynomial) << 1 | 32'd1 : state << 1;
    end
    return state;
  endfunction
endpackage
