// Writes bursts on AXI4, a beat a cycle with no gap between them: first a piece, from the receive
// buffer or the atomic unit, and then the records of its job. All pass through one byte rotator.
// There is one AXI ID, so memory keeps this order.
module ib_scatter_aligner
  import ib_dma_pkg::*;
(
  input  logic                clk_i,
  input  logic                rst_i,

  input  logic                valid_i,
  output logic                ready_o,
  input  burst_t              burst_i,
  input  source_t             source_i,

  input  logic                record_valid_i,
  output logic                record_ready_o,
  input  record_t             record_i,

  input  logic                atomic_valid_i,
  output logic                atomic_ready_o,
  input  logic                atomic_writes_i,
  input  logic [63:0]         atomic_value_i,

  output logic                read_o,
  output logic [ROW_BITS-1:0] row_o,
  input  beat_t [1:0]         banks_i,
  output row_t                freed_o,

  output logic                awvalid_o,
  input  logic                awready_i,
  output logic [47:0]         awaddr_o,
  output logic [7:0]          awlen_o,
  output logic                wvalid_o,
  input  logic                wready_i,
  output beat_t               wdata_o,
  output logic [63:0]         wstrb_o,
  output logic                wlast_o,
  input  logic                bvalid_i,
  output logic                bready_o,

  output logic                piece_landed_o,   // pulses
  output logic                notice_landed_o,
  output logic                all_landed_o
);
  logic within_burst_q, piece_done_q, last_beat_q, can_await_q;
  logic [5:0] beats_left_q;
  logic [ROW_BITS-1:0] row_q;
  logic advances, address_free, at_records, last_beat, moves, ends_piece, writes_record, starts;

  assign advances = !wvalid_o || wready_i;
  assign address_free = can_await_q && (!awvalid_o || awready_i);
  assign at_records = piece_done_q || source_i.empty;
  assign last_beat = within_burst_q ? last_beat_q : burst_i.more_beats == '0;
  assign moves = valid_i && !at_records && advances && (within_burst_q || address_free) &&
      (!source_i.atomic || atomic_valid_i);
  assign ends_piece = moves && last_beat && burst_i.last;
  assign record_ready_o = valid_i && at_records && source_i.has_job && advances && address_free;
  assign writes_record = record_ready_o && record_valid_i && record_i.writes;
  assign starts = moves && !within_burst_q || writes_record;
  assign atomic_ready_o = ends_piece && source_i.atomic;
  assign ready_o = at_records ?
      !source_i.has_job || record_ready_o && record_valid_i && record_i.last :
      moves && last_beat && !(burst_i.last && source_i.has_job);

  assign read_o = advances;
  assign row_o = burst_i.first && !within_burst_q ? source_i.row : row_q;

  logic [5:0] beats_left;
  assign beats_left = within_burst_q ? beats_left_q : burst_i.more_beats;

  always_ff @(posedge clk_i) begin
    if (moves) begin
      within_burst_q <= !last_beat;
      beats_left_q <= beats_left - 1'b1;
      last_beat_q <= beats_left == 6'd1;
      row_q <= row_o + 1'b1;
    end
    piece_done_q <= (piece_done_q || ends_piece) && !ready_o;
    if (valid_i && ready_o && burst_i.last) freed_o <= source_i.freed;
    if (!awvalid_o || awready_i) begin
      awvalid_o <= starts;
      awaddr_o <= {at_records ? record_i.address[47:6] : burst_i.line, 6'h0};
      awlen_o <= at_records ? '0 : 8'(burst_i.more_beats);
    end
    if (rst_i) {within_burst_q, piece_done_q, freed_o, awvalid_o} <= '0;
  end

  logic ends_a_piece, is_a_notice, unused_ready;
  level_t level;

  ib_block_fifo #(.WIDTH(2), .DEPTH(ORDERS)) u_awaited (
    .clk_i, .rst_i,
    .valid_i(starts), .ready_o(unused_ready),
    .data_i({!at_records && burst_i.last, at_records && record_i.is_notice}),
    .valid_o(bready_o), .ready_i(bvalid_i), .data_o({ends_a_piece, is_a_notice}), .level_o(level)
  );

  always_ff @(posedge clk_i) can_await_q <= has_room(level);
  assign piece_landed_o = bvalid_i && bready_o && ends_a_piece;
  assign notice_landed_o = bvalid_i && bready_o && is_a_notice;
  assign all_landed_o = level == '0;

  // While the buffer is read. A record or an atomic's value enters the rotator at lane 0.
  logic valid_q, last_q, from_buffer_q, silent_q;
  logic [63:0] from_odd_q;
  logic [31:0][7:0] record_q;
  lane_t turn_q, first_lane_q, last_lane_q;

  always_ff @(posedge clk_i) begin
    if (advances) begin
      valid_q <= moves || writes_record;
      last_q <= at_records || last_beat;
      from_buffer_q <= !at_records && !source_i.atomic;
      silent_q <= !at_records && source_i.atomic && !atomic_writes_i;
      from_odd_q <= ~('1 << source_i.lane) ^ {64{row_o[0]}};
      record_q <= {record_i.data[255:64], at_records ? record_i.data[63:0] : atomic_value_i};
      if (at_records) begin
        turn_q <= -record_i.address[5:0];
        first_lane_q <= record_i.address[5:0];
        last_lane_q <= record_i.address[5:0] | (record_i.is_notice ? 6'd7 : 6'd31);
      end else begin
        turn_q <= source_i.lane;
        first_lane_q <= within_burst_q ? '0 : burst_i.first_lane;
        last_lane_q <= last_beat ? burst_i.last_lane : '1;
      end
    end
    if (rst_i) valid_q <= 1'b0;
  end

  // Without a register before the rotator, synthesis merges the two at twice the size.
  logic window_valid_q, window_last_q;
  logic [63:0] strobes_q;
  beat_t window_q, turned;
  lane_t window_turn_q;

  ib_shifter #(.WIDTH(512), .STEP(8), .POSITIONS(64)) u_turn (
    .index_i(window_turn_q), .data_i({window_q[62:0], window_q}), .data_o(turned)
  );

  always_ff @(posedge clk_i) begin
    if (advances) begin
      for (int lane = 0; lane < 64; lane++) begin
        window_q[lane] <= from_odd_q[lane] ? banks_i[1][lane] : banks_i[0][lane];
      end
      if (!from_buffer_q) window_q[31:0] <= record_q;
      {window_valid_q, window_last_q, window_turn_q} <= {valid_q, last_q, turn_q};
      strobes_q <= silent_q ? '0 : '1 << first_lane_q & ~(~64'h1 << last_lane_q);
      {wvalid_o, wlast_o, wdata_o, wstrb_o} <= {window_valid_q, window_last_q, turned, strobes_q};
    end
    if (rst_i) {window_valid_q, wvalid_o} <= '0;
  end
endmodule
