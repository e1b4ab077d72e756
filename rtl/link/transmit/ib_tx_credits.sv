// The sender's credit count for one VL. It takes the oldest waiting group once the peer's limit
// covers it, and offers it to the arbiter from the next cycle on; FCTBS grows at the grant.
// Testing one group ahead keeps the test out of the arbiter's cycle and still allows a grant in
// every cycle. It relies on the rule that a receiver never takes credit back.
module ib_tx_credits
  import ib_tx_pkg::*;
(
  input  logic                  clk_i,
  input  logic                  clear_i,    // the link is down
  input  logic                  flush_i,    // withdraws the offer and keeps FCTBS

  input  logic [11:0]           limit_i,    // the peer's FCCL

  input  logic                  waiting_i,
  input  logic [BLOCK_BITS-1:0] blocks_i,
  output logic                  seen_o,

  output logic                  offer_o,
  output logic [BLOCK_BITS-1:0] blocks_o,
  input  logic                  grant_i,

  output logic [11:0]           fctbs_o,
  output logic [11:0]           credits_o   // the limit, less what was sent or is on offer
);
  localparam logic [11:0] WINDOW = 12'd2048;

  logic [11:0] taken_q;  // FCTBS once the offer has been granted
  logic [11:0] left;
  logic covered;

  assign left    = credits_o - 12'(blocks_i);
  assign covered = ib_logic_pkg::at_most(16'(left), 16'(WINDOW));
  assign seen_o  = waiting_i && covered && (!offer_o || grant_i);

  always_ff @(posedge clk_i) begin
    credits_o <= limit_i - taken_q;
    if (grant_i) begin
      offer_o <= 1'b0;
      fctbs_o <= taken_q;
    end
    if (seen_o) begin
      offer_o   <= 1'b1;
      blocks_o  <= blocks_i;
      taken_q   <= taken_q + 12'(blocks_i);
      credits_o <= limit_i - taken_q - 12'(blocks_i);
    end
    if (flush_i) begin
      {offer_o, credits_o} <= '0;
      {taken_q, fctbs_o}   <= {2{fctbs_o}};
    end
    if (clear_i) {offer_o, credits_o, taken_q, fctbs_o} <= '0;
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i(clear_i), .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      a_grant_needs_an_offer: assert (!grant_i || offer_o);
      takes_credit_for_exactly_the_offer: assert (taken_q == fctbs_o + (offer_o ? 12'(blocks_o) : '0));
    end
  end
`endif
endmodule
