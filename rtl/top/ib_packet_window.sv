// Sends and receives the words of 8-byte packet streams through registers; docs/reference/boards.md
// has them. An access takes one cycle: error_o and data_o answer access_i at once.
module ib_packet_window #(
  parameter int STREAMS = 2
) (
  input  logic                     clk_i,
  input  logic                     rst_i,

  input  logic                     access_i,
  input  logic                     write_i,
  input  logic [11:0]              address_i,
  input  logic [31:0]              data_i,
  output logic                     error_o,
  output logic [31:0]              data_o,

  output logic                     tx_tvalid_o,
  input  logic                     tx_tready_i,
  output logic [63:0]              tx_tdata_o,
  output logic [7:0]               tx_tkeep_o,
  output logic                     tx_tlast_o,

  input  logic [STREAMS-1:0]       rx_tvalid_i,
  output logic [STREAMS-1:0]       rx_tready_o,
  input  logic [STREAMS-1:0][63:0] rx_tdata_i,
  input  logic [STREAMS-1:0][7:0]  rx_tkeep_i
);
  localparam logic [11:0] LOW = 'h0, HIGH = 'h4, SEND = 'h8, TAKE = 'h10;

  logic [63:0] taken_q;

  assign tx_tlast_o = !tx_tkeep_o[7];

  always_comb begin
    error_o = !(address_i inside {LOW, HIGH});
    data_o  = address_i == LOW ? taken_q[31:0] : taken_q[63:32];
    if (write_i && address_i == SEND) error_o = !(data_i inside {'hff, 'h3f, 'h03});
    if (write_i && tx_tvalid_o) error_o = 1'b1;
    for (int i = 0; i < STREAMS; i++) begin
      rx_tready_o[i] = access_i && !write_i && address_i == TAKE + 12'(4 * i);
      if (rx_tready_o[i]) {error_o, data_o} = 33'(rx_tvalid_i[i] ? rx_tkeep_i[i] : 8'h00);
    end
  end

  always_ff @(posedge clk_i) begin
    if (tx_tready_i) tx_tvalid_o <= 1'b0;
    if (access_i && write_i && !tx_tvalid_o) begin
      if (address_i == LOW) tx_tdata_o[31:0] <= data_i;
      if (address_i == HIGH) tx_tdata_o[63:32] <= data_i;
      if (address_i == SEND) {tx_tvalid_o, tx_tkeep_o} <= {!error_o, data_i[7:0]};
    end
    for (int i = 0; i < STREAMS; i++) if (rx_tready_o[i] && rx_tvalid_i[i]) taken_q <= rx_tdata_i[i];
    if (rst_i) {tx_tvalid_o, taken_q} <= '0;
  end

`ifndef SYNTHESIS
  ib_assert_slot_stream #(.BYTES(8)) u_tx_rules (
    .clk_i, .rst_i, .tvalid_i(tx_tvalid_o), .tready_i(tx_tready_i),
    .tdata_i(tx_tdata_o), .tkeep_i(tx_tkeep_o), .tlast_i(tx_tlast_o)
  );
`endif
endmodule
