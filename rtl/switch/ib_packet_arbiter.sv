// Chooses the queue whose word moves next. Queues take turns by whole packets, with no idle cycle
// between them. A packet that has begun keeps the grant, also while its next word is not there.
module ib_packet_arbiter #(
  parameter int QUEUES = 4
) (
  input  logic              clk_i,
  input  logic              rst_i,

  input  logic [QUEUES-1:0] start_i,   // a word waits, and may go if it begins a packet
  input  logic [QUEUES-1:0] valid_i,   // a word waits
  input  logic [QUEUES-1:0] last_i,    // it ends its packet

  output logic [QUEUES-1:0] grant_o,   // at most one
  output logic              first_o,   // no packet is open
  input  logic              advance_i  // the granted word moves
);
  logic [QUEUES-1:0] open_q, turn;

  ib_round_robin #(.REQUESTS(QUEUES)) u_turns (
    .clk_i, .rst_i, .request_i(start_i), .grant_o(turn), .take_i(advance_i && first_o), .stay_i('0)
  );

  assign grant_o = first_o ? turn : open_q & valid_i;
  assign first_o = open_q == '0;

  always_ff @(posedge clk_i) begin
    if (advance_i) open_q <= grant_o & ~last_i | open_q & ~valid_i;
    if (rst_i) open_q <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      grants_only_a_waiting_word: assert ((grant_o & ~valid_i) == '0);
      at_most_one_packet_is_open: assert ($onehot0(open_q));
    end
  end
`endif
endmodule
