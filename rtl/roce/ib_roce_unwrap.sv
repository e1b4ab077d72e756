// Makes the first beat of a packet. It comes with the IP and UDP headers just before the BTH, and
// leaves with an LRH and a GRH there. A datagram keeps its IP header, for the receiver's buffer.
module ib_roce_unwrap
  import ib_headers_pkg::*;
  import ib_ethernet_pkg::*;
  import ib_roce_pkg::*;
(
  input  logic        is_ipv6_i,
  input  logic [2:0]  sl_i,
  input  logic [15:0] dlid_i,
  input  logic [15:0] slid_i,
  input  logic [10:0] pkt_len_i,

  input  bytes_t      data_i,
  output bytes_t      data_o
);
  localparam int IPV4_AT = GRH_BYTES - IPV4_BYTES;

  /* verilator lint_off UNUSEDSIGNAL */  // fields that a GRH lacks
  ipv4_t ipv4;
  /* verilator lint_on UNUSEDSIGNAL */
  grh_t grh;
  bth_t bth;
  logic is_datagram;

  always_comb begin
    ipv4 = ipv4_from_wire(data_i[IPV4_AT+:IPV4_BYTES]);
    grh = is_ipv6_i ? grh_from_wire(data_i[0+:GRH_BYTES]) : '{
      ip_ver: 6, tclass: ipv4.tos, hop_lmt: ipv4.ttl,
      sgid: mapped(ipv4.source), dgid: mapped(ipv4.destination), default: '0
    };
    grh.nxt_hdr = NEXT_HEADER_BTH;
    grh.pay_len = 16'({pkt_len_i - 11'(PACKET_BTH_AT / 4), 2'b00});

    bth = bth_from_wire(data_i[PACKET_BTH_AT+:BTH_BYTES]);
    is_datagram = bth.opcode[7:5] == DATAGRAM_SERVICE;
    // The BTH's own two bits mean nothing in RoCEv2, and the ICRC does not cover them.
    bth.fecn = grh.tclass[1:0] == ECN_CONGESTED;
    bth.becn = 1'b0;
    if (bth.opcode == ROCE_CNP_OPCODE) {bth.opcode, bth.becn, bth.pad_cnt} = {IB_CNP_OPCODE, 3'b100};

    data_o = data_i;
    data_o[0+:LRH_BYTES] = lrh_to_wire('{
      lver: !is_datagram ? 0 : is_ipv6_i ? 6 : 4, sl: 4'(sl_i), lnh: LNH_GLOBAL,
      dlid: dlid_i, pkt_len: pkt_len_i, slid: slid_i, default: '0
    });
    data_o[LRH_BYTES+:GRH_BYTES] = is_datagram ? data_i[0+:GRH_BYTES] : grh_to_wire(grh);
    if (is_datagram && !is_ipv6_i) data_o[LRH_BYTES+:IPV4_AT] = '0;
    data_o[PACKET_BTH_AT+:BTH_BYTES] = bth_to_wire(bth);
  end
endmodule
