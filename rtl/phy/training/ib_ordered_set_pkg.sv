// Training sets: COM, the lane's number, and fourteen more symbols. TS1 and TS2 repeat their
// identifier in all of them. TS3 is Lemni's own: six identifiers, an offer in seven symbols of
// five bits each, and the XOR of those seven.
package ib_ordered_set_pkg;
  import ib_8b10b_pkg::*;

  typedef enum logic [1:0] {
    TS1,
    TS2,
    TS3
  } set_kind_e;

  // The masks are those of ib_mode_pkg.
  typedef struct packed {
    logic       reserved;
    logic       agreed;           // the sender holds the other end's surveyed offer
    logic       surveyed;         // the sender has tried its lanes, so the widths are final
    logic [3:0] lanes;            // that the sender's port has
    logic [4:0] reversed_widths;  // it can receive, if sent from the highest lane down
    logic [4:0] straight_widths;  // it can receive, if sent from lane 0 up
    logic [7:0] fecs;
    logic [9:0] speeds;
  } offer_t;

  /* verilator lint_off UNUSEDPARAM */
  localparam int SET_SYMBOLS = 16;
  localparam int HEADER_SYMBOLS = 8;  // what a receiver checks of TS1 and TS2
  localparam int OFFER_SYMBOLS = $bits(offer_t) / 5;
  localparam int PAIR_BITS = 2 * SET_SYMBOLS * 10;  // two sets bring the disparity back

  localparam symbol_t IDENTIFIERS[3] = '{9'h04a, 9'h045, 9'h04d};  // D10.2, D5.2, D13.2
  // All leave the disparity as it is, and their two forms are each other's complement.
  localparam symbol_t LANE_NUMBERS[12] = '{0, 1, 2, 4, 8, 15, 16, 23, 24, 27, 29, 30};
  localparam group_t IDENTIFIER_GROUPS[3] = '{
      encode(IDENTIFIERS[TS1], 1'b0), encode(IDENTIFIERS[TS2], 1'b0), encode(IDENTIFIERS[TS3], 1'b0)
  };
  /* verilator lint_on UNUSEDPARAM */

  // Five bits, each followed by its complement, are always a data group of zero disparity. So an
  // offer needs no encoder or decoder, and any single wrong bit shows.
  function automatic group_t to_group(logic [4:0] v);
    return {~v[4], v[4], ~v[3], v[3], ~v[2], v[2], ~v[1], v[1], ~v[0], v[0]};
  endfunction

  /* verilator lint_off UNUSEDSIGNAL */
  function automatic logic [4:0] from_group(group_t g);
    return {g[8], g[6], g[4], g[2], g[0]};
  endfunction
  /* verilator lint_on UNUSEDSIGNAL */
endpackage
