// Reads granted groups out of the transmit store in order, one run of slots a cycle, with
// flow-control packets between them. A group's last row shares its cycle with the next group's
// first, of any VL, if that one begins in the following slot and runs on into another row.
// ready_o rises only when little is left to read, so that the scheduler decides late.
module ib_tx_reader
  import ib_tx_pkg::*;
#(
  parameter  int BYTES    = 64,
  parameter  int WORDS    = 256,
  localparam int SLOTS    = BYTES / 8,
  localparam int ROW_BITS = $clog2(WORDS)
) (
  input  logic                           clk_i,
  input  logic                           rst_i,

  output logic                           ready_o,  // for a job in the next cycle; ignores this one
  output logic                           idle_o,
  input  logic                           group_i,
  input  logic [3:0]                     ring_i,
  input  logic [ROW_BITS-1:0]            row_i,
  input  logic [ROW_BITS-1:0]            more_i,
  input  logic [3:0]                     start_i,
  input  logic [SLOTS-1:0]               keep_i,
  input  logic                           flow_i,   // in place of a group
  input  logic [47:0]                    flow_packet_i,

  input  logic                           advance_i,
  output logic                           read_o,
  output logic [ROW_BITS+3:0]            address_o,    // {ring, row} of the oldest group
  output logic [SLOTS-1:0][ROW_BITS+3:0] addresses_o,  // for each slot

  // The run that was read in the previous cycle.
  output logic [4:0]                     count_o,
  output logic [3:0]                     start_o,
  output logic [SLOTS-1:0]               keep_o,
  output logic                           open_o,       // its last packet goes on
  output logic                           flow_o,
  output logic [47:0]                    flow_packet_o
);
  localparam int LEAD_ROWS = 8;  // enough to hide the time from ready_o to a job's first read
  localparam int JOBS = 16;

  typedef logic [ROW_BITS-1:0] row_t;
  typedef logic [$clog2(JOBS)-1:0] index_t;
  typedef struct packed {
    logic             flow;
    logic [3:0]       ring;
    row_t             row, more;
    logic [3:0]       start;
    logic [4:0]       stop;
    logic [SLOTS-1:0] keep;
  } job_t;

  job_t jobs_q[JOBS];
  logic [47:0] flow_packets_q[JOBS];
  index_t written_q, oldest_q, second_q;
  row_t done_q;  // rows of the oldest job
  logic [ROW_BITS:0] backlog_q;

  /* verilator lint_off UNUSEDSIGNAL */  // only the beginning of the second job matters
  job_t arriving, job, second;
  /* verilator lint_on UNUSEDSIGNAL */
  logic step, finishes, joins, full_row;
  logic [3:0] start;
  logic [SLOTS-1:0] beyond;
  logic signed [1:0] change;  // of the backlog: a new job's first row, less the rows read

  always_comb begin
    arriving = '{flow: 1'b0, ring: ring_i, row: row_i, more: more_i, start: start_i, stop: '0,
                 keep: keep_i};
    for (int s = 0; s < SLOTS; s++) if (keep_i[s]) arriving.stop = 5'(s + 1);
    if (flow_i) arriving = '{flow: 1'b1, stop: 5'd1, keep: SLOTS'(1), default: '0};
  end

  assign ready_o = ib_logic_pkg::at_most(16'(backlog_q), 16'(LEAD_ROWS));
  assign idle_o  = oldest_q == written_q && !group_i && !flow_i;

  assign job      = jobs_q[oldest_q];
  assign second   = jobs_q[second_q];
  assign step     = advance_i && oldest_q != written_q;
  assign finishes = done_q == job.more;
  assign joins    = finishes && second_q != written_q && second.more != '0 &&
                    5'(second.start) == job.stop;
  assign full_row = !finishes || joins;
  assign start    = done_q == '0 ? job.start : '0;
  assign beyond   = SLOTS'(slots_between(job.stop, 5'(SLOTS)));
  assign change   = group_i || flow_i ? (!step ? 1 : joins ? -1 : 0) : (!step ? 0 : joins ? -2 : -1);

  assign read_o    = step && !job.flow;
  assign address_o = {job.ring, job.row + done_q};
  always_comb begin
    for (int s = 0; s < SLOTS; s++) begin
      addresses_o[s] = finishes && beyond[s] ? {second.ring, second.row} : address_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (group_i || flow_i) begin
      jobs_q[written_q]         <= arriving;
      flow_packets_q[written_q] <= flow_packet_i;
      written_q                 <= written_q + 1'b1;
    end

    {count_o, keep_o, open_o, flow_o} <= '0;
    if (step) begin
      count_o <= (full_row ? 5'(SLOTS) : job.stop) - 5'(start);
      start_o <= start;
      keep_o  <= !finishes ? SLOTS'(slots_between(5'(start), 5'(SLOTS)))
                           : job.keep | (joins ? beyond : '0);
      open_o  <= full_row;
      flow_o  <= job.flow;
      flow_packet_o <= flow_packets_q[oldest_q];
      done_q  <= finishes ? row_t'(joins) : done_q + 1'b1;
      if (finishes) {oldest_q, second_q} <= {second_q, second_q + 1'b1};
    end
    backlog_q <= backlog_q + {1'b0, group_i && !flow_i ? more_i : '0} + (ROW_BITS + 1)'(change);

    if (rst_i) begin
      {written_q, oldest_q, done_q, backlog_q} <= '0;
      {count_o, keep_o, open_o, flow_o} <= '0;
      second_q <= 1;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (group_i || flow_i) a_job_finds_room: assert (index_t'(written_q + 1'b1) != oldest_q);
      if (oldest_q == written_q) no_backlog_without_a_job: assert (backlog_q == '0);
    end
  end
`endif
endmodule
