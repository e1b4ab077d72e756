// The handshakes of ib_gearbox without its data. The queue has room for IN + OUT - 1 grains, and
// free_o of them are empty.
module ib_gearbox_level #(
  parameter int IN = 3,
  parameter int OUT = 4,
  localparam int COUNT_BITS = $clog2(IN + OUT)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic                  valid_i,
  input  logic [COUNT_BITS-1:0] in_count_i,
  output logic                  ready_o,

  output logic                  valid_o,
  input  logic [COUNT_BITS-1:0] out_count_i,
  input  logic                  ready_i,

  output logic [COUNT_BITS-1:0] free_o
);
  logic [COUNT_BITS-1:0] free_if_taken, free_d;
  logic fits_if_taken;

  assign free_if_taken = free_o + out_count_i;
  assign fits_if_taken = ib_logic_pkg::at_most(16'(IN), 16'(free_if_taken));
  assign valid_o = !ib_logic_pkg::at_most(16'(IN), 16'(free_o));
  assign ready_o = !valid_o || (ready_i && fits_if_taken);

  // ready_i comes late in the cycle, so it only chooses between sums.
  always_comb begin
    if (!valid_o) free_d = valid_i ? free_o - in_count_i : free_o;
    else if (!ready_i) free_d = free_o;
    else free_d = valid_i && fits_if_taken ? free_if_taken - in_count_i : free_if_taken;
  end

  always_ff @(posedge clk_i) free_o <= rst_i ? COUNT_BITS'(IN + OUT - 1) : free_d;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      never_overflows: assert (int'(free_o) < IN + OUT);
      if (valid_i && ready_o) takes_at_most_a_word: assert (int'(in_count_i) <= IN);
      if (valid_o && ready_i) begin
        gives_only_what_it_holds: assert (int'(free_o) + int'(out_count_i) < IN + OUT);
      end
    end
  end
`endif
endmodule
