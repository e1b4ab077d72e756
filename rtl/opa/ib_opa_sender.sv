// Chooses a VL for every beat, and makes flits of its data. A VL of high priority pre-empts a low
// one at once. VLs of the same priority take turns by packets, or when one lacks data or credit.
// A head names its VL; a packet that resumes is announced by a marker, which takes a beat.
module ib_opa_sender
  import ib_opa_pkg::*;
#(
  parameter int VLS = 4
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic [VLS-1:0]        high_i,
  input  logic [VLS-1:0]        may_send_i,

  input  logic [VLS-1:0]        valid_i,
  output logic [VLS-1:0]        ready_o,
  input  logic [VLS-1:0][255:0] data_i,
  input  logic [VLS-1:0]        last_i,
  input  logic [VLS-1:0][  1:0] tail_i,

  input  logic                  take_i,
  output beat_t                 beat_o,      // a cycle later
  output logic                  preempted_o  // that beat interrupts a packet
);
  logic [VLS-1:0] open_q, current_q, request, urgent, grant, grant_high, grant_low, resumes, stay;
  logic [3:0][63:0] data;
  logic [1:0] tail, tail_at;
  vl_t vl;
  beat_t beat;
  logic first, last;

  assign request = valid_i & may_send_i;
  assign urgent  = request & high_i;
  assign resumes = open_q & ~current_q;
  assign stay    = resumes | ~last_i;
  assign grant   = urgent != '0 ? grant_high : grant_low;
  assign ready_o = take_i ? grant & ~resumes : '0;

  ib_round_robin #(.REQUESTS(VLS)) u_high (
    .clk_i, .rst_i, .request_i(urgent), .grant_o(grant_high), .take_i, .stay_i(stay)
  );

  ib_round_robin #(.REQUESTS(VLS)) u_low (
    .clk_i, .rst_i, .request_i(request), .grant_o(grant_low), .take_i(take_i && urgent == '0),
    .stay_i(stay)
  );

  always_comb begin
    {vl, data, tail} = '0;
    for (int v = 0; v < VLS; v++) begin
      if (grant[v]) {vl, data, tail} |= {vl_t'(v), data_i[v], tail_i[v]};
    end
  end

  assign first   = (grant & open_q) == '0;
  assign last    = (grant & last_i) != '0;
  assign tail_at = first && tail == 0 ? 2'd1 : tail;  // a head cannot be a tail too

  always_comb begin
    for (int f = 0; f < 4; f++) begin
      beat[f] = {1'b1, data[f]};
      if (last && 2'(f) == tail_at) beat[f] = {1'b0, TAIL, data[f][61:0]};
      if (last && 3'(f) > 3'(tail_at)) beat[f] = '0;
    end
    if (first) {beat[0].body, beat[0].data[63], beat[0].data[SC_AT+:5]} = {1'b0, HEAD, 5'(vl)};
    if ((grant & resumes) != '0) beat = control_beat(MARKER, 60'(vl));
    if (request == '0) beat = '0;
  end

  always_ff @(posedge clk_i) begin
    beat_o      <= beat;
    preempted_o <= take_i && request != '0 && (current_q & open_q & ~grant) != '0;
    open_q      <= open_q & ~ready_o | ready_o & ~last_i;
    if (take_i && request != '0) current_q <= grant;
    if (rst_i) {open_q, current_q, preempted_o} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      sends_only_with_credit: assert ((ready_o & ~may_send_i) == '0);
      a_high_vl_goes_first: assert (urgent == '0 || (grant & high_i) != '0);
    end
  end
`endif
endmodule
