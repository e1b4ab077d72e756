// A gzip file as a stdio stream, which is all that libpcap can read from.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace lemni::capture {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// zlib's own gzread() needs a descriptor that nothing has been read from, which a pipe is not
/// once its magic number is known.
class GzipStream {
 public:
  explicit GzipStream(File compressed);
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream();

  /// The stream must be closed before this object goes.
  File open();
  /// Why a read failed; empty if none has.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  ssize_t read(char* bytes, std::size_t size);

  File compressed_;
  std::vector<std::uint8_t> input_;
  z_stream zlib_{};
  bool between_members_ = false;
  std::string error_;
};

}  // namespace lemni::capture
