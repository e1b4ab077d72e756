// The register map of docs/reference/switch-registers.md, behind one access at a time. After reset
// it blanks the tables, an entry a cycle; accesses wait for that. Then each takes three cycles.
module ib_switch_registers
  import ib_switch_registers_pkg::*;
  import ib_switch_pkg::*;
#(
  parameter int PORTS  = 4,
  parameter int VLS    = 4,
  parameter int LIDS   = 4096,
  parameter int MLIDS  = 512,
  parameter int GROUPS = 32,
  parameter int P_KEYS = 32,
  parameter bit MARKS  = 0
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic                 request_i,  // held until done_o
  input  logic                 write_i,
  input  address_t             address_i,  // from a cycle before request_i
  input  logic [31:0]          data_i,
  output logic                 done_o,
  output logic                 error_o,
  output logic [31:0]          data_o,

  output settings_t            settings_o,
  output access_t              access_o,
  input  logic [PORTS:0][15:0] port_data_i
);
  localparam int PORT_WORDS = PORTS / 32 + 1;
  localparam int BLANKED = larger(larger(LIDS / 4, MLIDS), larger(GROUPS, 16));

  function automatic int larger(int a, int b);
    return a > b ? a : b;
  endfunction

  function automatic logic below(logic [15:0] index, int count);
    return ib_logic_pkg::at_most(index, 16'(count - 1));
  endfunction

  function automatic logic exists(register_e which, logic [15:0] first, logic [15:0] second);
    case (which)
      UNMAPPED:              return 1'b0;
      LINEAR, LINEAR_GROUPS: return below(first, LIDS / 4);
      GROUP_PORTS:           return below(first, GROUPS) && below(second, PORT_WORDS);
      MULTICAST:             return below(first, MLIDS) && below(second, PORT_WORDS);
      P_KEY:                 return below(first, PORTS + 1) && below(second, P_KEYS);
      default:               return below(first, PORTS + 1) && below(second, PORTS + 1);
    endcase
  endfunction

  place_t place_q;
  index_t blanked_q;
  logic [31:0] data_q;
  logic blanking_q, clear_q, started_q, early_write_q, write_q, start, allowed;

  assign start    = request_i && !clear_q && !started_q && !done_o;
  assign allowed  = exists(place_q.which, 16'(place_q.first), 16'(place_q.second)) &&
      !(write_i && below(16'(place_q.which), int'(LID)));
  assign access_o = '{place_q, data_q, early_write_q, write_q, clear_q};

  always_ff @(posedge clk_i) begin
    blanked_q     <= blanked_q + 1'b1;
    blanking_q    <= blanking_q && blanked_q != index_t'(BLANKED - 1);
    clear_q       <= blanking_q;
    place_q       <= blanking_q ? '{UNMAPPED, blanked_q, '0, blanked_q} : place_of(address_i);
    data_q        <= blanking_q ? '0 : data_i;
    started_q     <= start;
    done_o        <= started_q;
    error_o       <= !allowed;
    early_write_q <= start && write_i && allowed;
    write_q       <= early_write_q;
    if (write_q) begin
      case (place_q.which)
        LID:           settings_o.lid <= data_q[15:0];
        LMC:           settings_o.lmc <= data_q[2:0];
        LINEAR_TOP:    settings_o.linear_top <= data_q[15:0];
        MULTICAST_TOP: settings_o.multicast_top <= data_q[15:0];
        ADAPTIVE_SLS:  settings_o.adaptive_sls <= data_q[15:0];
        default:       ;
      endcase
    end
    if (rst_i) begin
      {blanked_q, started_q, done_o, early_write_q, write_q} <= '0;
      {blanking_q, clear_q} <= '1;
      settings_o <= '{multicast_top: '1, default: '0};
    end
  end

  // Reads have a copy of the tables to themselves, so they take no cycle from any packet.
  logic [31:0] linear, linear_groups;
  logic [PORTS:0] members, group_ports;
  logic [15:0] port_data;

  ib_switch_tables #(.PORTS(PORTS), .LIDS(LIDS), .MLIDS(MLIDS), .GROUPS(GROUPS)) u_tables (
    .clk_i, .access_i(access_o),
    .linear_index_i(place_q.first), .multicast_index_i(place_q.first), .group_i(8'(place_q.first)),
    .linear_o(linear), .linear_groups_o(linear_groups), .multicast_o(members),
    .group_ports_o(group_ports)
  );

  always_comb begin
    port_data = '0;
    for (int p = 0; p <= PORTS; p++) port_data |= port_data_i[p];
  end

  function automatic logic [31:0] word_of(logic [PORTS:0] ports);
    return 32'(64'(ports) >> (place_q.second[0] ? 32 : 0));
  endfunction

  always_ff @(posedge clk_i) begin
    case (place_q.which)
      BUILT_PORTS:   data_o <= PORTS;
      BUILT_VLS:     data_o <= VLS;
      BUILT_LIDS:    data_o <= LIDS;
      BUILT_MLIDS:   data_o <= MLIDS;
      BUILT_GROUPS:  data_o <= GROUPS;
      BUILT_P_KEYS:  data_o <= P_KEYS;
      BUILT_MARKING: data_o <= 32'(MARKS);
      LID:           data_o <= 32'(settings_o.lid);
      LMC:           data_o <= 32'(settings_o.lmc);
      LINEAR_TOP:    data_o <= 32'(settings_o.linear_top);
      MULTICAST_TOP: data_o <= 32'(settings_o.multicast_top);
      ADAPTIVE_SLS:  data_o <= 32'(settings_o.adaptive_sls);
      LINEAR:        data_o <= linear;
      LINEAR_GROUPS: data_o <= linear_groups;
      GROUP_PORTS:   data_o <= word_of(group_ports);
      MULTICAST:     data_o <= word_of(members);
      default:       data_o <= 32'(port_data);
    endcase
    if (error_o) data_o <= '0;
  end
endmodule
