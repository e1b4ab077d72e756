// The sequence s[i] = s[i-31] ^ s[i-28]. PRBS31 is its complement.
package ib_prbs31_pkg;
  localparam int ORDER = 31;
  localparam int TAP = 28;
  localparam int STRIDES = 12;

  typedef logic [ORDER-1:0] history_t;  // the latest bits, oldest in bit 0

  // The bits that come next: enough for the widest SerDes word.
  function automatic logic [STRIDES*TAP-1:0] following(history_t history);
    logic [STRIDES-1:0][TAP-1:0] bits;
    history_t latest = history;
    for (int i = 0; i < STRIDES; i++) begin
      bits[i] = latest[TAP-1:0] ^ latest[ORDER-1-:TAP];
      latest  = {bits[i], latest[ORDER-1:TAP]};
    end
    return bits;
  endfunction
endpackage
