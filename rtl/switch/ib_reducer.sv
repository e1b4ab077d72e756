// In-network reduction for one switch, at 64 bytes a cycle. One VL's stream of each port passes
// through it on its way into ib_switch. It keeps the contributions among them, and once all children
// have sent theirs, tx_* carries the combined packet, for the switch's port 0.
// Change tree_i and children_i only while no contribution is inside. docs/reference/reduction.md
// has the rest.
module ib_reducer
  import ib_reduction_format_pkg::reduction_tree_t;
  import ib_reducer_pkg::*;
#(
  parameter int PORTS = 4,   // index 0 is the switch's port 1
  parameter int SLOTS = 64,  // twice the hosts' window
  parameter int MTU   = 4096
) (
  input  logic                    clk_i,
  input  logic                    rst_i,
  input  reduction_tree_t         tree_i,
  input  logic [PORTS-1:0]        children_i,  // a port that is no child forgets what it held

  input  logic [PORTS-1:0]        rx_tvalid_i,
  output logic [PORTS-1:0]        rx_tready_o,
  input  logic [PORTS-1:0][511:0] rx_tdata_i,
  input  logic [PORTS-1:0][63:0]  rx_tkeep_i,
  input  logic [PORTS-1:0]        rx_tlast_i,

  output logic [PORTS-1:0]        pass_tvalid_o,
  input  logic [PORTS-1:0]        pass_tready_i,
  output logic [PORTS-1:0][511:0] pass_tdata_o,
  output logic [PORTS-1:0][63:0]  pass_tkeep_o,
  output logic [PORTS-1:0]        pass_tlast_o,

  output logic                    tx_tvalid_o,
  input  logic                    tx_tready_i,
  output logic [511:0]            tx_tdata_o,
  output logic [63:0]             tx_tkeep_o,
  output logic                    tx_tlast_o,

  output logic [PORTS-1:0]        ignored_o,   // high for a cycle for each repeat or straggler
  output logic [PORTS-1:0]        refused_o    // and for each packet that breaks a rule
);
  if (PORTS < 2 || PORTS > 63) begin : g_bad_ports
    $error("ib_reducer: PORTS must be 2 to 63");
  end
  if (SLOTS < 2 || SLOTS > 256 || SLOTS != 2 ** $clog2(SLOTS)) begin : g_bad_slots
    $error("ib_reducer: SLOTS must be a power of two from 2 to 256");
  end
  if (MTU < 256 || MTU > 4096 || MTU != 2 ** $clog2(MTU)) begin : g_bad_mtu
    $error("ib_reducer: MTU must be 256, 512, 1024, 2048 or 4096");
  end

  typedef logic [$clog2(SLOTS)-1:0] slot_t;

  logic [PORTS-1:0] arrived, fresh;
  logic [PORTS-1:0][1:0] attempts;
  logic [PORTS-1:0][SLOTS-1:0] whole, laps;
  logic [PORTS-1:0][511:0] words;
  logic [$clog2(MTU/64)-1:0] read_row;
  slot_t [PORTS-1:0] slots;
  slot_t read_slot, next_slot;
  tag_t [PORTS-1:0] tags;

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    logic taken, first;

    ib_reduce_tap u_tap (
      .clk_i, .rst_i, .root_i(tree_i.root),
      .rx_tvalid_i(rx_tvalid_i[p]), .rx_tready_o(rx_tready_o[p]), .rx_tdata_i(rx_tdata_i[p]),
      .rx_tkeep_i(rx_tkeep_i[p]), .rx_tlast_i(rx_tlast_i[p]),
      .pass_tvalid_o(pass_tvalid_o[p]), .pass_tready_i(pass_tready_i[p]),
      .pass_tdata_o(pass_tdata_o[p]), .pass_tkeep_o(pass_tkeep_o[p]), .pass_tlast_o(pass_tlast_o[p]),
      .taken_o(taken), .first_o(first)
    );

    ib_reduce_inlet #(.SLOTS(SLOTS), .MTU(MTU)) u_inlet (
      .clk_i, .rst_i, .child_i(children_i[p]), .p_key_i(tree_i.p_key[14:0]), .q_key_i(tree_i.q_key),
      .valid_i(taken), .first_i(first), .last_i(pass_tlast_o[p]), .data_i(pass_tdata_o[p]),
      .arrived_o(arrived[p]), .fresh_o(fresh[p]), .slot_o(slots[p]), .attempt_o(attempts[p]),
      .ignored_o(ignored_o[p]), .refused_o(refused_o[p]), .whole_o(whole[p]), .laps_o(laps[p]),
      .read_slot_i(read_slot), .read_row_i(read_row), .read_tag_o(tags[p]), .read_data_o(words[p])
    );
  end

  logic [1:0] next_attempt, operation;
  logic [2:0] element;
  logic [511:0] combined;
  logic next_valid, next_ready, room, read_valid, combined_valid;
  label_t read_label, combined_label;

  ib_reduce_slots #(.PORTS(PORTS), .SLOTS(SLOTS)) u_slots (
    .clk_i, .rst_i, .children_i,
    .arrived_i(arrived), .fresh_i(fresh), .slots_i(slots), .attempts_i(attempts),
    .whole_i(whole), .laps_i(laps),
    .valid_o(next_valid), .ready_i(next_ready), .slot_o(next_slot), .attempt_o(next_attempt)
  );

  ib_reduce_reader #(.PORTS(PORTS), .SLOTS(SLOTS), .MTU(MTU)) u_reader (
    .clk_i, .rst_i, .children_i,
    .valid_i(next_valid), .ready_o(next_ready), .slot_i(next_slot), .attempt_i(next_attempt),
    .room_i(room), .slot_o(read_slot), .row_o(read_row), .tags_i(tags), .whole_i(whole),
    .operation_o(operation), .element_o(element), .valid_o(read_valid), .label_o(read_label)
  );

  ib_reduce_tree #(.PORTS(PORTS)) u_tree (
    .clk_i, .children_i, .operation_i(operation), .element_i(element), .words_i(words),
    .word_o(combined)
  );

  localparam int LABEL_CYCLES = $clog2(PORTS) * PAIR_CYCLES - 2;

  ib_delay #(.WIDTH(1), .CYCLES(LABEL_CYCLES)) u_valid (
    .clk_i, .rst_i, .data_i(read_valid), .data_o(combined_valid)
  );
  ib_delay #(.WIDTH($bits(label_t)), .CYCLES(LABEL_CYCLES)) u_label (
    .clk_i, .rst_i(1'b0), .data_i(read_label), .data_o(combined_label)
  );

  ib_reduce_writer u_writer (
    .clk_i, .rst_i, .tree_i,
    .valid_i(combined_valid), .label_i(combined_label), .data_i(combined), .room_o(room),
    .tx_tvalid_o, .tx_tready_i, .tx_tdata_o, .tx_tkeep_o, .tx_tlast_o
  );
endmodule
