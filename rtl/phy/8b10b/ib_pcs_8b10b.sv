// The coding sublayer of SDR, DDR and QDR, on the first width_i lanes: 1, 4, 8 or 12, constant out
// of reset. Each end sends TS1 until its lanes are aligned, then TS2; locked_o rises when it has
// also heard TS2. Hearing TS1 again means that the other end lost its alignment, and repeats this.
module ib_pcs_8b10b #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b0011,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,
  input  logic [3:0]                        width_i,

  output logic                              tx_request_o,
  input  logic                              tx_valid_i,
  input  logic [SLOTS-1:0][3:0]             tx_kinds_i,
  input  logic [SLOTS-1:0][63:0]            tx_data_i,

  output logic                              rx_valid_o,
  output logic [SLOTS-1:0][3:0]             rx_kinds_o,
  output logic [SLOTS-1:0][63:0]            rx_data_o,

  input  logic                              lanes_request_i,
  output logic                              lanes_valid_o,
  output logic [LANES-1:0][SERDES_BITS-1:0] lanes_o,

  input  logic [LANES-1:0]                  lanes_valid_i,
  input  logic [LANES-1:0][SERDES_BITS-1:0] lanes_i,
  output logic [LANES-1:0]                  slip_o,

  output logic                              locked_o,
  output logic [LANES-1:0]                  symbol_errors_o  // the lane's word has a violation
);
  if (!(BYTES inside {8, 32, 64, 128})) begin : g_bad_bytes
    $error("ib_pcs_8b10b: BYTES must be 8, 32, 64 or 128");
  end

  logic aligned, ts1, ts2;

  always_ff @(posedge clk_i) locked_o <= !rst_i && aligned && !ts1 && (ts2 || locked_o);

  ib_pcs_8b10b_tx #(
    .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS)
  ) u_tx (
    .clk_i, .rst_i, .width_i, .train_i(!locked_o), .aligned_i(aligned),
    .request_o(tx_request_o), .valid_i(tx_valid_i), .kinds_i(tx_kinds_i), .data_i(tx_data_i),
    .lanes_request_i, .lanes_valid_o, .lanes_o
  );

  ib_pcs_8b10b_rx #(
    .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(WIDTHS)
  ) u_rx (
    .clk_i, .rst_i, .width_i,
    .lanes_valid_i, .lanes_i, .slip_o,
    .aligned_o(aligned), .ts1_o(ts1), .ts2_o(ts2), .symbol_errors_o,
    .valid_o(rx_valid_o), .kinds_o(rx_kinds_o), .data_o(rx_data_o)
  );
endmodule
