// Lemni's own mapping of frame blocks onto Clause 49 blocks; the model's copy is in block.hpp.
//
//   kind        type        payload bytes 1 to 7
//   IDLE        0x1e        zero
//   START       0x78        bytes 1 to 7
//   END4, END8  0xb4, 0xff  bytes 0 to 2, or 0 to 6
//   BAD4, BAD8  0xaa, 0xe1  one byte fewer: the packet is dropped anyway
//   LINK        0x55        bytes 1 to 3, zero, bytes 4 to 6
package ib_block_map_pkg;
  import ib_64b66b_pkg::*;
  import ib_frame_pkg::*;

  function automatic logic [7:0] type_of(logic [3:0] kind);
    case (kind)
      START: return TYPE_START;
      END4: return TYPE_TERMINATE[3];
      END8: return TYPE_TERMINATE[7];
      BAD4: return TYPE_TERMINATE[2];
      BAD8: return TYPE_TERMINATE[6];
      LINK: return TYPE_ORDERED_ORDERED;
      default: return TYPE_CONTROL;
    endcase
  endfunction

  // Bytes of the frame block that keep their place in the payload.
  function automatic logic [7:0] bytes_in_place(logic [3:0] kind);
    case (kind)
      DATA: return 8'b1111_1111;
      START: return 8'b1111_1110;
      LINK: return 8'b0000_1110;
      default: return '0;
    endcase
  endfunction

  // Bytes of the frame block that go one byte later.
  function automatic logic [7:0] bytes_moved(logic [3:0] kind);
    case (kind)
      END4: return 8'b0000_0111;
      END8: return 8'b0111_1111;
      BAD4: return 8'b0000_0011;
      BAD8: return 8'b0011_1111;
      LINK: return 8'b0111_0000;
      default: return '0;
    endcase
  endfunction

  function automatic logic [63:0] bits_of(logic [7:0] bytes);
    return {
      {8{bytes[7]}}, {8{bytes[6]}}, {8{bytes[5]}}, {8{bytes[4]}},
      {8{bytes[3]}}, {8{bytes[2]}}, {8{bytes[1]}}, {8{bytes[0]}}
    };
  endfunction
endpackage
