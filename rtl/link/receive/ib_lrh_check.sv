// The receive checks that need only the LRH and the length that arrived, for every packet in a
// word. Two cycles after a word, vl_o holds for each slot of a packet, and the other outputs for
// each last slot. A packet meets the settings of the cycle in which its LRH arrives.
module ib_lrh_check
  import ib_headers_pkg::*;
  import ib_logic_pkg::*;
  import ib_rx_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,

  input  logic [15:0] lid_i,
  input  logic [ 2:0] lmc_i,
  input  logic        any_dlid_i,     // as a switch port: every DLID but 0
  input  logic [10:0] max_pkt_len_i,
  input  logic [15:0] open_vls_i,     // those that may receive now

  input  logic                   valid_i,
  input  logic [SLOTS-1:0][63:0] data_i,
  input  logic [SLOTS-1:0]       first_i,
  input  logic [SLOTS-1:0]       six_i,

  output logic [SLOTS-1:0][ 3:0] vl_o,
  output logic [SLOTS-1:0][ 3:0] verdict_o,   // a verdict_e
  output logic [SLOTS-1:0][10:0] pkt_len_o,
  output logic [SLOTS-1:0]       multicast_o
);
  localparam int INDEX_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1;

  typedef struct packed {
    verdict_e    verdict;
    logic [3:0]  vl;
    logic [10:0] pkt_len;
    logic        multicast;
  } summary_t;

  function automatic summary_t summarize(logic [63:0] slot);
    /* verilator lint_off UNUSEDSIGNAL */  // SL, SLID and the reserved bits are not checked
    lrh_t lrh = lrh_from_wire(slot);
    /* verilator lint_on UNUSEDSIGNAL */
    logic management = lrh.vl == 4'd15;
    logic permissive = lrh.dlid == 16'hffff;
    logic multicast = is_multicast(lrh.dlid);
    logic own = is_own_lid(lrh.dlid, lid_i, lmc_i);
    logic wanted = any_dlid_i || (permissive ? management : multicast || own);
    logic too_short = !at_most(16'(min_pkt_len(lrh.lnh)), 16'(lrh.pkt_len));
    logic too_long = !at_most(16'(lrh.pkt_len), 16'(max_pkt_len_i));
    verdict_e verdict;
    priority case (1'b1)
      lrh.lver != '0:                                  verdict = RX_LVER;
      too_short:                                       verdict = RX_LENGTH;
      too_long:                                        verdict = RX_MTU;
      lrh.dlid == '0 || !wanted:                       verdict = RX_DLID;
      !open_vls_i[lrh.vl] || management && multicast:  verdict = RX_VL;
      management && lrh.lnh != LNH_LOCAL:              verdict = RX_VL15_GRH;
      default:                                         verdict = RX_ACCEPTED;
    endcase
    return '{verdict: verdict, vl: lrh.vl, pkt_len: lrh.pkt_len, multicast: multicast};
  endfunction

  // First cycle: judge each LRH, and find for each slot the one that governs it.
  logic valid_q;
  summary_t summaries_q[SLOTS];
  logic [SLOTS-1:0] six_q, began_here_q;
  logic [INDEX_BITS-1:0] start_q[SLOTS];

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    if (valid_i) begin
      automatic logic began = 1'b0;
      automatic logic [INDEX_BITS-1:0] start = '0;
      for (int s = 0; s < SLOTS; s++) begin
        if (first_i[s]) begin
          summaries_q[s] <= summarize(data_i[s]);
          began = 1'b1;
          start = INDEX_BITS'(s);
        end
        began_here_q[s] <= began;
        start_q[s] <= start;
      end
      six_q <= six_i;
    end
  end

  // Second cycle: a packet must end PktLen / 2 slots after its first, with six bytes if PktLen is
  // odd. One that runs over several words is carried from each to the next.
  summary_t carried_q;
  logic [10:0] due_q;  // where it must end, counted from this word's slot 0; stops once negative

  always_ff @(posedge clk_i) begin
    if (valid_q) begin
      for (int s = 0; s < SLOTS; s++) begin
        automatic summary_t here = summaries_q[start_q[s]];
        automatic summary_t summary = began_here_q[s] ? here : carried_q;
        automatic logic [INDEX_BITS-1:0] distance = INDEX_BITS'(s) - start_q[s];
        automatic logic due = began_here_q[s] ? here.pkt_len[10:1] == 10'(distance)
                                              : due_q == 11'(s);
        automatic logic exact = due && six_q[s] == summary.pkt_len[0];
        verdict_o[s] <= exact || summary.verdict == RX_LVER ? summary.verdict : RX_LENGTH;
        vl_o[s] <= summary.vl;
        pkt_len_o[s] <= summary.pkt_len;
        multicast_o[s] <= summary.multicast;
      end
      if (began_here_q[SLOTS-1]) begin
        automatic summary_t newest = summaries_q[start_q[SLOTS-1]];
        carried_q <= newest;
        due_q <= 11'(newest.pkt_len[10:1]) + 11'(start_q[SLOTS-1]) - 11'(SLOTS);
      end else if (!due_q[10]) begin
        due_q <= due_q - 11'(SLOTS);
      end
    end
  end

endmodule
