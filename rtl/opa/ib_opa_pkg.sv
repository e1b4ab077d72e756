// Flits and link transfer packets (LTPs). docs/reference/opa.md has the formats.
// verilator lint_off UNUSEDSIGNAL
package ib_opa_pkg;
  localparam int POLYNOMIAL = 'h2d01;  // reflected
  localparam int MAX_VLS = 8;

  typedef struct packed {
    logic        body;
    logic [63:0] data;
  } flit_t;
  typedef flit_t [3:0] beat_t;  // a quarter of an LTP
  typedef logic [15:0] number_t;  // counts LTPs other than null ones
  typedef logic [2:0] vl_t;

  // The top of the data of a flit that is not a body.
  localparam logic HEAD = 1'b1;
  localparam logic [1:0] TAIL = 2'b01;
  localparam logic [3:0] MARKER = 4'b0001, NULL = 4'b0010;

  localparam int SC_AT = 52;  // in a head

  // What a null LTP says.
  typedef struct packed {
    logic    request;   // its sender wants a replay
    number_t expected;  // from this LTP on
    number_t next;      // the LTP that follows it
  } notice_t;

  function automatic logic is_head(flit_t flit);
    return !flit.body && flit.data[63] == HEAD;
  endfunction

  function automatic logic is_tail(flit_t flit);
    return !flit.body && flit.data[63:62] == TAIL;
  endfunction

  function automatic logic is_control(flit_t flit, logic [3:0] kind);
    return !flit.body && flit.data[63:60] == kind;
  endfunction

  // The other three flits are idle.
  function automatic beat_t control_beat(logic [3:0] kind, logic [59:0] fields);
    return $bits(beat_t)'({kind, fields});
  endfunction

  // Of the 16B header at the start of a packet's first beat.
  function automatic logic [23:0] dlid_of(beat_t beat);
    return {beat[1].data[15:12], beat[0].data[51:32]};
  endfunction
endpackage
// verilator lint_on UNUSEDSIGNAL
