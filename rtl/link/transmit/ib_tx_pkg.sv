// Sizes that the blocks of the transmit path share.
package ib_tx_pkg;
  // The 64-byte flow-control blocks of one grant: a largest packet and the short ones beside it.
  localparam int BLOCK_BITS = 7;

  // Cycles from ib_tx_admit's output to the frame blocks: the latency of ib_crc_insert.
  localparam int CRC_CYCLES = 3;

  function automatic int max_pkt_len(int mtu);
    return (mtu + 124) / 4;
  endfunction

  // The most words that a packet touches, at any alignment.
  function automatic int packet_words(int bytes, int mtu);
    return (max_pkt_len(mtu) / 2 + bytes / 8 - 1) / (bytes / 8) + 1;
  endfunction

  // A ring that fills the line holds one packet leaving, one arriving, and the pipeline between.
  function automatic int ring_words(int bytes, int mtu);
    return 2 ** $clog2(2 * packet_words(bytes, mtu) + 24);
  endfunction

  // The slots of a word from `from` up to, but not including, `to`.
  function automatic logic [15:0] slots_between(logic [4:0] from, logic [4:0] to);
    return 16'hffff << from & ~(16'hffff << to);
  endfunction

  // Counts marks of which any three neighbours hold at most one, as the ends of packets do.
  function automatic logic [2:0] count_spaced(logic [15:0] marks);
    logic [17:0] padded = 18'(marks);
    logic [5:0] groups;
    for (int g = 0; g < 6; g++) groups[g] = |padded[3*g+:3];
    return ib_logic_pkg::count_of_six(groups);
  endfunction
endpackage
