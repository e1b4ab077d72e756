// What the blocks of the receive path share: verdicts, and the rules that size buffers.
package ib_rx_pkg;

  // What became of a packet. When several checks fail, the lowest code is the one counted.
  typedef enum logic [3:0] {
    RX_ACCEPTED,
    RX_DELIMITER,     // no end, no start, or an error block
    RX_MARKED_BAD,    // ended by EBP
    RX_VCRC,
    RX_ICRC,
    RX_LVER,
    RX_LENGTH,        // PktLen is too small, or is not the length that arrived
    RX_MTU,
    RX_DLID,
    RX_VL,            // not operational, not allowed in this port state, or multicast on VL15
    RX_VL15_GRH,      // on VL15 with any LNH but the local one
    RX_OVERRUN,       // the peer sent without credit
    RX_VL15_DROPPED
  } verdict_e;

  localparam int VERDICTS = int'(RX_VL15_DROPPED) + 1;

  // The most buffer words that a packet takes for each of its 64-byte blocks, at any alignment,
  // rounded up to a power of two.
  function automatic int words_per_block(int bytes);
    return bytes == 8 ? 8 : bytes == 32 ? 4 : 2;
  endfunction

  // Enough for one VL to fill the line with the shortest packets over a 250-cycle round trip.
  function automatic int default_words(int bytes);
    return bytes == 128 ? 4096 : 2048;
  endfunction

  // Room for a largest packet at any alignment, and at least the depth of one block RAM.
  function automatic int default_vl15_words(int bytes, int mtu);
    return (mtu + 128) / bytes < 512 ? 512 : 1024;
  endfunction

  // The AXI4-Stream byte enables of one slot.
  function automatic logic [7:0] slot_tkeep(logic keep, logic last, logic six);
    return last ? (six ? 8'h3f : 8'h03) : {8{keep}};
  endfunction

  // Adds the values of the slots where accepted packets end. No such packet is shorter than three
  // slots, so three neighbours need an OR and no adder.
  function automatic logic [10:0] sum_at(logic [15:0] ends, logic [15:0][10:0] values);
    logic [10:0] sum = '0;
    for (int group = 0; group < 16; group += 3) begin
      logic [10:0] value = '0;
      for (int s = group; s < group + 3 && s < 16; s++) value |= ends[s] ? values[s] : '0;
      sum += value;
    end
    return sum;
  endfunction

endpackage
