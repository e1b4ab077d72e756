// The register map of docs/reference/registers.md, behind ib_axi_lite_slave's one access at a time.
module ib_registers
  import ib_registers_pkg::*;
(
  input  logic                      clk_i,
  input  logic                      rst_i,

  input  logic                      request_i,
  input  logic                      write_i,
  input  address_t                  address_i,
  input  logic [15:0]               data_i,
  output logic                      done_o,
  output logic                      error_o,
  output logic [31:0]               data_o,

  input  status_t                   status_i,
  output settings_t                 settings_o,
  output commands_t                 commands_o,     // zero, but for one cycle
  output logic                      table_write_o,  // of data_i, at address_i
  input  logic [11:0]               table_entry_i,
  input  logic [COUNTERS-1:0][15:0] steps_i
);
  access_e access_q;
  logic starting, needs_sweep, swept, refused;
  logic [63:0] count;

  assign starting    = request_i && !done_o;
  assign needs_sweep = access_q == COUNTER && (write_i || !address_i[2]);
  assign refused     = access_q == UNMAPPED || access_q == (write_i ? STATUS : COMMAND);

  ib_counters u_counters (
    .clk_i, .rst_i, .steps_i,
    .request_i(starting && needs_sweep), .clear_i(write_i), .index_i(address_i[3+:$clog2(COUNTERS)]),
    .done_o(swept), .value_o(count)
  );

  always_ff @(posedge clk_i) begin
    access_q      <= access_of(address_i);
    done_o        <= starting && (!needs_sweep || swept);
    error_o       <= refused;
    table_write_o <= starting && write_i && access_q == TABLE;
    commands_o    <= '0;
    if (starting) begin
      case (access_q)
        COUNTER: data_o <= address_i[2] ? count[63:32] : count[31:0];
        TABLE:   data_o <= 32'(table_entry_i);
        default: data_o <= 32'(value_at(status_i, settings_o, address_i));
      endcase
      if (write_i) begin
        settings_o <= with_setting(settings_o, address_i, data_i);
        commands_o <= command_at(address_i, data_i);
      end
    end
    if (rst_i) begin
      done_o        <= 1'b0;
      table_write_o <= 1'b0;
      commands_o    <= '0;
      settings_o    <= settings_at_reset();
    end
  end
endmodule
