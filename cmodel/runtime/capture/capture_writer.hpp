// Writes a pcap file that Wireshark dissects, with times in nanoseconds: InfiniBand in link type
// ERF, or Ethernet.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cmodel/runtime/capture/record.hpp"

struct pcap_dumper;

namespace lemni::capture {

enum class Link : std::uint8_t { infiniband, ethernet };

/// A direction is 0 to 3; Wireshark shows it as the capture interface.
class CaptureWriter {
 public:
  /// "-" is standard output. Throws InputError if the file cannot be created.
  explicit CaptureWriter(const std::string& path, Link link = Link::infiniband);

  /// LRH to VCRC.
  void write_packet(std::span<const std::uint8_t> bytes, std::uint64_t time_ns, unsigned direction);
  void write_flow_control(std::span<const std::uint8_t, 6> bytes, std::uint64_t time_ns,
                          unsigned direction);

  /// Without its FCS. This is all that a file of Link::ethernet takes.
  void write_frame(std::span<const std::uint8_t> bytes, std::uint64_t time_ns);

  /// Throws InputError if anything written so far was lost, which the destructor cannot report.
  void flush();

 private:
  void write(Kind kind, std::span<const std::uint8_t> bytes, std::uint64_t time_ns,
             unsigned direction);

  std::string path_;
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
  std::vector<std::uint8_t> erf_record_;
};

}  // namespace lemni::capture
