#include "cmodel/runtime/capture/capture_reader.hpp"

#include <pcap/pcap.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <tuple>
#include <utility>

#include "cmodel/runtime/capture/erf.hpp"
#include "lemni/common/error.hpp"

namespace lemni::capture {
namespace {

constexpr std::size_t kFileBufferBytes = 1 << 17;
constexpr char kNotACapture[] = "not a pcap, pcapng or ERF capture";

// libpcap needs the magic number too, and a pipe cannot seek back to it.
std::vector<std::uint8_t> peek_magic(std::FILE* file) {
  std::vector<std::uint8_t> magic(4);
  magic.resize(std::fread(magic.data(), 1, magic.size(), file));
  std::for_each(magic.rbegin(), magic.rend(), [&](int byte) { std::ungetc(byte, file); });
  return magic;
}

bool is_pcap_magic(const std::vector<std::uint8_t>& magic) {
  constexpr std::array<std::uint8_t, 4> kMagics[] = {
      {0xa1, 0xb2, 0xc3, 0xd4},  // pcap
      {0xa1, 0xb2, 0x3c, 0x4d},  // pcap with nanoseconds
      {0xa1, 0xb2, 0xcd, 0x34},  // Kuznetzov's pcap
      {0x0a, 0x0d, 0x0d, 0x0a},  // pcapng
  };
  return std::ranges::any_of(kMagics, [&](const auto& known) {
    return std::ranges::equal(magic, known) ||
           std::equal(magic.begin(), magic.end(), known.rbegin(), known.rend());
  });
}

bool is_gzip_magic(const std::vector<std::uint8_t>& magic) {
  return magic.size() >= 3 && magic[0] == 0x1f && magic[1] == 0x8b && magic[2] == Z_DEFLATED;
}

std::optional<Kind> kind_of_link(int link_type) {
  switch (link_type) {
    case DLT_ERF:
    case DLT_INFINIBAND:
      return Kind::packet;
    case DLT_EN10MB:
      return Kind::ethernet;
    case DLT_LINUX_SLL:
      return Kind::cooked;
    case DLT_LINUX_SLL2:
      return Kind::cooked_v2;
    case DLT_RAW:
    case DLT_IPV4:
    case DLT_IPV6:
      return Kind::ip;
    default:
      return std::nullopt;
  }
}

}  // namespace

CaptureReader::CaptureReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"),
            std::fclose),
      pcap_(nullptr, pcap_close) {
  if (!file_) fail(std::strerror(errno));
  std::vector<std::uint8_t> magic = start_reading(file_buffer_);
  if (is_gzip_magic(magic)) {
    file_ = gzip_.emplace(std::move(file_)).open();
    magic = start_reading(gzip_buffer_);
  }
  if (is_pcap_magic(magic)) {
    open_pcap();
  } else {
    first_erf_record_ = next_from_erf();
  }
}

std::vector<std::uint8_t> CaptureReader::start_reading(std::vector<char>& buffer) {
  buffer.resize(kFileBufferBytes);
  std::setvbuf(file_.get(), buffer.data(), _IOFBF, buffer.size());
  // libpcap reads twice for each packet, and the stream's lock would cost more than both CRCs.
  __fsetlocking(file_.get(), FSETLOCKING_BYCALLER);
  std::vector<std::uint8_t> magic = peek_magic(file_.get());
  fail_if_unreadable(file_.get(), "");
  if (magic.empty()) fail("the file is empty");
  return magic;
}

void CaptureReader::open_pcap() {
  char error[PCAP_ERRBUF_SIZE];
  pcap_.reset(
      pcap_fopen_offline_with_tstamp_precision(file_.get(), PCAP_TSTAMP_PRECISION_NANO, error));
  if (!pcap_) fail_if_unreadable(file_.get(), "");
  if (!pcap_) fail(std::feof(file_.get()) ? "the file is cut off in its header" : error);
  std::ignore = file_.release();

  const int link_type = pcap_datalink(pcap_.get());
  holds_erf_ = link_type == DLT_ERF;
  const std::optional<Kind> kind = kind_of_link(link_type);
  if (!kind) {
    fail(std::string("the capture holds ") + pcap_datalink_val_to_description_or_dlt(link_type) +
         ", not native InfiniBand (link type 197 or 247), Ethernet, Linux cooked frames or raw IP");
  }
  kind_ = *kind;
}

std::optional<Record> CaptureReader::next() {
  if (first_erf_record_) return std::exchange(first_erf_record_, std::nullopt);
  return pcap_ ? next_from_pcap() : next_from_erf();
}

[[gnu::flatten]] std::optional<Record> CaptureReader::next_from_pcap() {
  pcap_pkthdr* header;
  const std::uint8_t* data;
  const int status = pcap_next_ex(pcap_.get(), &header, &data);
  if (status == PCAP_ERROR_BREAK) return std::nullopt;
  if (status != 1) fail_in_record(pcap_geterr(pcap_.get()));
  ++records_;
  if (holds_erf_ && header->caplen >= erf::kHeaderBytes) return erf::unwrap({data, header->caplen});

  Record record{.kind = kind_,
                .bytes = {data, header->caplen},
                .wire_length = std::max(header->len, header->caplen),
                .time_ns = header->ts.tv_sec * kNanosecondsPerSecond + header->ts.tv_usec};
  if (!holds_erf_) return record;
  record.bytes = {};
  record.wire_length -= std::min(record.wire_length, erf::kHeaderBytes);
  return record;
}

std::optional<Record> CaptureReader::next_from_erf() {
  const auto read_up_to = [&](std::size_t start, std::size_t end) {
    erf_record_.resize(end);
    return start + std::fread(erf_record_.data() + start, 1, end - start, file_.get());
  };
  // Without a magic number, a file that breaks before any traffic was hardly ERF at all.
  const auto require = [&](bool condition) {
    if (condition) return;
    if (!seen_traffic_ && !std::ferror(file_.get())) fail(kNotACapture);
    fail_in_record("not an ERF header");
  };

  const std::size_t header_bytes = read_up_to(0, erf::kHeaderBytes);
  if (header_bytes == 0 && std::feof(file_.get())) return std::nullopt;
  require(header_bytes == erf::kHeaderBytes && erf::is_plausible(erf::Header(erf_record_)));
  seen_traffic_ = seen_traffic_ || erf::unwrap(erf_record_).kind != Kind::other;
  const std::size_t record_bytes = erf::record_bytes(erf::Header(erf_record_));
  require(read_up_to(erf::kHeaderBytes, record_bytes) == record_bytes);
  ++records_;
  return erf::unwrap(erf_record_);
}

void CaptureReader::fail(const std::string& cause) const { throw InputError(name_ + ": " + cause); }

void CaptureReader::fail_if_unreadable(std::FILE* file, const std::string& place) const {
  if (std::ferror(file)) fail(place + (gzip_ ? gzip_->error() : std::strerror(errno)));
}

void CaptureReader::fail_in_record(const std::string& damage) const {
  std::FILE* const file = pcap_ ? pcap_file(pcap_.get()) : file_.get();
  const std::string record = "record " + std::to_string(records_ + 1);
  fail_if_unreadable(file, "cannot read " + record + ": ");
  if (std::feof(file)) fail("the file is cut off in " + record);
  fail("cannot read " + record + ": " + damage);
}

}  // namespace lemni::capture
