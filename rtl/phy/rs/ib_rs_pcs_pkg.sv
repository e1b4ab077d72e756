// The line format of the RS coding sublayer. Markers and dealing are Lemni's own; the model's copy
// of them is rs_pcs_format.hpp. A frame is one codeword, or two interleaved symbol by symbol.
package ib_rs_pcs_pkg;
  localparam int GROUP_BITS = 257;
  localparam int MARKER_BITS = 320;

  // The marker is the start of the sequence m[i + 9] = m[i] ^ m[i + 4], which opens with nine
  // ones. Any nine of its bits tell their own place.
  function automatic logic [8:0] marker_step(logic [8:0] bits);
    return {bits[0] ^ bits[4], bits[8:1]};
  endfunction

  function automatic logic [8:0] marker_bits_at(int place);
    logic [8:0] bits;
    bits = '1;
    for (int i = 0; i < place; i++) bits = marker_step(bits);
    return bits;
  endfunction

  function automatic logic [MARKER_BITS-1:0] marker();
    logic [MARKER_BITS-1:0] bits;
    bits = '1;
    for (int i = 9; i < MARKER_BITS; i++) bits[i] = bits[i-9] ^ bits[i-5];
    return bits;
  endfunction

  // Words of a lane between two markers: whole frames at every width.
  function automatic int words_between_markers(int n, int serdes_bits);
    return (n < 512 ? 2 : 1) * n * MARKER_BITS / serdes_bits;
  endfunction

  // Symbols go to the lanes in turn. With interleave, neighbours swap in every other round, so
  // that each lane alternates between the two codewords.
  function automatic int lane_of(int symbol, int width, int interleave);
    return interleave == 2 && width > 1 ? (symbol % width) ^ (symbol / width % 2) : symbol % width;
  endfunction

  // Bits of a frame that carry 257-bit groups. RS(272,258) has a zero symbol after them.
  function automatic int message_bits(int k, int interleave);
    return 10 * k / GROUP_BITS * GROUP_BITS * interleave;
  endfunction

  function automatic int beats_of(int total, int each);
    return (total + each - 1) / each;
  endfunction

  // What the last of those beats holds.
  function automatic int tail_of(int total, int each);
    return (total - 1) % each + 1;
  endfunction

  function automatic int gcd(int a, int b);
    int larger, smaller, rest;
    larger  = a;
    smaller = b;
    while (smaller != 0) begin
      rest = larger % smaller;
      larger = smaller;
      smaller = rest;
    end
    return larger;
  endfunction

  // The most symbols that divide a beat, a frame and a word on all lanes at every width.
  function automatic int lane_grain(int frame_symbols, int symbols, int widths, int serdes_bits);
    int grain;
    grain = gcd(frame_symbols, symbols);
    for (int width = 1; width <= 12; width++) begin
      if (ib_mode_pkg::offers(widths, width)) grain = gcd(grain, width * serdes_bits / 10);
    end
    return grain;
  endfunction

  // The STEP of an ib_gearbox that cuts the same `total` bits into words again and again.
  function automatic int gearbox_step(int in_bits, int out_bits, int total);
    int step, shift;
    step = 0;
    for (int start = 0; start < total; start += out_bits) begin
      shift = (start + out_bits - 1) % in_bits - (out_bits - 1) % in_bits;
      step  = gcd(step, shift < 0 ? -shift : shift);
    end
    return step == 0 ? in_bits : step;
  endfunction

  function automatic bit is_code(int n, int k);
    return (k == 514 && (n == 528 || n == 544)) || (n == 271 && k == 257) || (n == 272 && k == 258);
  endfunction
endpackage
