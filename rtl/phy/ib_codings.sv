// The coding sublayers that the ability masks need, and no others, behind one interface. The one
// for the mode runs while enable_i is high; the mode must be settled two cycles before that.
// overdue_o says that it has been without lock for longer than locking can take.
module ib_codings #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int SPEEDS = 1 << ib_mode_pkg::EDR,
  parameter int WIDTHS = 'b00010,
  parameter int FECS = 1 << ib_mode_pkg::RS528,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                              clk_i,
  input  logic                              rst_i,

  input  logic                              enable_i,
  input  logic [3:0]                        speed_i,
  input  logic [3:0]                        width_i,
  input  logic [2:0]                        fec_i,
  output logic                              locked_o,
  output logic                              overdue_o,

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

  // Events of one cycle, as in ib_phy but by logical lane.
  output logic [1:0]                        codeword_o,
  output logic [1:0]                        corrected_o,
  output logic [1:0]                        uncorrectable_o,
  output logic [1:0][3:0]                   errors_o,
  output logic [LANES-1:0][4:0]             lane_errors_o,
  output logic [LANES-1:0]                  fire_corrected_o,
  output logic [LANES-1:0]                  fire_uncorrectable_o,
  output logic [LANES-1:0]                  symbol_errors_o
);
  import ib_coding_pkg::*;
  import ib_mode_pkg::*;

  localparam logic [CODINGS-1:0][WIDTH_COUNT-1:0] NEEDED =
      coding_widths(speeds_t'(SPEEDS), widths_t'(WIDTHS), fecs_t'(FECS));
  localparam int FIRST = $clog2(NEEDED & -NEEDED) / WIDTH_COUNT;  // the lowest that is built
  localparam bit SEVERAL = NEEDED >> (FIRST + 1) * WIDTH_COUNT != '0;
  localparam int WAIT_BITS =
      $clog2(lock_bits(NEEDED[PCS_FIRE] != '0 ? PCS_FIRE : PCS_PLAIN) / SERDES_BITS + 1);

  typedef struct packed {
    logic                  locked, tx_request, rx_valid, lanes_valid;
    logic [LANES-1:0]      slip;
    logic [1:0]            codeword, corrected, uncorrectable;
    logic [1:0][3:0]       errors;
    logic [LANES-1:0][4:0] lane_errors;
    logic [LANES-1:0]      fire_corrected, fire_uncorrectable, symbol_errors;
  } signals_t;

  signals_t signals[CODINGS];
  logic [LANES-1:0][SERDES_BITS-1:0] lanes[CODINGS];
  logic [SLOTS-1:0][1:0] rx_headers[CODINGS], tx_headers;
  logic [SLOTS-1:0][63:0] rx_payloads[CODINGS], tx_payloads, decoded_data;
  logic [SLOTS-1:0][3:0] decoded_kinds;
  logic [WAIT_BITS-1:0] words_left_q;
  logic rx_valid, encoded_valid, decoded_valid;
  coding_e coding_q, coding;

  assign coding = SEVERAL ? coding_q : coding_e'(FIRST);
  assign lanes_o = lanes[coding];
  assign {locked_o, tx_request_o, rx_valid, lanes_valid_o, slip_o, codeword_o, corrected_o,
          uncorrectable_o, errors_o, lane_errors_o, fire_corrected_o, fire_uncorrectable_o,
          symbol_errors_o} = enable_i ? signals[coding] : '0;
  assign overdue_o = words_left_q == '0;

  always_ff @(posedge clk_i) begin
    coding_q <= coding_of(speed_e'(speed_i), width_i, fec_e'(fec_i));
    if (lanes_valid_o && !overdue_o) words_left_q <= words_left_q - 1'b1;
    for (int c = 0; c < CODINGS; c++) begin
      if ((!enable_i || locked_o) && coding == coding_e'(c)) begin
        words_left_q <= WAIT_BITS'(lock_bits(coding_e'(c)) / SERDES_BITS);
      end
    end
  end

  if (NEEDED >> WIDTH_COUNT != '0) begin : g_blocks
    ib_block_encoder #(.SLOTS(SLOTS)) u_encoder (
      .clk_i, .rst_i, .valid_i(tx_valid_i), .kinds_i(tx_kinds_i), .data_i(tx_data_i),
      .valid_o(encoded_valid), .headers_o(tx_headers), .payloads_o(tx_payloads)
    );
    ib_block_decoder #(.SLOTS(SLOTS)) u_decoder (
      .clk_i, .rst_i, .valid_i(rx_valid && coding != PCS_8B10B),
      .headers_i(rx_headers[coding]), .payloads_i(rx_payloads[coding]),
      .valid_o(decoded_valid), .kinds_o(decoded_kinds), .data_o(decoded_data)
    );
  end else begin : g_no_blocks
    logic unused;
    assign {encoded_valid, tx_headers, tx_payloads} = '0;
    assign {decoded_valid, decoded_kinds, decoded_data} = '0;
    assign unused = ^{encoded_valid, tx_headers, tx_payloads, rx_headers[0], rx_payloads[0]};
  end

  if (NEEDED[PCS_8B10B] == '0) begin : g_no_symbols
    assign rx_valid_o = decoded_valid;
    assign rx_kinds_o = decoded_kinds;
    assign rx_data_o  = decoded_data;
  end

  for (genvar c = 0; c < CODINGS; c++) begin : g_coding
    localparam int OWN_WIDTHS = int'(NEEDED[c]);

    if (OWN_WIDTHS == 0) begin : g_absent
      assign {signals[c], lanes[c], rx_headers[c], rx_payloads[c]} = '0;
    end else begin : g_built
      signals_t own;
      logic held_q;

      assign signals[c] = own;
      always_ff @(posedge clk_i) held_q <= rst_i || !enable_i || coding != coding_e'(c);

      if (c == int'(PCS_8B10B)) begin : g_symbols
        logic [SLOTS-1:0][3:0] kinds;
        logic [SLOTS-1:0][63:0] data;

        ib_pcs_8b10b #(
          .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(OWN_WIDTHS)
        ) u_pcs (
          .clk_i, .rst_i(held_q), .width_i,
          .tx_request_o(own.tx_request),
          .tx_valid_i(tx_valid_i && !held_q), .tx_kinds_i, .tx_data_i,
          .rx_valid_o(own.rx_valid), .rx_kinds_o(kinds), .rx_data_o(data),
          .lanes_request_i, .lanes_valid_o(own.lanes_valid), .lanes_o(lanes[c]),
          .lanes_valid_i(held_q ? '0 : lanes_valid_i), .lanes_i, .slip_o(own.slip),
          .locked_o(own.locked), .symbol_errors_o(own.symbol_errors)
        );

        assign {own.codeword, own.corrected, own.uncorrectable, own.errors, own.lane_errors} = '0;
        assign {own.fire_corrected, own.fire_uncorrectable, rx_headers[c], rx_payloads[c]} = '0;
        assign rx_valid_o = coding == PCS_8B10B ? rx_valid : decoded_valid;
        assign rx_kinds_o = coding == PCS_8B10B ? kinds : decoded_kinds;
        assign rx_data_o  = coding == PCS_8B10B ? data : decoded_data;
      end else if (c <= int'(PCS_FIRE)) begin : g_block
        logic aligned;

        ib_block_pcs_tx #(
          .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(OWN_WIDTHS),
          .FIRE(fec_of(c) == FIRE)
        ) u_tx (
          .clk_i, .rst_i(held_q), .width_i, .aligned_i(aligned), .request_o(own.tx_request),
          .valid_i(encoded_valid && !held_q), .headers_i(tx_headers), .payloads_i(tx_payloads),
          .lanes_request_i, .lanes_valid_o(own.lanes_valid), .lanes_o(lanes[c])
        );
        ib_block_pcs_rx #(
          .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(OWN_WIDTHS),
          .FIRE(fec_of(c) == FIRE)
        ) u_rx (
          .clk_i, .rst_i(held_q), .width_i,
          .lanes_valid_i(held_q ? '0 : lanes_valid_i), .lanes_i, .slip_o(own.slip),
          .aligned_o(aligned), .locked_o(own.locked),
          .valid_o(own.rx_valid), .headers_o(rx_headers[c]), .payloads_o(rx_payloads[c]),
          .bad_header_o(own.symbol_errors), .corrected_o(own.fire_corrected),
          .uncorrectable_o(own.fire_uncorrectable)
        );

        assign {own.codeword, own.corrected, own.uncorrectable, own.errors, own.lane_errors} = '0;
      end else begin : g_rs
        localparam int INTERLEAVE = c > int'(PCS_RS544) ? 2 : 1;
        localparam int SYMBOLS = BYTES * 3 / 4;

        ib_rs_pcs_tx #(
          .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(OWN_WIDTHS),
          .N(rs_n(fec_of(c))), .K(rs_k(fec_of(c))), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
        ) u_tx (
          .clk_i, .rst_i(held_q), .width_i, .request_o(own.tx_request),
          .valid_i(encoded_valid && !held_q), .headers_i(tx_headers), .payloads_i(tx_payloads),
          .lanes_request_i, .lanes_valid_o(own.lanes_valid), .lanes_o(lanes[c])
        );
        ib_rs_pcs_rx #(
          .BYTES(BYTES), .LANES(LANES), .SERDES_BITS(SERDES_BITS), .WIDTHS(OWN_WIDTHS),
          .N(rs_n(fec_of(c))), .K(rs_k(fec_of(c))), .INTERLEAVE(INTERLEAVE), .SYMBOLS(SYMBOLS)
        ) u_rx (
          .clk_i, .rst_i(held_q), .width_i,
          .lanes_valid_i(held_q ? '0 : lanes_valid_i), .lanes_i, .slip_o(own.slip),
          .locked_o(own.locked),
          .valid_o(own.rx_valid), .headers_o(rx_headers[c]), .payloads_o(rx_payloads[c]),
          .codeword_o(own.codeword), .corrected_o(own.corrected),
          .uncorrectable_o(own.uncorrectable), .errors_o(own.errors),
          .lane_errors_o(own.lane_errors)
        );

        assign {own.fire_corrected, own.fire_uncorrectable, own.symbol_errors} = '0;
      end
    end
  end

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (enable_i) runs_only_a_sublayer_that_is_built: assert (NEEDED[coding] != '0);
    end
  end
`endif
endmodule
