// Stops elaboration if the parameters that ib_rs_pcs_tx and ib_rs_pcs_rx share are impossible.
module ib_rs_pcs_check #(
  parameter int BYTES = 64,
  parameter int LANES = 4,
  parameter int SERDES_BITS = 160,
  parameter int WIDTHS = 'b00010,
  parameter int N = 528,
  parameter int K = 514,
  parameter int INTERLEAVE = 1,
  parameter int SYMBOLS = 48
) ();
  import ib_mode_pkg::widest;
  import ib_rs_pcs_pkg::*;

  if (BYTES != 8 && BYTES != 32 && BYTES != 64 && BYTES != 128) begin : g_bytes
    $error("RS PCS: BYTES must be 8, 32, 64 or 128");
  end
  if (SERDES_BITS % 20 != 0 || MARKER_BITS % SERDES_BITS != 0) begin : g_serdes_bits
    $error("RS PCS: SERDES_BITS must be 20, 40, 80, 160 or 320");
  end
  if (widest(WIDTHS) == 0 || widest(WIDTHS) > LANES) begin : g_widths
    $error("RS PCS: WIDTHS must offer a width, and none wider than LANES");
  end
  if (!is_code(N, K)) begin : g_code
    $error("RS PCS: (N, K) must be (528, 514), (544, 514), (271, 257) or (272, 258)");
  end
  if (INTERLEAVE < 1 || INTERLEAVE > 2 || SYMBOLS % INTERLEAVE != 0) begin : g_interleave
    $error("RS PCS: INTERLEAVE must be 1 or 2, and must divide SYMBOLS");
  end
endmodule
