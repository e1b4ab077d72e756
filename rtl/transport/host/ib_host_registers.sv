// The transport's registers and doorbells on AXI4-Lite; docs/host-interface.md lists them. A write
// takes two cycles, and a doorbell is offered in the second. After reset it clears the movers'
// tables, by writing the empty mailbox to every entry.
module ib_host_registers
  import ib_host_pkg::*, ib_congestion_pkg::*;
#(
  parameter int QPS     = 256,
  parameter int RQS     = 512,
  parameter int CQS     = 256,
  parameter int KEYS    = 1024,
  parameter int PAGES   = 4096,
  parameter int PATHS   = 256,
  parameter int MEMBERS = 16,
  parameter int WINDOW  = 256,
  parameter bit DYNAMIC = 0
) (
  input  logic                     clk_i,
  input  logic                     rst_i,

  input  logic                     awvalid_i,
  output logic                     awready_o,
  input  logic [11:0]              awaddr_i,
  input  logic                     wvalid_i,
  output logic                     wready_o,
  input  logic [31:0]              wdata_i,
  input  logic [3:0]               wstrb_i,
  output logic                     bvalid_o,
  input  logic                     bready_i,
  output logic [1:0]               bresp_o,
  input  logic                     arvalid_i,
  output logic                     arready_o,
  input  logic [11:0]              araddr_i,
  output logic                     rvalid_o,
  input  logic                     rready_i,
  output logic [31:0]              rdata_o,
  output logic [1:0]               rresp_o,

  output logic                     doorbell_valid_o,
  input  logic                     doorbell_ready_i,
  output doorbell_t                doorbell_o,

  output logic                     command_valid_o,
  output logic [3:0]               command_o,
  output logic [15:0]              number_o,
  output mailbox_t                 mailbox_o,
  input  logic                     command_done_i,
  input  logic                     clearing_i,
  input  logic                     refused_i,
  input  logic [3:0]               qp_state_i,
  input  logic [23:0]              qp_send_psn_i,
  input  logic [23:0]              qp_receive_psn_i,
  input  logic [15:0]              rq_limit_i,
  output ib_dma_pkg::table_write_t tables_o,

  output window_access_t           window_o,   // to the registers of congestion control
  input  window_reply_t            window_i,

  output logic [15:0]              lid_o,
  output logic [2:0]               lmc_o,
  input  logic [1:0]               faults_i,
  input  logic [2:0]               drops_i     // in the order of their counters
);
  localparam int BELLS = int'(BELL_CONSUME_NOTICES) + 1;
  localparam int CLEARED = CQS > MEMBERS ? CQS : MEMBERS;
  localparam logic [1:0] OKAY = 0, SLVERR = 2;

  function automatic logic bell_exists(logic [2:0] bell, logic [15:0] number);
    unique case (bell)
      BELL_SEND:            return number >> $clog2(QPS) == '0;
      BELL_RECEIVE:         return number >> $clog2(RQS) == '0;
      BELL_CONSUME_NOTICES: return number == '0;
      default:              return number >> $clog2(CQS) == '0;
    endcase
  endfunction

  function automatic logic command_exists(logic [7:0] code, logic [23:0] number);
    unique case (code[3:0])
      COMMAND_MODIFY_QP, COMMAND_QUERY_QP:                   number >>= $clog2(QPS);
      COMMAND_CREATE_RQ, COMMAND_LIMIT_RQ, COMMAND_QUERY_RQ: number >>= $clog2(RQS);
      COMMAND_WRITE_KEY:                                     number >>= $clog2(KEYS);
      COMMAND_WRITE_PAGE:                                    number >>= $clog2(PAGES);
      COMMAND_WRITE_PATH:                                    number >>= $clog2(PATHS);
      COMMAND_WRITE_MEMBER:                                  number >>= $clog2(MEMBERS);
      COMMAND_CREATE_CQ:                                     number >>= $clog2(CQS);
      COMMAND_CREATE_NQ:                                     ;
      default:                                               return 1'b0;
    endcase
    return code[7:4] == '0 && number == '0;
  endfunction

  logic begins, is_whole, is_bell, is_mailbox, is_writable, writes, busy, sweeping_q, misnumbered_q;
  logic [1:0] faults_q;
  logic [2:0][31:0] drops_q;

  assign begins = awvalid_i && wvalid_i && !awready_o && (!bvalid_o || bready_i) &&
      (!doorbell_valid_o || doorbell_ready_i);
  assign is_whole = wstrb_i == '1 && awaddr_i[1:0] == '0;
  assign is_bell = awaddr_i[11:5] == REGISTER_DOORBELL[11:5] && awaddr_i[4:2] < 3'(BELLS);
  assign is_mailbox = awaddr_i[11:6] == REGISTER_MAILBOX[11:6] && awaddr_i[5:2] < 4'(MAILBOX_WORDS);
  assign is_writable = is_bell || is_mailbox || window_i.writable || awaddr_i inside {
    REGISTER_FAULTS, REGISTER_DROPPED_PACKETS, REGISTER_P_KEY_VIOLATIONS, REGISTER_Q_KEY_VIOLATIONS,
    REGISTER_COMMAND, REGISTER_LID, REGISTER_LMC
  };
  assign wready_o = awready_o;
  assign writes = awready_o && is_whole;
  assign window_o = '{writes, awaddr_i, wdata_i, araddr_i};
  assign busy = command_valid_o || sweeping_q || clearing_i;

  always_ff @(posedge clk_i) begin
    awready_o <= begins;
    bvalid_o <= awready_o || bvalid_o && !bready_i;
    if (awready_o) bresp_o <= is_whole && is_writable ? OKAY : SLVERR;
    if (doorbell_ready_i) doorbell_valid_o <= 1'b0;
    if (begins) begin
      doorbell_valid_o <= is_whole && is_bell && bell_exists(awaddr_i[4:2], wdata_i[31:16]);
      doorbell_o <= {awaddr_i[4:2], wdata_i};
    end

    for (int word = 0; word < MAILBOX_WORDS; word++) begin
      if (writes && !busy && is_mailbox && awaddr_i[5:2] == 4'(word)) mailbox_o[32*word+:32] <= wdata_i;
    end
    if (command_done_i) command_valid_o <= 1'b0;
    if (writes && !busy && awaddr_i == REGISTER_COMMAND) begin
      command_valid_o <= command_exists(wdata_i[31:24], wdata_i[23:0]);
      misnumbered_q <= !command_exists(wdata_i[31:24], wdata_i[23:0]);
      {command_o, number_o} <= {wdata_i[27:24], wdata_i[15:0]};
    end
    if (sweeping_q) begin
      number_o <= 16'($clog2(CLEARED)'(number_o + 1'b1));
      sweeping_q <= !(&number_o[$clog2(CLEARED)-1:0]);
    end

    if (writes && awaddr_i == REGISTER_LID) lid_o <= wdata_i[15:0];
    if (writes && awaddr_i == REGISTER_LMC) lmc_o <= wdata_i[2:0];
    faults_q <= faults_i | (writes && awaddr_i == REGISTER_FAULTS ? '0 : faults_q);
    for (int counter = 0; counter < 3; counter++) begin
      if (drops_i[counter]) drops_q[counter] <= drops_q[counter] + 1'b1;
      if (writes && awaddr_i == REGISTER_DROPPED_PACKETS + 12'(4 * counter)) drops_q[counter] <= '0;
    end

    if (rst_i) begin
      {awready_o, bvalid_o, doorbell_valid_o, command_valid_o, misnumbered_q} <= '0;
      {mailbox_o, number_o, lid_o, lmc_o, faults_q, drops_q} <= '0;
      sweeping_q <= 1'b1;
    end
  end

  assign tables_o = '{
    page:   command_done_i && command_o == COMMAND_WRITE_PAGE,
    path:   command_done_i && command_o == COMMAND_WRITE_PATH,
    member: command_done_i && command_o == COMMAND_WRITE_MEMBER || sweeping_q,
    cq:     command_done_i && command_o == COMMAND_CREATE_CQ || sweeping_q,
    nq:     command_done_i && command_o == COMMAND_CREATE_NQ || sweeping_q
  };

  assign arready_o = !rvalid_o;

  always_ff @(posedge clk_i) begin
    rvalid_o <= (rvalid_o ? !rready_i : arvalid_i) && !rst_i;
    if (arvalid_i && arready_o) begin
      rresp_o <= OKAY;
      unique case (araddr_i)
        REGISTER_BUILT_QPS:        rdata_o <= QPS;
        REGISTER_BUILT_RQS:        rdata_o <= RQS;
        REGISTER_BUILT_CQS:        rdata_o <= CQS;
        REGISTER_BUILT_KEYS:       rdata_o <= KEYS;
        REGISTER_BUILT_PAGES:      rdata_o <= PAGES;
        REGISTER_BUILT_PATHS:      rdata_o <= PATHS;
        REGISTER_BUILT_MEMBERS:    rdata_o <= MEMBERS;
        REGISTER_BUILT_WINDOW:     rdata_o <= WINDOW;
        REGISTER_BUILT_DYNAMIC:    rdata_o <= 32'(DYNAMIC);
        REGISTER_BUSY:             rdata_o <= 32'(busy);
        REGISTER_REFUSED:          rdata_o <= 32'(misnumbered_q || refused_i);
        REGISTER_QP_STATE:         rdata_o <= 32'(qp_state_i);
        REGISTER_QP_SEND_PSN:      rdata_o <= 32'(qp_send_psn_i);
        REGISTER_QP_RECEIVE_PSN:   rdata_o <= 32'(qp_receive_psn_i);
        REGISTER_RQ_LIMIT:         rdata_o <= 32'(rq_limit_i);
        REGISTER_FAULTS:           rdata_o <= 32'(faults_q);
        REGISTER_DROPPED_PACKETS:  rdata_o <= drops_q[0];
        REGISTER_P_KEY_VIOLATIONS: rdata_o <= drops_q[1];
        REGISTER_Q_KEY_VIOLATIONS: rdata_o <= drops_q[2];
        REGISTER_LID:              rdata_o <= 32'(lid_o);
        REGISTER_LMC:              rdata_o <= 32'(lmc_o);
        default: begin
          {rresp_o, rdata_o} <= window_i.readable ? {OKAY, window_i.data} : {SLVERR, 32'h0};
        end
      endcase
    end
  end
endmodule
