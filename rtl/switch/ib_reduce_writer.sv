// Makes packets of combined words: headers, CRCs, and a queue. A word leaves after 6 cycles.
module ib_reduce_writer
  import ib_headers_pkg::*;
  import ib_reduction_format_pkg::*;
  import ib_reducer_pkg::label_t;
(
  input  logic              clk_i,
  input  logic              rst_i,
  /* verilator lint_off UNUSEDSIGNAL */  // the root's LID is the taps' concern
  input  reduction_tree_t   tree_i,
  /* verilator lint_on UNUSEDSIGNAL */

  input  logic              valid_i,
  input  label_t            label_i,
  input  logic [15:0][31:0] data_i,
  output logic              room_o,  // for a largest packet, after all that is under way

  output logic              tx_tvalid_o,
  input  logic              tx_tready_i,
  output logic [511:0]      tx_tdata_o,
  output logic [7:0][7:0]   tx_tkeep_o,
  output logic              tx_tlast_o
);
  localparam int DEPTH = 256;

  lrh_t lrh;
  grh_t grh;
  bth_t bth;
  deth_t deth;
  reduction_t header;
  logic [19:0][31:0] head;

  always_comb begin
    lrh = '{vl: tree_i.vl, sl: tree_i.sl, lnh: LNH_GLOBAL, dlid: tree_i.dlid, slid: tree_i.slid,
            pkt_len: label_i.tag.work.pkt_len, default: '0};
    grh = '{ip_ver: 4'd6, nxt_hdr: 8'h1b, sgid: tree_i.sgid, dgid: tree_i.dgid,
            pay_len: 16'({lrh.pkt_len, 2'b00}) - 16'(LRH_BYTES + GRH_BYTES), default: '0};
    bth = '{opcode: REDUCTION_OPCODE, p_key: tree_i.p_key,
            dest_qp: tree_i.dlid == tree_i.root ? REDUCTION_QP : '1, default: '0};
    deth = '{q_key: tree_i.q_key, src_qp: REDUCTION_QP, default: '0};
    header = '{version: REDUCTION_VERSION, operation: label_i.tag.work.operation,
               element: label_i.tag.work.element, mismatch: label_i.tag.mismatch,
               attempt: label_i.attempt, serial: label_i.tag.serial, default: '0};
    head = {reduction_to_wire(header), deth_to_wire(deth), bth_to_wire(bth), grh_to_wire(grh),
            lrh_to_wire(lrh)};
  end

  // The VCRC lies in four-byte place `ending` of the last word.
  logic [3:0] ending;
  logic [15:0][31:0] data_q;
  logic [7:0] keep_q, last_q;
  logic valid_q, first_q, six_q;

  assign ending = label_i.tag.work.pkt_len[3:0];

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i && !rst_i;
    {first_q, six_q} <= {label_i.first, ending[0]};
    keep_q <= label_i.last ? ~(8'hfe << ending[3:1]) : '1;
    last_q <= 8'(label_i.last) << ending[3:1];
    for (int p = 0; p < 16; p++) begin
      if (label_i.first) data_q[p] <= head[p];
      else if (first_q && p < 4) data_q[p] <= head[16+p%4];
      else if (label_i.tag.mismatch || label_i.last && 4'(p) >= ending) data_q[p] <= '0;
      else data_q[p] <= data_i[p];
    end
  end

  logic [511:0] sealed_data;
  logic [7:0] sealed_keep, sealed_last, sealed_six, keep, last, six;
  logic [$clog2(DEPTH):0] level;
  logic sealed_valid;

  /* verilator lint_off PINCONNECTEMPTY */  // room_o keeps the queue from filling
  ib_crc_insert #(.BYTES(64), .ZERO_TAIL(1)) u_crc (
    .clk_i, .rst_i,
    .valid_i(valid_q), .data_i(data_q), .keep_i(keep_q), .first_i(8'(first_q)), .last_i(last_q),
    .six_i(six_q ? last_q : '0),
    .valid_o(sealed_valid), .data_o(sealed_data), .keep_o(sealed_keep), .first_o(),
    .last_o(sealed_last), .six_o(sealed_six)
  );

  ib_block_fifo #(.WIDTH(512 + 24), .DEPTH(DEPTH)) u_queue (
    .clk_i, .rst_i,
    .valid_i(sealed_valid), .ready_o(), .data_i({sealed_keep, sealed_last, sealed_six, sealed_data}),
    .valid_o(tx_tvalid_o), .ready_i(tx_tready_i), .data_o({keep, last, six, tx_tdata_o}),
    .level_o(level)
  );
  /* verilator lint_on PINCONNECTEMPTY */

  always_comb begin
    for (int s = 0; s < 8; s++) tx_tkeep_o[s] = ib_rx_pkg::slot_tkeep(keep[s], last[s], six[s]);
  end

  assign tx_tlast_o = last != '0;

  always_ff @(posedge clk_i) room_o <= rst_i || int'(level) < DEPTH / 2;

`ifndef SYNTHESIS
  logic checking;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      if (sealed_valid) a_word_finds_room: assert (u_queue.ready_o);
    end
  end

  ib_assert_axi_stream u_tx_rules (
    .clk_i, .rst_i, .tvalid_i(tx_tvalid_o), .tready_i(tx_tready_i),
    .tdata_i(tx_tdata_o), .tkeep_i(tx_tkeep_o), .tlast_i(tx_tlast_o), .tuser_i(1'b0)
  );
`endif
endmodule
