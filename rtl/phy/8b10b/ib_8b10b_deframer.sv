// Turns a stream of symbols back into frame blocks. A frame may start on any symbol. All that lies
// between frames is dropped, and IDLE blocks fill a word only where no frame is open, which is how
// frames that follow each other after four symbols still get whole blocks at full rate.
// A block with a violation or a misplaced control symbol is ERROR. So is a COM inside a frame,
// which ends it.
module ib_8b10b_deframer
  import ib_8b10b_pkg::*;
  import ib_frame_pkg::*;
#(
  parameter int BYTES = 64,
  localparam int SLOTS = BYTES / 8
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   valid_i,
  output logic                   ready_o,
  input  logic [BYTES-1:0][8:0]  symbols_i,

  output logic                   valid_o,
  output logic [SLOTS-1:0][3:0]  kinds_o,
  output logic [SLOTS-1:0][63:0] data_o
);
  localparam int QUADS = BYTES / 4;
  // The shortest packet that ends in half a block has seven quads. Blocks past MOST are lost.
  localparam int MOST = (QUADS + 1 + (QUADS + 6) / 7) / 2;
  localparam int COUNT_BITS = $clog2(MOST + SLOTS);
  localparam int QUAD_BITS = $clog2(QUADS + 1);

  typedef symbol_t [3:0] quad_t;

  function automatic logic is_start(symbol_t symbol);
    return symbol inside {SDP, SLP};
  endfunction

  function automatic kind_e half_block_kind(quad_t quad);
    if (quad[0][8] || quad[1][8] || quad[2][8]) return ERROR;
    return quad[3] == EGP ? END4 : quad[3] == EBP ? BAD4 : ERROR;
  endfunction

  function automatic kind_e block_kind(symbol_t [7:0] block);
    for (int i = 1; i < 7; i++) if (block[i][8]) return ERROR;
    if (block[0] == SDP) return block[7][8] ? ERROR : START;
    if (block[0] == SLP) return block[7] == EGP ? LINK : ERROR;
    if (block[0][8]) return ERROR;
    return !block[7][8] ? DATA : block[7] == EGP ? END8 : block[7] == EBP ? BAD8 : ERROR;
  endfunction

  function automatic logic [63:0] carried_bits(kind_e kind);
    case (kind)
      DATA:       return '1;
      START:      return 64'hffffffff_ffffff00;
      END4, BAD4: return 64'h00000000_00ffffff;
      END8, BAD8: return 64'h00ffffff_ffffffff;
      LINK:       return 64'h00ffffff_ffffff00;
      default:    return '0;
    endcase
  endfunction

  logic [6:1] valid_q;  // by stage

  always_ff @(posedge clk_i) begin
    if (ready_o) valid_q <= {valid_q[5:1], valid_i};
    if (rst_i) valid_q <= '0;
  end

  // Stage 1 finds, for each four symbols, how far in the latest start delimiter stood.
  symbol_t [BYTES+3:0] stream_q;  // the last four symbols of the word before, then this word
  logic [1:0][QUADS:0] offsets_q;  // by bit of the offset

  always_ff @(posedge clk_i) begin
    if (ready_o && valid_i) begin
      automatic symbol_t [BYTES+3:0] stream = {symbols_i, stream_q[BYTES+:4]};
      automatic logic [31:0] starts = '0;
      automatic logic [1:0][31:0] places = '0;
      for (int i = 0; i < BYTES; i++) begin
        if (is_start(stream[i])) {starts[i/4], places[1][i/4], places[0][i/4]} = {1'b1, 2'(i)};
      end
      for (int b = 0; b < 2; b++) begin
        offsets_q[b] <= (QUADS + 1)'(flag_before(places[b], starts, offsets_q[b][QUADS]));
      end
      stream_q <= stream;
    end
    if (rst_i) {stream_q[BYTES+:4], offsets_q[1][QUADS], offsets_q[0][QUADS]} <= '0;
  end

  // Stage 2 cuts the stream into quads at those offsets, so that a frame begins a quad.
  quad_t [QUADS:0] quads_q;  // the last of the word before, then this word

  always_ff @(posedge clk_i) begin
    if (ready_o && valid_q[1]) begin
      for (int q = 0; q < QUADS; q++) begin
        automatic symbol_t [6:0] near = stream_q[4*q+:7];
        quads_q[q+1] <= near[3'({offsets_q[1][q+1], offsets_q[0][q+1]})+:4];
      end
      quads_q[0] <= quads_q[QUADS];
    end
    if (rst_i) quads_q[QUADS] <= '0;
  end

  // Stage 3 finds the quads that complete a block, as its second half or its only one.
  logic open_q, odd_start_q;
  logic [QUADS-1:0] completes_q, second_half_q;
  kind_e [QUADS-1:0] whole_kinds_q, half_kinds_q;
  logic [QUADS:0][31:0] bytes_q[3:5];  // by stage

  always_ff @(posedge clk_i) begin
    if (ready_o && valid_q[2]) begin
      automatic logic [31:0] starts = '0, ends = '0, commas = '0, link_ends = '0;
      automatic logic [QUADS:0] open, odd_start;
      for (int q = 0; q < QUADS; q++) begin
        starts[q] = is_start(quads_q[q+1][0]);
        ends[q] = quads_q[q+1][3] inside {EGP, EBP};
        link_ends[q] = quads_q[q][0] == SLP;
        for (int i = 0; i < 4; i++) commas[q] |= quads_q[q+1][i] == COM;
      end
      open = (QUADS + 1)'(flag_before(starts, ends | commas | link_ends, open_q));
      odd_start = (QUADS + 1)'(flag_before(starts & {16{2'b10}}, starts, odd_start_q));
      for (int q = 0; q < QUADS; q++) begin
        automatic logic second_half = open[q] && odd_start[q] != 1'(q);
        completes_q[q] <= second_half || (!starts[q] && (ends[q] || (open[q] && commas[q])));
        second_half_q[q] <= second_half;
        whole_kinds_q[q] <= block_kind(quads_q[q+:2]);
        half_kinds_q[q] <= half_block_kind(quads_q[q+1]);
      end
      for (int i = 0; i < BYTES + 4; i++) bytes_q[3][i/4][i%4*8+:8] <= quads_q[i/4][i%4][7:0];
      open_q <= open[QUADS];
      odd_start_q <= odd_start[QUADS];
    end
    if (ready_o && valid_q[3]) bytes_q[4] <= bytes_q[3];
    if (ready_o && valid_q[4]) bytes_q[5] <= bytes_q[4];
    if (rst_i) {open_q, odd_start_q} <= '0;
  end

  // Stage 4 numbers those blocks from 1.
  logic [QUADS-1:0][QUAD_BITS-1:0] numbers_q;
  logic [QUADS-1:0][3:0] kinds_q;
  logic [QUADS-1:0] numbered_q, whole_q;
  logic flush_q;

  always_ff @(posedge clk_i) begin
    if (ready_o && valid_q[3]) begin
      automatic logic [QUADS-1:0][QUAD_BITS-1:0] sums;
      for (int q = 0; q < QUADS; q++) begin
        sums[q] = QUAD_BITS'(completes_q[q]);
        kinds_q[q] <= second_half_q[q] ? whole_kinds_q[q] : half_kinds_q[q];
      end
      for (int span = 1; span < QUADS; span *= 2) begin
        for (int q = 0; q < QUADS; q++) if ((q & span) != 0) sums[q] += sums[(q&~span)|(span-1)];
      end
      numbers_q <= sums;
      numbered_q <= completes_q;
      whole_q <= second_half_q;
      flush_q <= !open_q;
    end
  end

  // Stage 5 finds each block's quad by its number, and stage 6 gathers them.
  logic [MOST-1:0][3:0] block_kinds_q;
  logic [MOST-1:0][QUAD_BITS-1:0] first_quads_q;
  logic [MOST-1:0][67:0] blocks_q;
  logic [SLOTS-1:0][67:0] blocks;
  logic [COUNT_BITS-1:0] found_q, count_q;

  always_ff @(posedge clk_i) begin
    if (ready_o && valid_q[4]) begin
      automatic logic [QUAD_BITS-1:0] found = numbers_q[QUADS-1];
      for (int b = 0; b < MOST; b++) begin
        automatic logic [3:0] kind = IDLE;
        automatic logic [QUAD_BITS-1:0] first = '0;
        for (int q = b; q < QUADS; q++) begin
          automatic logic here = numbered_q[q] && numbers_q[q] == QUAD_BITS'(b + 1);
          kind |= here ? kinds_q[q] : '0;
          first |= here ? QUAD_BITS'(whole_q[q] ? q : q + 1) : '0;
        end
        block_kinds_q[b] <= kind;
        first_quads_q[b] <= first;
      end
      if (found >= QUAD_BITS'(MOST)) found_q <= COUNT_BITS'(MOST);
      else if (flush_q && found < QUAD_BITS'(SLOTS)) found_q <= COUNT_BITS'(SLOTS);
      else found_q <= COUNT_BITS'(found);
    end
    if (ready_o && valid_q[5]) begin
      automatic logic [QUADS+1:0][31:0] quads = {32'b0, bytes_q[5]};
      for (int b = 0; b < MOST; b++) begin
        automatic logic [63:0] data = '0;
        for (int q = b; q <= QUADS; q++) begin
          data |= first_quads_q[b] == QUAD_BITS'(q) ? quads[q+:2] : '0;
        end
        blocks_q[b] <= {block_kinds_q[b], data & carried_bits(kind_e'(block_kinds_q[b]))};
      end
      count_q <= found_q;
    end
  end

  ib_gearbox #(.GRAIN(68), .IN(MOST), .OUT(SLOTS)) u_gearbox (
    .clk_i, .rst_i,
    .valid_i(valid_q[6]), .in_count_i(count_q), .data_i(blocks_q), .ready_o,
    .valid_o, .data_o(blocks), .out_count_i(COUNT_BITS'(SLOTS)), .ready_i(1'b1)
  );

  for (genvar slot = 0; slot < SLOTS; slot++) begin : g_slot
    assign {kinds_o[slot], data_o[slot]} = blocks[slot];
  end
endmodule
