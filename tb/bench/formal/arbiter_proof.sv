// ib_vl_arbiter grants one VL whenever a listed VL asks, and never one that does not ask, for any
// tables, written at any time. The properties are the arbiter's own assertions.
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
  logic [VLS-1:0] grant, last_grant_q;

  ib_vl_arbiter #(.VLS(VLS), .ENTRIES(ENTRIES)) u_arbiter (
    .clk_i, .rst_i(rst_i || !started_q), .high_limit_i, .table_write_i, .table_index_i, .table_vl_i,
    .table_weight_i, .table_vl_o(), .table_weight_o(), .listed_o(),
    .ready_i, .request_i, .blocks_i, .grant_o(grant)
  );

  always_ff @(posedge clk_i) begin
    started_q    <= 1'b1;
    last_grant_q <= started_q ? grant : '0;
  end

  always_comb begin
    if (started_q) begin
      changes_vl_from_cycle_to_cycle: cover (&request_i && last_grant_q[0] && grant[1]);
    end
  end
endmodule
