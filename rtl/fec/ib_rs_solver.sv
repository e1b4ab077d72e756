// Solves the key equation of a Reed-Solomon code that corrects T symbols. done_o pulses 2T + 1
// cycles after start_i, when the next start may come; the results hold until that start.
//
// This is Berlekamp-Massey in Sarwate and Shanbhag's form, where one shift register holds
// locator * (syndromes + z^3T) and so has the next discrepancy at its foot. Dividing by the last
// pivot, where they multiply the rest by it, halves the multipliers and keeps locator[0] at 1.
module ib_rs_solver #(
  parameter int T = 7
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   start_i,
  input  logic [2*T-1:0][9:0]    syndromes_i,

  output logic                   done_o,
  output logic                   overflow_o,  // more than T errors; the rest means nothing
  output logic [$clog2(T+1)-1:0] errors_o,    // as many roots as the locator must have
  output logic [T:1][9:0]        locator_o,
  output logic [T-1:0][9:0]      evaluator_o  // locator * syndromes, from z^2T up
);
  import ib_gf_pkg::*;

  localparam int STEP_BITS = $clog2(2 * T + 1);

  symbol_t [3*T:0] product_q;
  symbol_t [3*T-1:0] product_d;
  symbol_t [3*T-1:0] pivot_product_q;  // the product when the locator last grew
  symbol_t discrepancy, pivot_inverse, ratio;
  logic [STEP_BITS-1:0] steps_left_q;
  logic signed [STEP_BITS:0] slack_q;  // steps taken, less twice the locator's length
  logic busy, grow;

  assign busy = steps_left_q != 0;
  assign discrepancy = product_q[0];
  assign grow = busy && discrepancy != 0 && slack_q >= 0;

  ib_gf_inverse u_pivot_inverse (
    .clk_i,
    .enable_i (grow),
    .symbol_i (discrepancy),
    .inverse_o(pivot_inverse)
  );

  ib_gf_multiply_add #(.TERMS(1)) u_ratio (
    .factor_i (discrepancy),
    .terms_i  (pivot_inverse),
    .addends_i(10'd0),
    .sums_o   (ratio)
  );

  ib_gf_multiply_add #(.TERMS(3 * T)) u_step (
    .factor_i (ratio),
    .terms_i  (pivot_product_q),
    .addends_i(product_q[3*T:1]),
    .sums_o   (product_d)
  );

  // Any locator will do for the first pivot, so pivot_product_q starts at zero and needs no load.
  always_ff @(posedge clk_i) begin
    if (start_i) begin
      product_q <= {10'd1, {T{10'd0}}, syndromes_i};
      pivot_product_q <= '0;
      slack_q <= '0;
    end else if (busy) begin
      product_q <= {10'd0, product_d};
      if (grow) pivot_product_q <= product_q[3*T:1];
      slack_q <= grow ? ~slack_q : slack_q + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) steps_left_q <= '0;
    else if (start_i) steps_left_q <= STEP_BITS'(2 * T);
    else if (busy) steps_left_q <= steps_left_q - 1'b1;
    done_o <= !rst_i && steps_left_q == 1;
  end

  assign overflow_o = slack_q < 0;
  assign errors_o = $bits(errors_o)'(T) - slack_q[1+:$bits(errors_o)];
  assign locator_o = product_q[2*T:T+1];
  assign evaluator_o = product_q[T-1:0];

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (start_i) starts_only_when_done: assert (!busy);
    end
  end
`endif
endmodule
