// Chooses which send WQEs to fetch: queue pairs with work take turns, a burst of WQEs each. It runs
// ahead of the requester on the guess that nothing will go wrong; a restart corrects the guess.
module ib_send_scheduler
  import ib_core_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic     clk_i,
  input  logic     rst_i,
  input  logic     clearing_i,
  input  logic     pause_i,  // begin no burst
  output logic     idle_o,   // no burst is under way
  output logic     busy_o,   // something moves
  input  logic     no_jobs_i,  // are under way
  output logic     alone_o,    // all that are, or that wait here, belong to one queue pair

  input  logic     bell_valid_i,
  output logic     bell_ready_o,
  input  index_t   bell_qp_i,
  input  index_t   bell_posted_i,

  input  logic     restart_valid_i,
  input  restart_t restart_i,

  output logic     job_valid_o,
  input  logic     job_ready_i,
  output job_t     job_o
);
  localparam int QP_BITS = $clog2(QPS);
  localparam index_t BURST = 8;

  typedef struct packed {
    index_t     posted;
    index_t     fetched;
    logic [1:0] epoch;
    logic       parked;
    logic       queued;  // it waits for a turn
  } queue_t;

  // First cycle: take a restart, or else a doorbell and a turn alternately, and read the queue.
  logic has_room_q, turn_valid, wants_turn, takes_turn;
  logic restarts_q, rings_q, turn_q, at_once_q, parks_q, resets_q;
  logic [QP_BITS-1:0] turn_qp;
  logic [QP_BITS:0] turns;
  logic [2:0] bursts;
  index_t qp;
  job_t given_q;

  assign wants_turn = turn_valid && has_room_q;
  assign bell_ready_o = !restart_valid_i && !(wants_turn && rings_q);
  assign takes_turn = wants_turn && !restart_valid_i && (rings_q || !bell_valid_i);
  assign qp = (restart_valid_i ? restart_i.job.qp : takes_turn ? 16'(turn_qp) : bell_qp_i) &
      16'(QPS - 1);

  always_ff @(posedge clk_i) begin
    {restarts_q, rings_q, turn_q} <= {restart_valid_i, bell_valid_i && bell_ready_o, takes_turn};
    has_room_q <= bursts < 2 && !pause_i;
    at_once_q <= has_room_q && turns == '0;
    given_q <= '{qp, restart_valid_i ? restart_i.job.index : bell_posted_i, restart_i.job.epoch};
    {parks_q, resets_q} <= {restart_i.parks, restart_i.resets};
    if (rst_i) {restarts_q, rings_q, turn_q} <= '0;
  end

  // Second cycle: change it.
  queue_t stored, told, changed;
  index_t waiting;
  logic active, has_work, has_more, serves, joins;

  always_comb begin
    told = stored;
    if (rings_q) told.posted = given_q.index;
    if (restarts_q) begin
      {told.fetched, told.epoch, told.parked} = {given_q.index, given_q.epoch, parks_q};
      if (resets_q) told.posted = '0;
    end
    if (turn_q || clearing_i) told.queued = 1'b0;

    active = restarts_q || rings_q || turn_q;
    waiting = (rings_q ? given_q.index : stored.posted) - stored.fetched;
    has_work = told.posted != told.fetched && !told.parked;
    has_more = is_below(65'(BURST), 65'(waiting));
    serves = has_work && (turn_q || rings_q && at_once_q && !told.queued);
    joins = active && has_work && !told.queued && (has_more || !serves);

    changed = told;
    if (serves) changed.fetched = has_more ? stored.fetched + BURST : told.posted;
    if (joins) changed.queued = 1'b1;
  end

  ib_context_ram #(.WIDTH($bits(queue_t)), .DEPTH(QPS)) u_queues (
    .clk_i, .write_i(active), .write_index_i(given_q.qp), .write_data_i(changed),
    .read_index_i(qp), .read_data_o(stored)
  );

  logic [1:0] unused_ready;
  logic [QP_BITS-1:0] asker_q;
  logic joins_q, serves_q;

  always_ff @(posedge clk_i) begin
    {joins_q, serves_q} <= rst_i ? '0 : {joins, serves};
    asker_q <= QP_BITS'(given_q.qp);
  end

  ib_block_fifo #(.WIDTH(QP_BITS), .DEPTH(QPS)) u_turns (
    .clk_i, .rst_i, .valid_i(joins_q), .ready_o(unused_ready[0]), .data_i(asker_q),
    .valid_o(turn_valid), .ready_i(takes_turn), .data_o(turn_qp), .level_o(turns)
  );

  // A burst leaves one job at a time.
  logic [QP_BITS-1:0] burst_qp;
  index_t burst_first;
  logic [2:0] burst_size, given_jobs_q;  // eight is 0
  logic burst_ends;

  ib_fifo #(.WIDTH(QP_BITS + 16 + 2 + 3), .DEPTH(4)) u_bursts (
    .clk_i, .rst_i, .valid_i(serves), .ready_o(unused_ready[1]),
    .data_i({QP_BITS'(given_q.qp), stored.fetched, stored.epoch, has_more ? 3'd0 : waiting[2:0]}),
    .valid_o(job_valid_o), .ready_i(job_ready_i && burst_ends),
    .data_o({burst_qp, burst_first, job_o.epoch, burst_size}), .level_o(bursts)
  );

  assign burst_ends = given_jobs_q + 3'd1 == burst_size;
  assign job_o.qp = 16'(burst_qp);
  assign job_o.index = burst_first + 16'(given_jobs_q);
  assign idle_o = !job_valid_o;
  assign busy_o = active || job_valid_o && job_ready_i;

  // After a change of queue pair, this many jobs must leave before the other's are surely gone.
  localparam logic [7:0] MOST_JOBS = 128 + 4 * 8;
  logic [7:0] mixed_q;
  logic [QP_BITS-1:0] owner_q;
  logic was_empty_q;

  always_ff @(posedge clk_i) begin
    was_empty_q <= no_jobs_i && !job_valid_o && turns == '0 && !turn_q && !joins_q;
    if (job_valid_o && job_ready_i && mixed_q != '0) mixed_q <= mixed_q - 1'b1;
    if (joins_q || serves_q) owner_q <= asker_q;
    if ((joins_q || serves_q) && asker_q != owner_q) mixed_q <= MOST_JOBS;
    if (was_empty_q || rst_i) mixed_q <= '0;
    alone_o <= mixed_q == '0;
  end

  always_ff @(posedge clk_i) begin
    if (job_valid_o && job_ready_i) given_jobs_q <= burst_ends ? '0 : given_jobs_q + 1'b1;
    if (rst_i) given_jobs_q <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (joins_q) turns_never_overflow: assert (unused_ready[0]);
      if (serves) bursts_never_overflow: assert (unused_ready[1]);
    end
  end
`endif
endmodule
