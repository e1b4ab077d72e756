// Judges the core's orders in turn, each once memory has answered for its piece. No packet leaves
// and no completion is written before its verdict, so none can stand for bytes that did not move.
//
// A piece that memory refuses breaks its queue pair. The core is told, and what it orders for that
// queue pair is void until the order that mends it. Other queue pairs are not affected.
module ib_ledger
  import ib_dma_pkg::*;
  import ib_mover_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic     clk_i,
  input  logic     rst_i,
  output logic     idle_o,

  input  logic     valid_i,
  input  entry_t   entry_i,
  output logic     ready_o,  // for eight more

  input  outcome_t read_i,
  input  outcome_t write_i,

  output outcome_t packet_o,  // one for each packet, and
  output logic     job_valid_o,  // one for each job, in their order
  output health_t  job_health_o,

  output logic     failure_valid_o,
  input  logic     failure_take_i,
  output stake_t   failure_o
);
  logic waiting, valid_q, settles, advances;
  entry_t next, entry_q;
  level_t level;
  outcome_t read, write;
  logic [3:0] accepts;
  level_t [1:0] unused_levels;

  ib_block_fifo #(.WIDTH($bits(entry_t)), .DEPTH(ORDERS)) u_entries (
    .clk_i, .rst_i, .valid_i, .ready_o(accepts[0]), .data_i(entry_i),
    .valid_o(waiting), .ready_i(advances), .data_o(next), .level_o(level)
  );

  ib_block_fifo #(.WIDTH(1), .DEPTH(ORDERS)) u_reads (
    .clk_i, .rst_i, .valid_i(read_i.valid), .ready_o(accepts[1]), .data_i(read_i.failed),
    .valid_o(read.valid), .ready_i(settles && entry_q.reads), .data_o(read.failed),
    .level_o(unused_levels[0])
  );

  ib_block_fifo #(.WIDTH(1), .DEPTH(ORDERS)) u_writes (
    .clk_i, .rst_i, .valid_i(write_i.valid), .ready_o(accepts[2]), .data_i(write_i.failed),
    .valid_o(write.valid), .ready_i(settles && entry_q.writes), .data_o(write.failed),
    .level_o(unused_levels[1])
  );

  assign settles = valid_q && (read.valid || !entry_q.reads) && (write.valid || !entry_q.writes);
  assign advances = settles || !valid_q;

  health_t stored, health;
  logic fails, breaks, packet_failed_q;

  always_comb begin
    fails = entry_q.reads && read.failed || entry_q.writes && write.failed;
    health = entry_q.mends ? '0 : stored;
    breaks = fails && !entry_q.stake.will_resend && !health.broken;
    if (breaks) health = '{broken: 1'b1, blames_receive: entry_q.stake.blames_receive};
  end

  ib_context_ram #(.WIDTH($bits(health_t)), .DEPTH(QPS)) u_health (
    .clk_i, .write_i(settles), .write_index_i(entry_q.stake.qp),
    .write_data_i({health.broken, health.blames_receive && !entry_q.completes_receive}),
    .read_index_i(advances ? next.stake.qp : entry_q.stake.qp), .read_data_o(stored)
  );

  always_ff @(posedge clk_i) begin
    ready_o <= has_room(level);
    if (advances) {valid_q, entry_q} <= {waiting, next};
    if (settles) packet_failed_q <= packet_o.failed && entry_q.in_packet && !entry_q.ends_packet;
    if (rst_i) {valid_q, packet_failed_q} <= '0;
  end

  assign packet_o = '{
    valid: settles && entry_q.ends_packet, failed: health.broken || fails || packet_failed_q
  };
  assign {job_valid_o, job_health_o} = {settles && entry_q.has_job, health};

  // A queue pair breaks only once before it is mended, so this queue cannot overflow.
  logic [$clog2(QPS):0] failures;
  logic unused;

  ib_block_fifo #(.WIDTH($bits(stake_t)), .DEPTH(QPS)) u_failures (
    .clk_i, .rst_i, .valid_i(settles && breaks), .ready_o(accepts[3]), .data_i(entry_q.stake),
    .valid_o(failure_valid_o), .ready_i(failure_take_i), .data_o(failure_o), .level_o(failures)
  );

  assign idle_o = level == '0 && !valid_q && failures == '0;
  assign unused = ^accepts;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (valid_i) entries_never_overflow: assert (accepts[0]);
      if (read_i.valid) reads_never_overflow: assert (accepts[1]);
      if (write_i.valid) writes_never_overflow: assert (accepts[2]);
      if (settles && breaks) failures_never_overflow: assert (accepts[3]);
      if (level == '0 && !valid_q) begin
        every_outcome_has_its_order: assert (!read.valid && !write.valid);
      end
    end
  end
`endif
endmodule
