// A 1x SDR port on the SMA connectors of Lattice's ECP5-5G Versa board, driven over its USB serial
// port. docs/reference/boards.md has its use, and constraints/ib_versa.lpf its pins.
module ib_versa #(
  parameter int CORE_DIVIDER = 10,  // of 750 MHz
  parameter int BAUD         = 115200
) (
  input  logic       oscillator_i,  // 100 MHz
  input  logic       button_i,      // low while pressed
  input  logic       uart_i,
  output logic       uart_o,
  output logic [2:0] leds_o,        // lit while low

  output logic       tx_p_o,
  output logic       tx_n_o,
  input  logic       rx_p_i,
  input  logic       rx_n_i
);
  import ib_port_state_pkg::*;

  localparam int CORE_KHZ = 750_000 / CORE_DIVIDER;

  if (CORE_DIVIDER < 4 || CORE_KHZ < 65_000) begin : g_bad_divider
    $error("CORE_DIVIDER must be from 4 to 11");
  end
  if (BAUD < 300 || BAUD > 2_000_000) begin : g_bad_baud
    $error("BAUD must be from 300 to 2000000");
  end

  logic reference, core_clk, locked;

  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
    .CLKI_DIV(2), .CLKFB_DIV(5), .FEEDBK_PATH("CLKOP"),
    .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV(3), .CLKOP_CPHASE(2),
    .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV(CORE_DIVIDER), .CLKOS_CPHASE(CORE_DIVIDER - 1)
  ) u_pll (
    .CLKI(oscillator_i), .CLKFB(reference), .RST(1'b0), .STDBY(1'b0),
    .CLKOP(reference), .CLKOS(core_clk), .LOCK(locked)
  );

  logic [19:0] tx_word, rx_word;
  logic [2:0] state;
  logic [1:0] may_run;
  logic serdes_rst_q, port_rst_q, serdes_ready, tx_clk, rx_clk, tx_enable;

  // Configuration clears every register, so the design starts in reset.
  ib_sync #(.WIDTH(2)) u_may_run (.clk_i(core_clk), .data_i({locked, button_i}), .data_o(may_run));

  always_ff @(posedge core_clk) begin
    serdes_rst_q <= may_run != '1;
    port_rst_q   <= !serdes_ready;
    leds_o       <= ~{state == PORT_ACTIVE, state > PORT_DOWN, serdes_ready};
  end

  ib_ecp5_serdes u_serdes (
    .clk_i(core_clk), .rst_i(serdes_rst_q), .ready_o(serdes_ready), .tx_enable_i(tx_enable),
    .reference_i(reference),
    .tx_clk_o(tx_clk), .tx_word_i(tx_word), .rx_clk_o(rx_clk), .rx_word_o(rx_word),
    .tx_p_o, .tx_n_o, .rx_p_i, .rx_n_i
  );

  ib_serial_port #(
    .CYCLES_PER_MS(CORE_KHZ), .CYCLES_PER_BIT((1000 * CORE_KHZ + BAUD / 2) / BAUD)
  ) u_serial (
    .clk_i(core_clk), .rst_i(port_rst_q), .uart_i, .uart_o, .state_o(state),
    .tx_clk_i(tx_clk), .tx_word_o(tx_word), .tx_enable_o(tx_enable),
    .rx_clk_i(rx_clk), .rx_word_i(rx_word)
  );
endmodule
