#include "cmodel/runtime/capture/capture_writer.hpp"

#include <pcap/pcap.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "cmodel/runtime/capture/erf.hpp"
#include "lemni/common/error.hpp"

namespace lemni::capture {

CaptureWriter::CaptureWriter(const std::string& path, Link link)
    : path_(path), dumper_(nullptr, pcap_dump_close) {
  constexpr int kSnapLength = 0xffff;
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format(
      pcap_open_dead_with_tstamp_precision(link == Link::ethernet ? DLT_EN10MB : DLT_ERF,
                                           kSnapLength, PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  dumper_.reset(pcap_dump_open(format.get(), path.c_str()));
  if (!dumper_) throw InputError(std::string("cannot write ") + pcap_geterr(format.get()));
}

void CaptureWriter::write_packet(std::span<const std::uint8_t> bytes, std::uint64_t time_ns,
                                 unsigned direction) {
  write(Kind::packet, bytes, time_ns, direction);
}

void CaptureWriter::write_flow_control(std::span<const std::uint8_t, 6> bytes,
                                       std::uint64_t time_ns, unsigned direction) {
  // Wireshark 4.0 looks for an LRH and a GRH even here, and calls a shorter record malformed.
  std::array<std::uint8_t, 48> padded{};
  std::ranges::copy(bytes, padded.begin());
  write(Kind::flow_control, padded, time_ns, direction);
}

void CaptureWriter::write(Kind kind, std::span<const std::uint8_t> bytes, std::uint64_t time_ns,
                          unsigned direction) {
  erf::wrap({kind, bytes, bytes.size(), time_ns, direction}, erf_record_);
  write_frame(erf_record_, time_ns);
}

void CaptureWriter::write_frame(std::span<const std::uint8_t> bytes, std::uint64_t time_ns) {
  pcap_pkthdr header{};
  header.ts.tv_sec = static_cast<time_t>(time_ns / kNanosecondsPerSecond);
  header.ts.tv_usec = static_cast<suseconds_t>(time_ns % kNanosecondsPerSecond);
  header.caplen = header.len = static_cast<bpf_u_int32>(bytes.size());
  pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, bytes.data());
}

void CaptureWriter::flush() {
  if (pcap_dump_flush(dumper_.get()) == 0 && !std::ferror(pcap_dump_file(dumper_.get()))) return;
  throw InputError("cannot write " + path_ + ": " + std::strerror(errno));
}

}  // namespace lemni::capture
