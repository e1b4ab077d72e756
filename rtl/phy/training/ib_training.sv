// Link training. At SDR, with training sets on every lane, it finds which lanes work and how they
// are wired, trades offers with the other end, and picks the best mode that both can run. Then it
// hands the lanes to that mode's PCS and watches its lock. docs/internals/training.md has the
// steps. While pcs_enable_o is low, each lanes_request_i gives a word one cycle later.
module ib_training
  import ib_mode_pkg::*;
  import ib_ordered_set_pkg::*;
  import ib_training_pkg::*;
#(
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int SPEEDS = 1 << EDR,
  parameter int WIDTHS = 'b10011,
  parameter int FECS = 1 << RS528,
  parameter int CYCLES_PER_MS = 220000  // 1 in simulation
) (
  input  logic                              clk_i,
  input  logic                              rst_i,

  input  logic [SPEED_COUNT-1:0]            speeds_i,
  input  logic [WIDTH_COUNT-1:0]            widths_i,
  input  logic [FEC_COUNT-1:0]              fecs_i,
  input  logic [3:0]                        command_i,  // a physical_state_e, for one cycle
  input  logic                              sleep_when_down_i,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o,
  input  logic [LANES-1:0]                  lanes_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,

  output logic [LANES-1:0]                  tx_enable_o,  // by physical lane
  output logic [LANES-1:0]                  rx_invert_o,  // by physical lane
  output logic                              tx_reverse_o,
  output logic                              rx_reverse_o,

  output logic [3:0]                        speed_o,
  output logic [3:0]                        width_o,
  output logic [2:0]                        fec_o,
  output logic                              pcs_enable_o,
  input  logic                              pcs_locked_i,
  input  logic                              pcs_overdue_i,  // it has had time enough to lock

  output logic [3:0]                        state_o,
  output logic                              link_up_o,    // also during error recovery
  output logic                              recovered_o,
  output logic                              downed_o
);
  if (LANES < 1 || LANES > 12) begin : g_bad_lanes
    $error("ib_training: LANES must be from 1 to 12");
  end
  if (CYCLES_PER_MS < 1 || CYCLES_PER_MS > 2000000) begin : g_bad_times
    $error("ib_training: CYCLES_PER_MS must be from 1 to 2,000,000");
  end

  localparam int TIMER_BITS = $clog2(timeout_cycles(SLEEP_DELAY, CYCLES_PER_MS) |
                                     timeout_cycles(SURVEY, CYCLES_PER_MS)) + 1;
  localparam logic [LANES-1:0] ALL_LANES = '1;
  localparam int SURVEY_LOOKS = 8 * LANES;
  localparam int LOOK_BITS = $clog2(SURVEY_LOOKS + 1);
  // HOLD's time starts after these, which outlast the transmit queue, the skew and a peer's look.
  localparam int HOLD_WORDS = 16 + 4096 / SERDES_BITS;
  localparam offer_t SDR_ONLY_PEER = '{
      speeds: 1 << SDR, fecs: 1 << NO_FEC, straight_widths: '1, default: '0};

  // The timer is set in a step's first cycle, which counts unless the step is HOLD.
  function automatic logic [15:0][TIMER_BITS:0] timer_starts();
    logic [15:0][TIMER_BITS:0] starts;
    for (int step = 0; step < 16; step++) begin
      int cycles = timeout_cycles(step_e'(step), CYCLES_PER_MS);
      starts[step] = (TIMER_BITS + 1)'(step == int'(HOLD) ? cycles - 2 : cycles - 3);
    end
    return starts;
  endfunction
  localparam logic [15:0][TIMER_BITS:0] TIMER_STARTS = timer_starts();

  step_e step_q, down;
  logic [TIMER_BITS:0] timer_q;  // counts down to -1
  logic [LOOK_BITS-1:0] looks_q;
  logic [$clog2(HOLD_WORDS+1)-1:0] hold_words_q;
  logic heard_ts2_q, heard_ts3_q, lock_failed_q, listening_q;
  speeds_t failed_speeds_q, common_speeds_q;
  widths_t common_widths_q;
  fecs_t common_fecs_q;
  mode_t mode_q;
  /* verilator lint_off UNUSEDSIGNAL */
  offer_t own_q, peer_q, offer;
  /* verilator lint_on UNUSEDSIGNAL */

  logic looked, found, inverted, complete, expired, gave_up, commanded, ts2, ts3;
  logic [3:0] lane, number;
  logic [1:0] kind;
  logic [LANES-1:0] inverted_lanes;
  widths_t low_to_low, low_to_high, high_to_low, high_to_high;

  /* verilator lint_off PINCONNECTEMPTY */
  ib_set_sender #(.LANES(LANES), .SERDES_BITS(SERDES_BITS)) u_sender (
    .clk_i, .rst_i(rst_i || pcs_enable_o),
    .send_i(lanes_request_i && !pcs_enable_o),
    .kind_i(step_q < SURVEY ? TS1 : step_q < WAIT_REMOTE ? TS3 : TS2), .offer_i(own_q),
    .between_pairs_o(), .valid_o(lanes_valid_o), .lanes_o
  );
  /* verilator lint_on PINCONNECTEMPTY */

  ib_set_scanner #(.LANES(LANES), .SERDES_BITS(SERDES_BITS)) u_scanner (
    .clk_i, .rst_i(rst_i || !listening_q),
    .valid_i(lanes_valid_i), .lanes_i, .stay_i(step_q > SURVEY),
    .done_o(looked), .found_o(found), .lane_o(lane), .number_o(number), .inverted_o(inverted),
    .kind_o(kind), .offer_o(offer)
  );

  // What came before the first TS3 may have come from a PCS, on only some of the lanes.
  ib_lane_survey #(.LANES(LANES)) u_survey (
    .clk_i, .clear_i(rst_i || step_q < SURVEY || (step_q == SURVEY && ts3 && !heard_ts3_q)),
    .found_i(found && step_q == SURVEY), .lane_i(lane), .number_i(number), .inverted_i(inverted),
    .complete_o(complete), .inverted_o(inverted_lanes),
    .low_to_low_o(low_to_low), .low_to_high_o(low_to_high),
    .high_to_low_o(high_to_low), .high_to_high_o(high_to_high)
  );

  assign ts2 = found && kind == TS2;
  assign ts3 = found && kind == TS3;
  assign gave_up = expired && pcs_overdue_i && !pcs_locked_i;
  assign commanded = command_i inside {SLEEP, POLLING, DISABLED};
  assign down = sleep_when_down_i ? SLEEP_DELAY : POLL_ACTIVE;

  // When each step ends, and what follows it.
  step_e next;
  logic ends, surveyed, agreed, entered_q;

  assign surveyed = heard_ts3_q && (complete || looks_q == LOOK_BITS'(SURVEY_LOOKS));
  assign agreed = (ts3 && offer.agreed) || (ts2 && own_q.agreed);

  always_comb begin
    case (step_q)
      SLEEP_DELAY: {ends, next} = {expired, SLEEP_QUIET};
      SLEEP_QUIET: {ends, next} = {found, DEBOUNCE};
      POLL_ACTIVE: {ends, next} = {found || expired, found ? DEBOUNCE : POLL_QUIET};
      POLL_QUIET:  {ends, next} = {found || expired, found ? DEBOUNCE : POLL_ACTIVE};
      DEBOUNCE:    {ends, next} = {expired, SURVEY};
      SURVEY:      {ends, next} = {surveyed || expired,
                                   surveyed ? EXCHANGE : heard_ts2_q && !heard_ts3_q ? HOLD : down};
      EXCHANGE:    {ends, next} = {agreed || expired, agreed ? WAIT_REMOTE : down};
      WAIT_REMOTE: {ends, next} = {ts2 || expired, ts2 ? HOLD : down};
      HOLD:        {ends, next} = {expired, mode_q.found ? SWITCH : down};
      SWITCH:      {ends, next} = {expired, WAIT_LOCK};
      WAIT_LOCK, RECOVER: {ends, next} = {pcs_locked_i || gave_up, pcs_locked_i ? UP : down};
      UP:          {ends, next} = {!pcs_locked_i, RECOVER};
      default:     {ends, next} = {1'b0, OFF};
    endcase
    if (command_i == SLEEP) {ends, next} = {1'b1, SLEEP_DELAY};
    if (command_i == DISABLED) {ends, next} = {1'b1, OFF};
    if (command_i == POLLING || rst_i) {ends, next} = {1'b1, POLL_ACTIVE};
  end

  assign expired = timer_q[TIMER_BITS] && !entered_q;

  always_ff @(posedge clk_i) begin : steps
    entered_q <= ends;
    recovered_o <= step_q == RECOVER && pcs_locked_i && !commanded && !rst_i;
    downed_o <= step_q == RECOVER && gave_up && !rst_i;
    if (step_q != HOLD) hold_words_q <= $bits(hold_words_q)'(HOLD_WORDS);
    else if (lanes_request_i && hold_words_q != '0) hold_words_q <= hold_words_q - 1'b1;
    if (!expired && (step_q != HOLD || hold_words_q == '0)) timer_q <= timer_q - 1'b1;
    if (entered_q) timer_q <= TIMER_STARTS[step_q];
    if (ends) begin
      step_q <= next;
      state_o <= physical_state(next);
      listening_q <= next inside {[SLEEP_QUIET : WAIT_REMOTE]};
      pcs_enable_o <= next >= WAIT_LOCK;
      link_up_o <= next >= UP;
    end
  end

  always_ff @(posedge clk_i) begin : offers
    if (rst_i || step_q < SURVEY) begin
      own_q <= '0;
      heard_ts2_q <= 1'b0;
      heard_ts3_q <= 1'b0;
      looks_q <= '0;
    end else if (step_q == SURVEY) begin
      heard_ts2_q <= heard_ts2_q || ts2;
      heard_ts3_q <= heard_ts3_q || ts3;
      if (looked && heard_ts3_q) looks_q <= looks_q + 1'b1;
      peer_q <= SDR_ONLY_PEER;
      own_q.speeds <= 10'(speeds_t'(speeds_i & speeds_t'(SPEEDS) & ~failed_speeds_q));
      own_q.fecs <= 8'(fecs_t'(fecs_i & fecs_t'(FECS)));
      own_q.straight_widths <= widths_i & widths_t'(WIDTHS) & (low_to_low | low_to_high);
      own_q.reversed_widths <= widths_i & widths_t'(WIDTHS) & (high_to_low | high_to_high);
      own_q.lanes <= 4'(LANES);
    end else if (step_q == EXCHANGE) begin
      own_q.surveyed <= 1'b1;
      if (ts3) begin
        own_q.agreed <= offer.surveyed;
        peer_q <= offer;
      end
    end else if (step_q == HOLD) begin
      // The ends agree on which lanes are the highest only if they have the same number.
      automatic widths_t may_reverse = {WIDTH_COUNT{peer_q.lanes == 4'(LANES)}};
      common_speeds_q <= speeds_t'(own_q.speeds & peer_q.speeds);
      common_fecs_q <= fecs_t'(own_q.fecs & peer_q.fecs);
      common_widths_q <= (own_q.straight_widths | own_q.reversed_widths & may_reverse) &
                         (peer_q.straight_widths | peer_q.reversed_widths & may_reverse);
      mode_q <= best_mode(common_speeds_q, common_widths_q, common_fecs_q);
    end
  end

  // A speed that fails to lock twice in a row is left out until nothing else is left, or the link
  // that was made instead goes down.
  always_ff @(posedge clk_i) begin : fall_back
    if (step_q == WAIT_LOCK && (pcs_locked_i || gave_up)) begin
      lock_failed_q <= !pcs_locked_i && !lock_failed_q;
      if (!pcs_locked_i && lock_failed_q) begin
        failed_speeds_q <= (failed_speeds_q | speeds_t'(1) << speed_o) & speeds_t'(SPEEDS);
      end
    end
    if (rst_i || commanded || downed_o || (step_q == HOLD && expired && !mode_q.found)) begin
      lock_failed_q <= 1'b0;
      failed_speeds_q <= '0;
    end
  end

  always_ff @(posedge clk_i) begin : lane_settings
    if (step_q == HOLD && expired && mode_q.found && !commanded) begin
      automatic widths_t width = width_mask(mode_q.width);
      automatic logic sent_reversed = (own_q.straight_widths & width) == '0;
      automatic logic send_reversed = (peer_q.straight_widths & width) == '0;
      tx_enable_o <= ~(send_reversed ? ALL_LANES >> mode_q.width : ALL_LANES << mode_q.width);
      rx_invert_o <= inverted_lanes;
      tx_reverse_o <= send_reversed;
      rx_reverse_o <= ((sent_reversed ? high_to_low : low_to_low) & width) == '0;
      speed_o <= mode_q.speed;
      width_o <= mode_q.width;
      fec_o <= mode_q.fec;
    end
    if (ends && next < SWITCH) begin
      tx_enable_o <= {LANES{next == POLL_ACTIVE || next >= DEBOUNCE}};
      {rx_invert_o, tx_reverse_o, rx_reverse_o} <= '0;
      speed_o <= SDR;
    end
    if (rst_i) begin
      width_o <= 4'd1;
      fec_o <= NO_FEC;
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (link_up_o) the_pcs_runs_while_the_link_is_up: assert (pcs_enable_o);
      if (step_q < SWITCH) trains_at_sdr: assert (speed_o == SDR);
      if (entered_q && pcs_enable_o) begin
        the_mode_exists: assert (mode_exists(speed_e'(speed_o), width_o, fec_e'(fec_o)));
        sends_on_the_lanes_agreed: assert ($countones(tx_enable_o) == int'(width_o));
      end
    end
  end
`endif
endmodule
