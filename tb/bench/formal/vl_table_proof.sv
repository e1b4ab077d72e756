// Once writes have ceased, ib_vl_table lists a VL exactly if the table has an entry with weight for
// it, and its index leads from any position to the nearest such entry. The solver picks the
// position, and any one entry to read through the table's own port.
module vl_table_proof #(
  parameter  int VLS        = 2,
  parameter  int ENTRIES    = 4,
  localparam int INDEX_BITS = $clog2(ENTRIES)
) (
  input logic                    clk_i,
  input logic [2*INDEX_BITS-1:0] choice_i,
  input logic                    write_i,
  input logic [INDEX_BITS-1:0]   index_i,
  input logic [3:0]              vl_i,
  input logic [7:0]              weight_i
);
  logic started_q = 1'b0;
  logic [INDEX_BITS+1:0] quiet_q;
  logic settled;
  logic [3:0] vl;
  logic [7:0] weight;
  logic [VLS-1:0] listed;
  logic [VLS-1:0][INDEX_BITS-1:0] skips;
  logic [VLS-1:0][7:0] weights;
  logic [INDEX_BITS-1:0] position_q, entry_q, between;

  assign settled = quiet_q[INDEX_BITS+1];

  ib_vl_table #(.VLS(VLS), .ENTRIES(ENTRIES), .RESET_WEIGHT(1)) u_table (
    .clk_i, .rst_i(!started_q), .write_i, .index_i(write_i ? index_i : entry_q), .vl_i, .weight_i,
    .vl_o(vl), .weight_o(weight),
    .listed_o(listed), .position_i(position_q), .skips_o(skips), .weights_o(weights)
  );

  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    quiet_q   <= write_i || !started_q ? '0 : quiet_q + !settled;
    if (write_i || !started_q) {position_q, entry_q} <= choice_i;
  end

  assign between = entry_q - position_q - 1'b1;

  for (genvar v = 0; v < VLS; v++) begin : g_vl
    logic serves;
    assign serves = vl == v && weight != '0;
    always_comb begin
      if (started_q && settled && !write_i) begin
        misses_no_entry: assert (!serves || listed[v] && skips[v] <= between);
        invents_no_entry: assert (!listed[v] || skips[v] != between || serves && weight == weights[v]);
      end
    end
  end

  always_comb begin
    if (started_q) begin
      lemma_rests: assert (!settled || !u_table.sweeping_q);
      follows_a_write: cover (settled && listed == 1 && weights[0] == 77);
    end
  end
endmodule
