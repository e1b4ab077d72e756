// The responder's context, and what its rule for requests decides.
package ib_responder_pkg;
  import ib_host_pkg::*;
  import ib_core_pkg::*;

  // From ANSWER_SEQUENCE on, the low two bits are the code of the NAK.
  typedef enum logic [2:0] {
    NO_ANSWER, ANSWER_ACK, ANSWER_RNR, ANSWER_INVALID_RD,
    ANSWER_SEQUENCE = 4, ANSWER_INVALID, ANSWER_ACCESS, ANSWER_OPERATION
  } answer_t;

  typedef struct packed {
    psn_t             expected;
    psn_t             msn;
    logic             in_send;
    logic             in_write;
    logic [31:0]      offset;
    logic             holding;
    index_t           held_index;
    index_t           held_rq;
    index_t           held_cq;
    answer_t          answer;
    answer_t          refusal;  // DC and RD: the NAK for every later request
    logic             nak_sent;
    logic             has_pending;
    logic [READS-1:0] pending;
    logic [4:0]       accepted;
    logic [4:0]       answered;
    logic             wrapped;  // every slot has been used
    logic             told_last_wqe;
    logic             queued;   // in ib_response_queue
  } responder_t;

  typedef struct packed {
    logic   is_atomic;
    psn_t   psn;
    psn_t   last_part;
    sge_t   range;
    index_t pd;
    psn_t   msn;
  } slot_t;

  typedef struct packed {
    logic       arrives;  // a request, and this try at it is the last
    logic       refetch;
    logic       skips;
    logic       defers;   // it finds no receive, but one may be about to be posted
    logic       is_ahead;
    logic       is_behind;
    logic       runs;     // it is in sequence
    logic       invalid;
    logic       denied;
    logic       not_ready;
    logic       uses_wqe;
    logic       spoils_wqe;
    logic [7:0] status;
    logic       accepted;
  } verdict_t;
endpackage
