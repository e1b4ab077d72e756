// What the transmit counters add in each cycle, two cycles after the fact. A packet counts as sent
// when its start goes to the line. Every other packet counts as a discard: those that were refused,
// and, at a flush, all that were still inside.
module ib_tx_events
  import ib_frame_pkg::*;
  import ib_headers_pkg::*;
  import ib_tx_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  logic                   flush_i,     // the word of the next cycle is the last to get out

  input  logic [SLOTS-1:0]       admitted_i,  // the last slots of packets
  input  logic [SLOTS-1:0]       dropped_i,
  input  logic                   blocked_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][3:0]  kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  output logic [3:0]             packets_o,
  output logic [3:0]             unicast_o,
  output logic [3:0]             multicast_o,
  output logic [5:0]             words_o,     // of 4 bytes, from the LRH to the ICRC
  output logic [15:0]            discards_o,
  output logic                   wait_o       // a word with no packet in it while some were blocked
);
  function automatic logic starts_multicast(logic [63:0] start_block);
    /* verilator lint_off UNUSEDSIGNAL */  // only the DLID matters
    lrh_t lrh = lrh_from_wire(start_block >> 8);
    /* verilator lint_on UNUSEDSIGNAL */
    return is_multicast(lrh.dlid);
  endfunction

  function automatic logic [5:0] words_of(logic [5:0] whole_slots);
    return 6'({ib_logic_pkg::count_of_six(whole_slots), 1'b0});
  endfunction

  logic [2:0] admitted_q, packets_q, multicast_q;
  logic [4:0] dropped_q;
  logic [5:0] words_q;
  logic [1:0] flush_q;
  logic wait_q;
  logic [15:0] inside_q, still_inside;

  assign still_inside = inside_q + 16'(admitted_q) - 16'(packets_q);

  always_ff @(posedge clk_i) begin
    automatic logic [15:0] starts = '0, multicast = '0, whole = '0, half = '0, ends = '0;
    if (valid_i) begin
      for (int s = 0; s < SLOTS; s++) begin
        starts[s]    = kinds_i[s] == START;
        multicast[s] = starts[s] && starts_multicast(data_i[s]);
        whole[s]     = kinds_i[s] == START || kinds_i[s] == DATA;
        half[s]      = kinds_i[s] == END8;
        ends[s]      = kinds_i[s] == END8 || kinds_i[s] == END4;
      end
    end
    admitted_q  <= count_spaced(16'(admitted_i));
    dropped_q   <= 5'($countones(dropped_i));
    packets_q   <= count_spaced(starts);
    multicast_q <= count_spaced(multicast);
    words_q     <= words_of(whole[5:0]) + words_of(whole[11:6]) + words_of(6'(whole[15:12])) +
                   6'(count_spaced(half));
    wait_q      <= valid_i && blocked_i && (whole | ends) == '0;
    flush_q     <= {flush_q[0], flush_i};

    packets_o   <= 4'(packets_q);
    unicast_o   <= 4'(packets_q) - 4'(multicast_q);
    multicast_o <= 4'(multicast_q);
    words_o     <= words_q;
    wait_o      <= wait_q;
    discards_o  <= 16'(dropped_q) + (flush_q[1] ? still_inside : '0);
    inside_q    <= flush_q[1] ? '0 : still_inside;

    if (rst_i) begin
      {admitted_q, dropped_q, packets_q, multicast_q, words_q, wait_q, flush_q, inside_q} <= '0;
      {packets_o, unicast_o, multicast_o, words_o, discards_o, wait_o} <= '0;
    end
  end
endmodule
