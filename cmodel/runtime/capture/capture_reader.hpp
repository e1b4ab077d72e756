// Reads pcap, pcapng and raw ERF files, also under gzip, front to back in constant memory.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cmodel/runtime/capture/gzip_stream.hpp"
#include "cmodel/runtime/capture/record.hpp"

struct pcap;

namespace lemni::capture {

class CaptureReader {
 public:
  /// "-" is standard input. Throws InputError unless the file is a capture of one of these.
  explicit CaptureReader(const std::string& path);

  /// The record's bytes last until the next call. Empty at the end of the file. Where the file is
  /// cut off or damaged, throws InputError, having given every record before that place.
  std::optional<Record> next();

  /// Throws an InputError that names the file.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::vector<std::uint8_t> start_reading(std::vector<char>& buffer);
  void open_pcap();
  std::optional<Record> next_from_pcap();
  std::optional<Record> next_from_erf();
  void fail_if_unreadable(std::FILE* file, const std::string& place) const;
  [[noreturn]] void fail_in_record(const std::string& damage) const;

  std::string name_;
  std::vector<char> file_buffer_, gzip_buffer_;
  std::optional<GzipStream> gzip_;
  File file_;  // until libpcap takes it over
  std::unique_ptr<pcap, void (*)(pcap*)> pcap_;
  std::vector<std::uint8_t> erf_record_;
  std::optional<Record> first_erf_record_;  // read early, to tell ERF from other files
  std::uint64_t records_ = 0;
  bool holds_erf_ = false;    // of a pcap file
  Kind kind_ = Kind::packet;  // of a pcap file without ERF
  bool seen_traffic_ = false;
};

}  // namespace lemni::capture
