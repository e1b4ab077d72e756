// Checks every flow-control packet in a word, in 1 cycle. A packet is bad if its LPCRC is wrong,
// its Op is neither normal nor init, or it names VL15.
module ib_flow_check
  import ib_headers_pkg::*;
#(
  parameter  int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic [SLOTS-1:0]       flow_i,
  input  logic [SLOTS-1:0][47:0] packets_i,

  output logic [SLOTS-1:0]       good_o,
  output logic [SLOTS-1:0]       bad_o,
  output logic [SLOTS-1:0][31:0] fields_o  // a flow_control_t where good_o is set
);
  logic [15:0] lpcrcs[SLOTS];

  for (genvar s = 0; s < SLOTS; s++) begin : g_slot
    ib_lpcrc u_lpcrc (
      .fields_i(packets_i[s][31:0]),
      .lpcrc_o (lpcrcs[s])
    );
  end

  always_ff @(posedge clk_i) begin
    {good_o, bad_o} <= '0;
    for (int s = 0; s < SLOTS; s++) begin
      if (flow_i[s] && !rst_i) begin
        automatic flow_control_t fields = flow_control_from_wire(packets_i[s][31:0]);
        automatic logic intact = lpcrcs[s] == packets_i[s][47:32];
        automatic logic good = intact && fields.op <= 4'd1 && fields.vl != 4'd15;
        good_o[s]   <= good;
        bad_o[s]    <= !good;
        fields_o[s] <= fields;
      end
    end
  end

endmodule
