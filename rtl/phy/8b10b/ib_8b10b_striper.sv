// Deals the first width_i * SYMBOLS symbols to the lanes in turn, a cycle later, and gives filler
// its value: PAD in a column that a frame also uses, a skip set in the first four columns of
// SKIP_ROOM, and elsewhere idle data, the same on all lanes. Lanes not in use count as filler.
module ib_8b10b_striper
  import ib_8b10b_pkg::*;
#(
  parameter int LANES = 4,
  parameter int SYMBOLS = 16,
  parameter int WIDTHS = 'b0011
) (
  input  logic                               clk_i,
  input  logic                               rst_i,

  input  logic [3:0]                         width_i,
  input  logic                               valid_i,
  input  logic [LANES*SYMBOLS-1:0][8:0]      symbols_i,

  output logic                               valid_o,
  output logic [LANES-1:0][SYMBOLS-1:0][8:0] lanes_o
);
  logic [10:0] idle_q;  // x^11 + x^9 + 1, one step a column
  logic [SKIP_SYMBOLS-1:0] room_q;  // of the last columns, the newest in bit 0

  // Every control symbol has bit 4 set, so two bits tell filler and a third SKIP_ROOM.
  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic is_filler(symbol_t symbol);
    return symbol[8] && !symbol[4];
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clk_i) begin
    valid_o <= valid_i;
    if (valid_i) begin
      automatic logic [10:0] idle = idle_q;
      automatic logic [SKIP_SYMBOLS-1:0] room_before = room_q;
      for (int c = 0; c < SYMBOLS; c++) begin
        automatic symbol_t [LANES-1:0] column = {LANES{SKIP_ROOM}};
        automatic logic used = 1'b0, room = 1'b1;
        automatic symbol_t filler;
        for (int i = 0; i < STRIPED_WIDTHS; i++) begin
          for (int lane = 0; lane < LANES; lane++) begin
            if (WIDTHS[i] && width_i == 4'(lanes_of_bit(i)) && lane < lanes_of_bit(i)) begin
              column[lane] = symbols_i[(c*lanes_of_bit(i)+lane)%(LANES*SYMBOLS)];
            end
          end
        end
        // Frames and filler change places only at every fourth symbol.
        for (int lane = 0; lane < LANES; lane += 4) begin
          used |= !is_filler(column[lane]);
          room &= is_filler(column[lane]) && column[lane][1];
        end
        if (used) filler = PAD;
        else if (room && !room_before[0]) filler = COM;
        else if (room && !(&room_before)) filler = SKP;
        else filler = {1'b0, idle[7:0]};
        for (int lane = 0; lane < LANES; lane++) begin
          lanes_o[lane][c] <= is_filler(column[lane]) ? filler : column[lane];
        end
        idle = {idle[9:0], idle[10] ^ idle[8]};
        room_before = {room_before[SKIP_SYMBOLS-2:0], room};
      end
      idle_q <= idle;
      room_q <= room_before;
    end
    if (rst_i) begin
      valid_o <= 1'b0;
      idle_q <= '1;
      room_q <= '0;
    end
  end
endmodule
