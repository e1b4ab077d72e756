// Which DC responders are free, a bit for each context. A pool is an aligned run of contexts, and a
// CONNECT takes its lowest free one: if it finds itself on another, it is told where to try again.
module ib_pools
  import ib_core_pkg::*;
#(
  parameter int QPS = 256
) (
  input  logic       clk_i,
  input  index_t     coming_qp_i,

  input  logic [4:0] front_qp_i,
  input  logic [4:0] mask_i,  // the pool's size, less one

  // The early stage.
  output logic       has_free_o,
  output logic       is_lowest_o,

  // The late stage.
  output logic [4:0] lowest_o,
  input  logic       write_i,
  input  index_t     qp_i,
  input  logic       is_free_i
);
  logic [31:0] word, early_word_q, late_word_q, changed, candidates, candidates_q, lower;
  logic is_free_q, has_lower_q;

  ib_context_ram #(.WIDTH(32), .DEPTH(QPS < 64 ? 2 : QPS / 32), .BYPASS(0)) u_free (
    .clk_i, .write_i, .write_index_i(qp_i >> 5), .write_data_i(changed),
    .read_index_i(coming_qp_i >> 5), .read_data_o(word)
  );

  always_comb begin
    for (int place = 0; place < 32; place++) begin
      candidates[place] = word[place] && ((5'(place) ^ front_qp_i) & ~mask_i) == '0;
      lower[place] = 5'(place) < front_qp_i;
    end
    changed = late_word_q;
    changed[qp_i[4:0]] = is_free_i;
  end

  assign has_free_o = candidates_q != '0;
  assign is_lowest_o = is_free_q && !has_lower_q;

  always_ff @(posedge clk_i) begin
    {early_word_q, late_word_q, candidates_q} <= {word, early_word_q, candidates};
    {is_free_q, has_lower_q} <= {word[front_qp_i], (candidates & lower) != '0};
    lowest_o <= '0;
    for (int place = 31; place >= 0; place--) if (candidates_q[place]) lowest_o <= 5'(place);
  end
endmodule
