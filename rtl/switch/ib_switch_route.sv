// Decides where the packets of one input go, one a cycle: switching::Forwarding::route is the rule.
// The tables are read in the cycle before key_i, the candidates are found in its cycle, and one of
// them is picked in the next.
module ib_switch_route
  import ib_headers_pkg::is_multicast, ib_headers_pkg::is_own_lid;
  import ib_switch_pkg::*;
#(
  parameter int PORTS  = 4,
  parameter int VLS    = 4,
  parameter int LIDS   = 4096,
  parameter int MLIDS  = 512,
  parameter int GROUPS = 32,
  parameter int P_KEYS = 32
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  logic [PORTS:0]          own_i,        // this input's port

  input  access_t                 access_i,
  input  settings_t               settings_i,
  input  logic [P_KEYS-1:0][15:0] p_keys_i,
  input  enforce_t                enforce_i,

  input  logic [PORTS:0]          active_i,
  input  logic [PORTS:0]          busy_i,
  input  logic [PORTS:0]          congested_i,

  input  logic [15:0]             dlid_i,       // a cycle before key_i
  input  logic [VLS:0]            keyed_i,
  input  key_t                    key_i,
  input  logic [PORTS:0][3:0]     vls_i,        // of its SL, at each output

  output logic [VLS:0]            routed_o,     // a cycle after keyed_i
  output logic [PORTS:0][VLS:0]   targets_o,
  output label_t                  label_o,
  output input_faults_t           faults_o      // a cycle later still
);
  typedef logic [PORTS:0] ports_t;

  function automatic ports_t only(logic [7:0] port);
    return ports_t'(1) << port;
  endfunction

  logic [3:0][7:0] linear, linear_groups;
  logic [7:0] group;
  ports_t members, group_ports;

  assign group = linear_groups[key_i.dlid[1:0]];

  ib_switch_tables #(.PORTS(PORTS), .LIDS(LIDS), .MLIDS(MLIDS), .GROUPS(GROUPS)) u_tables (
    .clk_i, .access_i,
    .linear_index_i(dlid_i[15:2]), .multicast_index_i(dlid_i[13:0]), .group_i(group),
    .linear_o(linear), .linear_groups_o(linear_groups), .multicast_o(members),
    .group_ports_o(group_ports)
  );

  logic management, for_port_0, by_tables, unicast, multicast;
  ports_t fixed, usable;

  assign management = keyed_i[VLS];
  assign for_port_0 = management && key_i.dlid == '1 || settings_i.lid != '0 &&
      is_own_lid(key_i.dlid, settings_i.lid, settings_i.lmc);
  assign by_tables = key_i.direct == '0 && !for_port_0;
  assign unicast = key_i.dlid != '0 && key_i.dlid < 16'(LIDS) && key_i.dlid <= settings_i.linear_top;
  assign multicast = !management && is_multicast(key_i.dlid) &&
      15'(key_i.dlid[13:0]) < 15'(MLIDS) && key_i.dlid <= settings_i.multicast_top;
  assign fixed = only(linear[key_i.dlid[1:0]]);
  assign usable = group_ports & active_i & ~own_i & ~ports_t'(1);

  ports_t ports_q, least_loaded_q, picked, ports, others;
  logic [PORTS:0][3:0] vls_q;
  logic adaptive_q, multicast_q, refused;

  always_ff @(posedge clk_i) begin
    routed_o    <= rst_i ? '0 : keyed_i;
    label_o     <= key_i.label;
    vls_q       <= vls_i;
    multicast_q <= by_tables && multicast;
    ports_q     <= !by_tables ? only(key_i.direct) : unicast ? fixed : multicast ? members : '0;
    adaptive_q  <= by_tables && unicast && fixed != '0 && !management && usable != '0 &&
        settings_i.adaptive_sls[key_i.sl] && group != '0 && 9'(group) < 9'(GROUPS);
    least_loaded_q <= (usable & ~busy_i) != '0 ? usable & ~busy_i :
        (usable & ~congested_i) != '0 ? usable & ~congested_i : usable;
  end

  ib_partition_check #(.P_KEYS(P_KEYS), .INBOUND(1)) u_partition (
    .clk_i, .p_keys_i, .enforce_i,
    .advance_i(keyed_i != '0), .label_i(key_i.label), .management_i(management), .refused_o(refused)
  );

  logic admitted;
  assign admitted = routed_o != '0 && !refused;

  ib_round_robin #(.REQUESTS(PORTS + 1)) u_choice (
    .clk_i, .rst_i,
    .request_i(least_loaded_q), .grant_o(picked), .take_i(admitted && adaptive_q), .stay_i('0)
  );

  assign ports  = adaptive_q ? picked : ports_q;
  assign others = ports & ~own_i;

  ports_t mapped;
  always_comb begin
    for (int p = 0; p <= PORTS; p++) begin
      automatic logic [VLS:0] lane = {routed_o[VLS], routed_o[VLS] ? VLS'(0) : VLS'(1) << vls_q[p]};
      mapped[p]    = lane != '0;
      targets_o[p] = others[p] && !refused ? lane : '0;
    end
  end

  always_ff @(posedge clk_i) begin
    faults_o <= '{
      constraint_error: routed_o != '0 && refused,
      dlid_mapping: admitted && ports_q == '0,
      looping: admitted && !adaptive_q && !multicast_q && (ports_q & own_i) != '0,
      vl_mapping: admitted && (adaptive_q || (ports_q & ~own_i) != '0) && (others & mapped) == '0
    };
    if (rst_i) faults_o <= '0;
  end
endmodule
