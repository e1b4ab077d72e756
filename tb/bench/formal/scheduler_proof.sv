// ib_tx_scheduler, with its credit counts and its arbiter, never grants a VL without credit and
// never leaves the line unused while a listed VL has a packet and the credit for it. The peer may
// raise its limits at any time, up to 2048 blocks ahead of what was sent.
module scheduler_proof
  import ib_port_state_pkg::*;
#(
  parameter int VLS     = 2,
  parameter int ENTRIES = 4
) (
  input logic                     clk_i,
  input logic                     flush_i,
  input logic [7:0]               high_limit_i,
  input logic                     table_write_i,
  input logic [$clog2(ENTRIES):0] table_index_i,
  input logic [3:0]               table_vl_i,
  input logic [7:0]               table_weight_i,
  input logic [VLS-1:0][11:0]     fccl_i,
  input logic [VLS-1:0][11:0]     limit_i,
  input logic                     word_i,
  input logic [VLS:0]             waiting_i,
  input logic [VLS-1:0][6:0]      blocks_i,
  input logic                     ready_i,
  input logic                     idle_i
);
  typedef logic [11:0] count_t;

  logic started_q = 1'b0;
  logic flow, could_send_q, flushed_q;
  logic [VLS:0] seen, grant;
  logic [VLS+1:0] decision;
  logic [VLS-1:0] offers;

  ib_tx_scheduler #(.VLS(VLS), .ENTRIES(ENTRIES)) u_scheduler (
    .clk_i, .rst_i(!started_q), .flush_i, .state_i(PORT_ACTIVE), .operational_i('1), .high_limit_i,
    .table_write_i, .table_index_i, .table_vl_i, .table_weight_i, .table_vl_o(), .table_weight_o(),
    .fccl_i, .limit_i, .credits_o(), .word_i, .waiting_i, .blocks_i, .seen_o(seen),
    .ready_i, .idle_i, .grant_o(grant), .flow_o(flow), .flow_packet_o(), .blocked_o()
  );

  assign offers   = u_scheduler.offers;
  assign decision = {flow, grant};

  always_ff @(posedge clk_i) begin
    started_q    <= 1'b1;
    flushed_q    <= flush_i || !started_q;
    could_send_q <= ready_i && (u_scheduler.vl15_q || |(offers & u_scheduler.listed));
  end

  for (genvar v = 0; v < VLS; v++) begin : g_vl
    count_t limit_q, fctbs, ahead, new_ahead, offered, left;

    assign fctbs     = u_scheduler.fctbs[v];
    assign offered   = offers[v] ? count_t'(u_scheduler.blocks[v]) : '0;
    assign ahead     = limit_q - fctbs;
    assign new_ahead = limit_i[v] - fctbs;
    assign left      = ahead - offered;

    always_ff @(posedge clk_i) limit_q <= started_q ? limit_i[v] : '0;

    always_comb begin
      if (started_q) begin
        the_limit_never_retreats: assume (ahead <= new_ahead && new_ahead <= 12'd2048);
        grants_only_with_credit: assert (!u_scheduler.grants[v] || offers[v] && offered <= new_ahead);
        offers_whenever_it_has_credit:
        assert (offers[v] || flushed_q || seen[v] == (waiting_i[v] && count_t'(blocks_i[v]) <= ahead));

        lemma_offer: assert (offered <= ahead && ahead <= 12'd2048);
        lemma_checking: assert (u_scheduler.g_vl[v].u_credits.checking);
        lemma_credits: assert (u_scheduler.credits_o[v] == (flushed_q ? '0 : left));
      end
    end
  end

  always_comb begin
    if (started_q) begin
      sends_whenever_it_can: assert (!could_send_q || flushed_q || |decision);
      passes_a_vl_without_credit: cover (grant[1] && waiting_i[0] && !seen[0] && !offers[0]);
    end
  end
endmodule
