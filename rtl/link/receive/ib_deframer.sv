// Frame blocks to a slot stream, with any number of frames in a word.
// Block n gives its bytes 1 to 7, and block n + 1 its byte 0, to one slot. So the stream lies one
// slot later than the blocks, and the last block of a word waits for the next word.
// Whatever arrives, every first slot has a last one: a packet that meets any block but data or an
// end stops there as broken. While enable_i is low the input counts as idle. Latency is 1 cycle.
// The bytes after a packet's end are zero.
module ib_deframer
  import ib_frame_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,
  input  logic enable_i,

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][ 3:0] kinds_i,
  input  logic [SLOTS-1:0][63:0] data_i,

  // The masks are zero while valid_o is low.
  output logic                   valid_o,
  output logic [SLOTS-1:0][63:0] data_o,
  output logic [SLOTS-1:0]       keep_o,
  output logic [SLOTS-1:0]       first_o,
  output logic [SLOTS-1:0]       last_o,
  output logic [SLOTS-1:0]       six_o,
  output logic [SLOTS-1:0]       broken_o,  // a last slot with no end delimiter
  output logic [SLOTS-1:0]       marked_o,  // a last slot ended by EBP
  output logic [SLOTS-1:0]       flow_o,    // bytes 0 to 5 are a flow-control packet
  output logic [SLOTS-1:0]       stray_o    // the next block begins a frame that has no start
);
  function automatic logic is_end(logic [3:0] kind);
    return kind inside {END4, END8, BAD4, BAD8};
  endfunction

  logic [3:0] held_kind_q;
  logic [55:0] held_data_q;
  logic open_q;  // the held block continues a packet

  logic advance;
  logic [SLOTS:0][3:0] kinds;
  logic [SLOTS:0] open;
  logic [SLOTS-1:0] first, ends, goes_on, keep, six, marked, flow, stray;

  assign advance = valid_i || !enable_i;
  assign kinds   = {enable_i ? kinds_i : {SLOTS{IDLE}}, held_kind_q};

  always_comb begin
    for (int s = 0; s < SLOTS; s++) begin
      first[s] = kinds[s] == START;
      ends[s] = is_end(kinds[s]);
      goes_on[s] = !ends[s] && (kinds[s+1] == DATA || is_end(kinds[s+1]));
      six[s] = kinds[s] inside {END8, BAD8};
      marked[s] = kinds[s] inside {BAD4, BAD8};
      flow[s] = kinds[s] == LINK;
      stray[s] = (kinds[s] inside {IDLE, LINK} || ends[s]) &&
          !(kinds[s+1] inside {IDLE, LINK, START});
    end
  end

  assign open = {SLOTS'(ib_logic_pkg::flag_after(16'(SLOTS'(first & goes_on)), 16'(goes_on), open_q)),
                 open_q};
  assign keep = first | open[SLOTS-1:0];

  always_ff @(posedge clk_i) begin
    {valid_o, keep_o, first_o, last_o, six_o, broken_o, marked_o, flow_o, stray_o} <= '0;
    if (valid_i) held_data_q <= data_i[SLOTS-1][63:8];
    data_o <= (SLOTS * 64)'({data_i, held_data_q});
    for (int s = 0; s < SLOTS; s++) begin
      if (!goes_on[s] && !flow[s]) data_o[s][63:48] <= '0;
      if (!goes_on[s] && !flow[s] && !six[s]) data_o[s][47:16] <= '0;
    end
    if (rst_i) begin
      held_kind_q <= IDLE;
      open_q <= 1'b0;
    end else if (advance) begin
      held_kind_q <= kinds[SLOTS];
      open_q <= open[SLOTS];
      valid_o <= 1'b1;
      keep_o <= keep;
      first_o <= first;
      last_o <= keep & ~goes_on;
      six_o <= keep & six;
      broken_o <= keep & ~goes_on & ~ends;
      marked_o <= keep & marked;
      flow_o <= flow;
      stray_o <= stray;
    end
  end

endmodule
