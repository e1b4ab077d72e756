// The receiver's half of flow control. For each VL it takes a word's flow-control packets and
// accepted data packets in wire order, and keeps our credit limit and the peer's.
// Flow-control packets for VLs that are not built are ignored.
// fccl_o follows its inputs by 2 cycles, and the other outputs by 1.
module ib_rx_flow
  import ib_headers_pkg::*;
  import ib_port_state_pkg::*;
#(
  parameter  int BYTES = 64,
  parameter  int VLS   = 4,
  parameter  int WORDS = 2048,
  localparam int SLOTS = BYTES / 8
) (
  input  logic       clk_i,
  input  logic       rst_i,
  input  logic [2:0] state_i,

  input  logic [SLOTS-1:0]       flow_i,   // good flow-control packets
  input  logic [SLOTS-1:0][31:0] fields_i,

  input  logic [  VLS-1:0][      SLOTS-1:0] stored_i,     // last slots of accepted packets
  input  logic [SLOTS-1:0][           10:0] pkt_len_i,
  input  logic [  VLS-1:0][$clog2(WORDS):0] free_words_i,

  output logic [VLS-1:0][11:0] fccl_o,   // ours, to advertise
  output logic [VLS-1:0][11:0] limit_o,  // the peer's; 0 in Down
  output logic [VLS-1:0]       heard_o,
  output logic                 peer_init_o,
  output logic                 peer_normal_o
);
  flow_control_t [SLOTS-1:0] fields;
  logic [SLOTS-1:0][10:0] blocks_q;
  logic [SLOTS-1:0] init;
  logic down;

  assign fields = fields_i;
  assign down   = rst_i || state_i == PORT_DOWN;

  always_comb for (int s = 0; s < SLOTS; s++) init[s] = fields[s].op[0];

  always_ff @(posedge clk_i) begin
    // 4 x PktLen + 2 bytes, rounded up.
    for (int s = 0; s < SLOTS; s++) blocks_q[s] <= (pkt_len_i[s] >> 4) + 1'b1;
    peer_init_o   <= !down && |(flow_i & init);
    peer_normal_o <= !down && |(flow_i & ~init);
  end

  for (genvar vl = 0; vl < VLS; vl++) begin : g_vl
    logic heard;
    logic [11:0] fctbs, fctbs_q, limit;
    logic [SLOTS-1:0] mine;
    logic [SLOTS-1:0] counted, counted_q;  // an FCTBS already counts the packets before it
    logic [$clog2(WORDS):0] free_words_q;

    always_comb begin
      for (int s = 0; s < SLOTS; s++) mine[s] = flow_i[s] && fields[s].vl == 4'(vl);
      heard = |mine;
      {fctbs, limit} = '0;
      for (int s = 0; s < SLOTS; s++) begin
        automatic logic superseded = |(mine >> s + 1);
        counted[s] = stored_i[vl][s] && !superseded;
        {fctbs, limit} |= {fields[s].fctbs, fields[s].fccl} & {24{mine[s] && !superseded}};
      end
    end

    always_ff @(posedge clk_i) begin
      heard_o[vl] <= heard && !down;
      counted_q <= counted;
      free_words_q <= free_words_i[vl];
      if (heard) {fctbs_q, limit_o[vl]} <= {fctbs, limit};
      if (down) {counted_q, limit_o[vl]} <= '0;
    end

    ib_rx_credits #(.BYTES(BYTES), .WORDS(WORDS)) u_credits (
      .clk_i, .rst_i, .clear_i(state_i inside {PORT_DOWN, PORT_INITIALIZE}),
      .sync_i(heard_o[vl]), .fctbs_i(fctbs_q),
      .blocks_i(8'(ib_rx_pkg::sum_at(16'(counted_q), 176'(blocks_q)))),
      .free_words_i(free_words_q), .fccl_o(fccl_o[vl])
    );
  end

endmodule
