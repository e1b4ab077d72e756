// What the blocks of congestion control share. docs/reference/congestion.md has the rules.
package ib_congestion_pkg;
  // The transport's register bus, as far as the upper half of its page.
  typedef struct packed {
    logic        write;
    logic [11:0] write_address;
    logic [31:0] data;
    logic [11:0] read_address;
  } window_access_t;

  typedef struct packed {
    logic        writable;
    logic        readable;
    logic [31:0] data;
  } window_reply_t;

  typedef struct packed {logic timer, indices, delay;} congestion_tables_t;

  // Who heard a BECN, for the log.
  typedef struct packed {
    logic [23:0] number;
    logic [3:0]  sl;
    logic [2:0]  service;
    logic [23:0] remote_qp;
    logic [15:0] remote_lid;
  } origin_t;
endpackage
