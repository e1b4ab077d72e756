// The states of link training, and how long each may last.
package ib_training_pkg;
  // PortInfo's PortPhysicalState. As a command, NO_CHANGE and the states above DISABLED do nothing.
  typedef enum logic [3:0] {
    NO_CHANGE, SLEEP, POLLING, DISABLED, CONFIGURATION, LINK_UP, ERROR_RECOVERY
  } physical_state_e;

  typedef enum logic [3:0] {
    OFF, SLEEP_DELAY, SLEEP_QUIET, POLL_ACTIVE, POLL_QUIET, DEBOUNCE, SURVEY, EXCHANGE,
    WAIT_REMOTE, HOLD, SWITCH, WAIT_LOCK, UP, RECOVER
  } step_e;

  function automatic physical_state_e physical_state(step_e step);
    case (step)
      OFF:                      return DISABLED;
      SLEEP_DELAY, SLEEP_QUIET: return SLEEP;
      POLL_ACTIVE, POLL_QUIET:  return POLLING;
      UP:                       return LINK_UP;
      RECOVER:                  return ERROR_RECOVERY;
      default:                  return CONFIGURATION;
    endcase
  endfunction

  // A time in milliseconds, with a floor in cycles under which the handshake would not work.
  // WAIT_LOCK and RECOVER also wait until the PCS is overdue. SURVEY outlasts both, so that a peer
  // still running its 8b/10b PCS is not taken for one that knows no TS3.
  function automatic int timeout_cycles(step_e step, int cycles_per_ms);
    int ms, floor;
    case (step)
      SLEEP_DELAY: {ms, floor} = {32'd400, 32'd1024};
      POLL_ACTIVE: {ms, floor} = {32'd2, 32'd4096};
      POLL_QUIET:  {ms, floor} = {32'd100, 32'd1024};
      DEBOUNCE:    {ms, floor} = {32'd100, 32'd64};
      SURVEY:      {ms, floor} = {32'd150, 32'd131072};
      EXCHANGE:    {ms, floor} = {32'd2, 32'd65536};
      WAIT_REMOTE: {ms, floor} = {32'd2, 32'd16384};
      HOLD:        {ms, floor} = {32'd1, 32'd64};
      WAIT_LOCK:   {ms, floor} = {32'd50, 32'd4};
      RECOVER:     {ms, floor} = {32'd2, 32'd4};
      default:     {ms, floor} = {32'd0, 32'd4};
    endcase
    return ms * cycles_per_ms > floor ? ms * cycles_per_ms : floor;
  endfunction
endpackage
