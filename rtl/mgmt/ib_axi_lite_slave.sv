// Turns AXI4-Lite into one access at a time. The address stands a cycle before request_o rises, and
// request_o stays until done_i. Reads and writes take turns, so neither starves.
module ib_axi_lite_slave #(
  parameter int ADDRESS_BITS = 12
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    awvalid_i,
  output logic                    awready_o,
  input  logic [ADDRESS_BITS-1:0] awaddr_i,
  input  logic                    wvalid_i,
  output logic                    wready_o,
  input  logic [31:0]             wdata_i,
  input  logic [3:0]              wstrb_i,
  output logic                    bvalid_o,
  input  logic                    bready_i,
  output logic [1:0]              bresp_o,
  input  logic                    arvalid_i,
  output logic                    arready_o,
  input  logic [ADDRESS_BITS-1:0] araddr_i,
  output logic                    rvalid_o,
  input  logic                    rready_i,
  output logic [31:0]             rdata_o,
  output logic [1:0]              rresp_o,

  output logic                    request_o,
  output logic                    write_o,
  output logic [ADDRESS_BITS-1:0] address_o,
  output logic [31:0]             data_o,
  input  logic                    done_i,
  input  logic                    error_i,
  input  logic [31:0]             data_i
);
  typedef enum logic [1:0] {IDLE, ACCEPT, ACCESS, RESPOND} state_e;

  state_e state_q;
  logic error_q, take_write;

  assign take_write = awvalid_i && wvalid_i && !(arvalid_i && write_o);

  assign awready_o = state_q == ACCEPT && write_o;
  assign wready_o  = awready_o;
  assign arready_o = state_q == ACCEPT && !write_o;
  assign request_o = state_q == ACCESS;
  assign bvalid_o  = state_q == RESPOND && write_o;
  assign rvalid_o  = state_q == RESPOND && !write_o;
  assign bresp_o   = {error_q, 1'b0};
  assign rresp_o   = bresp_o;
  assign rdata_o   = data_o;

  always_ff @(posedge clk_i) begin
    unique case (state_q)
      IDLE: if (take_write || arvalid_i) begin
        state_q   <= ACCEPT;
        write_o   <= take_write;
        address_o <= take_write ? awaddr_i : araddr_i;
        data_o    <= take_write ? wdata_i : '0;
        error_q   <= take_write && wstrb_i != '1;
      end
      ACCEPT: begin
        state_q <= error_q || address_o[1:0] != 0 ? RESPOND : ACCESS;
        error_q <= error_q || address_o[1:0] != 0;
      end
      ACCESS: if (done_i) begin
        state_q <= RESPOND;
        error_q <= error_i;
        data_o  <= data_i;
      end
      RESPOND: if (write_o ? bready_i : rready_i) state_q <= IDLE;
    endcase
    if (rst_i) begin
      state_q   <= IDLE;
      write_o   <= 1'b0;
      address_o <= '0;
    end
  end

`ifndef SYNTHESIS
  logic checking;
  logic waited_q;

  ib_assert_enable u_checking (.clk_i, .rst_i, .checking_o(checking));

  always_ff @(posedge clk_i) begin
    if (checking) begin
      a_request_stays_until_done: assert (!waited_q || request_o);
      a_request_is_aligned: assert (!request_o || address_o[1:0] == '0);
    end
    waited_q <= checking && request_o && !done_i;
  end
`endif
endmodule
