// Works out the error value at each root, a root a cycle, and gives a beat's values WAIT + 7 cycles
// after its roots came; other symbols are anything. No root may have to wait more than WAIT cycles,
// and a word may begin no sooner than T cycles after the one before it began.
module ib_rs_error_values #(
  parameter int T = 7,
  parameter int BEATS = 11,
  parameter int SYMBOLS = 48,
  parameter int WAIT = 6
) (
  input  logic                     clk_i,
  input  logic                     rst_i,

  input  logic                     valid_i,
  input  logic [$clog2(BEATS)-1:0] beat_i,
  input  logic [SYMBOLS-1:0]       roots_i,
  input  logic [T-1:0][9:0]        evaluator_i,   // taken with beat 0
  input  logic [(T+1)/2-1:0][9:0]  derivative_i,  // taken with beat 0

  output logic [SYMBOLS-1:0][9:0]  values_o
);
  import ib_gf_pkg::symbol_t;

  localparam int FORNEY_LATENCY = 4;
  localparam int TIME_BITS = $clog2(WAIT + 2);

  typedef logic [TIME_BITS-1:0] time_t;
  typedef struct packed {
    logic odd_word;
    time_t arrival;
    logic [$clog2(BEATS)-1:0] beat;
  } label_t;
  typedef struct packed {
    logic valid;
    label_t label;
    logic [$clog2(SYMBOLS)-1:0] symbol;
  } root_t;
  typedef struct packed {
    logic odd_word;
    symbol_t [T-1:0] evaluator;
    symbol_t [(T+1)/2-1:0] derivative;
  } word_t;

  // A word's polynomials take over with its first root, which may leave the queue two cycles after
  // the next word has begun.
  word_t newest_q, newer_q;
  /* verilator lint_off UNUSEDSIGNAL */  // the labels serve only on the way
  word_t word_q;
  root_t root, solved;
  /* verilator lint_on UNUSEDSIGNAL */
  time_t now_q, due_q;
  symbol_t value;
  logic begins, odd_word;

  assign begins   = valid_i && beat_i == 0;
  assign odd_word = newest_q.odd_word != begins;

  always_ff @(posedge clk_i) begin
    if (begins) newest_q <= {odd_word, evaluator_i, derivative_i};
    newer_q <= newest_q;
    if (root.valid && root.label.odd_word == newer_q.odd_word) word_q <= newer_q;
    now_q <= now_q + 1'b1;
    due_q <= due_q + 1'b1;
    if (rst_i) {newest_q.odd_word, now_q, due_q} <= {1'b0, time_t'(WAIT + 7), time_t'(0)};
  end

  ib_rs_root_queue #(.ROOTS(WAIT + 1), .LABEL_BITS($bits(label_t)), .SYMBOLS(SYMBOLS)) u_queue (
    .clk_i,
    .rst_i,
    .push_i  (valid_i && roots_i != 0),
    .label_i ({odd_word, now_q, beat_i}),
    .roots_i,
    .valid_o (root.valid),
    .label_o (root.label),
    .symbol_o(root.symbol)
  );

  ib_rs_forney #(.T(T), .BEATS(BEATS), .SYMBOLS(SYMBOLS)) u_forney (
    .clk_i,
    .beat_i      (root.label.beat),
    .symbol_i    (root.symbol),
    .evaluator_i (word_q.evaluator),
    .derivative_i(word_q.derivative),
    .value_o     (value)
  );

  // A write left over from before a reset lands before any of the next word's.
  ib_delay #(.WIDTH($bits(root_t)), .CYCLES(FORNEY_LATENCY)) u_root (
    .clk_i,
    .rst_i (1'b0),
    .data_i(root),
    .data_o(solved)
  );

  for (genvar i = 0; i < SYMBOLS; i++) begin : g_symbol
    symbol_t values[2**TIME_BITS];

    always_ff @(posedge clk_i) begin
      if (solved.valid && solved.symbol == i) values[solved.label.arrival] <= value;
    end
    assign values_o[i] = values[due_q];
  end

`ifndef SYNTHESIS
  logic checking;
  time_t waited;

  assign waited = now_q - root.label.arrival - time_t'(2);

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (root.valid) no_root_waits_too_long: assert (int'(waited) <= WAIT);
    end
  end
`endif
endmodule
