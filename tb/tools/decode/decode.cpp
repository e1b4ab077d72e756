#include "tb/tools/decode/decode.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>
#include <vector>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/capture/other_traffic.hpp"
#include "lemni/common/error.hpp"
#include "tb/tools/decode/formats.hpp"

namespace lemni::decode {
namespace {

class Report {
 public:
  Report(const Options& options, std::FILE* out)
      : options_(options), out_(out), batch_bytes_(isatty(fileno(out)) ? 0 : kBatchBytes) {
    if (options_.json) write(options_.summary ? "{" : "{\"records\":[");
  }

  void add(const capture::Record& record) {
    const Dissection dissection(record, space_);
    if (totals_.records() == 0) start_ns_ = record.time_ns;
    const std::uint64_t failures = totals_.failures();
    totals_.add(dissection);
    if (totals_.checked() == 0) [[unlikely]] {
      note_unchecked(dissection);
    }
    if (options_.summary || (options_.bad_only && totals_.failures() == failures)) return;
    list(dissection);
    if (end_ - buffer_.data() > batch_bytes_) flush();
  }

  void require_a_verdict(const capture::CaptureReader& reader) const {
    if (totals_.checked() == 0) reader.fail(other_.why_nothing_was_checked(totals_.not_checked));
  }

  Totals finish(const std::string& error) {
    flush();
    if (options_.json && !options_.summary) write("\n],\n");
    write(options_.json ? totals_json(totals_, error) : totals_text(totals_));
    return totals_;
  }

 private:
  static constexpr std::ptrdiff_t kBatchBytes = 1 << 16;

  void note_unchecked(const Dissection& dissection) {
    if (dissection.record.kind == capture::Kind::other) other_.add("");
    if (dissection.frame != nullptr && !dissection.frame->is_roce()) {
      other_.add(dissection.unwrapped->other);
    }
  }

  void list(const Dissection& dissection) {
    if (options_.json) {
      if (listed_any_) *end_++ = ',';
      *end_++ = '\n';
      end_ = write_json(end_, dissection, totals_.records());
    } else {
      end_ = write_line(end_, dissection, totals_.records(), start_ns_);
      if (options_.verbose) end_ = write_fields(end_, dissection);
    }
    listed_any_ = true;
  }

  void flush() {
    write({buffer_.data(), end_});
    end_ = buffer_.data();
  }

  void write(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), out_) == text.size() && std::fflush(out_) == 0)
      return;
    throw InputError(std::string("cannot write the report: ") + std::strerror(errno));
  }

  const Options options_;
  std::FILE* const out_;
  const std::ptrdiff_t batch_bytes_;
  std::vector<char> buffer_ = std::vector<char>(kBatchBytes + 2 * kMaxRecordText);
  char* end_ = buffer_.data();
  FrameSpace space_;
  Totals totals_;
  capture::OtherTraffic other_;
  std::uint64_t start_ns_ = 0;
  bool listed_any_ = false;
};

}  // namespace

Totals decode_capture(const std::string& path, const Options& options, std::FILE* out) {
  capture::CaptureReader reader(path);
  Report report(options, out);
  try {
    while (const auto record = reader.next()) report.add(*record);
    report.require_a_verdict(reader);
  } catch (const InputError& error) {
    report.finish(error.what());
    throw;
  }
  return report.finish("");
}

}  // namespace lemni::decode
