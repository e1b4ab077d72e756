// ib_vl_arbiter grants one VL whenever a listed VL asks, and never one that does not ask, for any
// tables, written at any time.
module arbiter_proof #(
  parameter int VLS     = 4,
  parameter int ENTRIES = 4
) (
  input logic                     clk_i,
  input logic                     rst_i,
  input logic [7:0]               high_limit_i,
  input logic                     table_write_i,
  input logic [$clog2(ENTRIES):0] table_index_i,
  input logic [3:0]               table_vl_i,
  input logic [7:0]               table_weight_i,
  input logic                     ready_i,
  input logic [VLS-1:0]           request_i,
  input logic [VLS-1:0][6:0]      blocks_i
);
  logic started_q = 1'b0;
  logic [VLS-1:0] listed, grant, last_grant_q;

  ib_vl_arbiter #(.VLS(VLS), .ENTRIES(ENTRIES)) u_arbiter (
    .clk_i, .rst_i(rst_i || !started_q), .high_limit_i, .table_write_i, .table_index_i, .table_vl_i,
    .table_weight_i, .table_vl_o(), .table_weight_o(), .listed_o(listed),
    .ready_i, .request_i, .blocks_i, .grant_o(grant)
  );

  always_ff @(posedge clk_i) begin
    started_q    <= 1'b1;
    last_grant_q <= started_q ? grant : '0;
  end

  always_comb begin
    if (started_q) begin
      grants_only_who_asks: assert ((grant & ~(request_i & listed)) == '0);
      grants_at_most_one: assert ((grant & grant - 1'b1) == '0);
      grants_whenever_it_can: assert (|grant == (ready_i && |(request_i & listed)));
      changes_vl_from_cycle_to_cycle: cover (&request_i && last_grant_q[0] && grant[1]);
    end
  end
endmodule
