// Finds TS1 and TS2 among one lane's decoded symbols: a pulse two cycles after the word that
// completes COM, any one symbol, and six identifiers.
module ib_set_detector
  import ib_8b10b_pkg::*;
  import ib_ordered_set_pkg::*;
#(
  parameter int SYMBOLS = 16
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  logic [SYMBOLS-1:0][8:0] symbols_i,

  output logic                    ts1_o,
  output logic                    ts2_o
);
  localparam int PAST = HEADER_SYMBOLS - 1;

  typedef logic [PAST+SYMBOLS-1:0] history_t;  // earlier symbols, then this word's

  logic valid_q;
  history_t com_q, ts1_q, ts2_q;

  function automatic logic has_header(history_t com, history_t identifier);
    history_t starts = com;
    for (int i = 2; i < HEADER_SYMBOLS; i++) starts &= identifier >> i;
    return starts != '0;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    ts1_o <= valid_q && has_header(com_q, ts1_q);
    ts2_o <= valid_q && has_header(com_q, ts2_q);
    if (valid_i) begin
      com_q[PAST-1:0] <= com_q[SYMBOLS+:PAST];
      ts1_q[PAST-1:0] <= ts1_q[SYMBOLS+:PAST];
      ts2_q[PAST-1:0] <= ts2_q[SYMBOLS+:PAST];
      for (int i = 0; i < SYMBOLS; i++) begin
        com_q[PAST+i] <= symbols_i[i] == COM;
        ts1_q[PAST+i] <= symbols_i[i] == IDENTIFIERS[TS1];
        ts2_q[PAST+i] <= symbols_i[i] == IDENTIFIERS[TS2];
      end
    end
    if (rst_i) {valid_q, ts1_o, ts2_o, com_q} <= '0;
  end
endmodule
