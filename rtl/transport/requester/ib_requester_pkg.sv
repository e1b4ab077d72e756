// The requester's context, and what its two rules decide.
package ib_requester_pkg;
  import ib_core_pkg::*;

  typedef logic [9:0] tally_t;  // counts WQEs within the largest window

  typedef struct packed {
    index_t     next;
    index_t     done;
    index_t     sent;
    psn_t       next_psn;
    psn_t       next_first;
    psn_t       una;
    psn_t       done_first;
    psn_t       high;
    logic [4:0] reads;  // outstanding,
    logic [3:0] oldest_read;  // from this place in their ring
    tally_t     signals_sent;  // signalled WQEs before `sent`,
    tally_t     signals_done;  // and before `done`
    logic [2:0] retries;
    logic [2:0] rnr_retries;
    logic       recovering;
    logic       rnr_wait;
    tally_t     credits;  // receive WQEs that the responder is known to have for new WQEs
    logic       ignores_credits;
    logic       limited;  // the oldest WQE is a SEND that waits for the ACK of its first packet
    logic       timing;
    logic [3:0] serial;
    logic [1:0] epoch;
    logic       parked;
  } requester_t;

  // A point between two WQEs.
  typedef struct packed {
    psn_t   psn;
    tally_t signals;
  } mark_t;

  typedef struct packed {
    logic       sends;
    logic       begins;  // a new WQE, to send, fail or flush it
    logic       ends;    // it sends the WQE's last packet
    logic       is_read;
    logic       uses_credit;
    logic       limited;  // this packet is the first of a SEND that has no credit
    logic       is_oldest;
    logic       fails;
    logic       flushes;
    logic       waits;   // blocked, at the head of the jobs
    logic       starves;  // for room in the movers
    logic       parks;   // blocked, out of the way
    logic       yields;
    logic       binds;   // DC and RD: it takes up the WQE's peer,
    logic       skips;   // and that is all that the WQE has to do
    logic [7:0] status;
  } sending_t;

  // Where the acknowledged end of the send queue goes. For any event but a response it stays.
  typedef struct packed {
    index_t done;  // before a read that this packet ends
    logic   passes;
    psn_t   una;
    mark_t  mark;
  } advance_t;

  typedef struct packed {
    logic       ignored;
    logic       refetch;
    logic       grants;   // its AETH has a credit code,
    tally_t     credits;  // which leaves so many for new WQEs
    logic       delivers;
    logic       progress;
    logic       overtakes;  // una passes next_psn
    logic       lost;       // it passes a response that has not come
    logic       is_sequence_nak;
    logic       is_rnr;
    logic       fails;
    logic       caught_up;  // after the advance, no packet with AckReq is unanswered,
    logic       all_done;   // or nothing at all
    logic       signalled;  // it passes a signalled WQE
    logic [7:0] status;
  } hearing_t;
endpackage
