#include "cmodel/runtime/capture/gzip_stream.hpp"

#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

namespace lemni::capture {

GzipStream::GzipStream(File compressed) : compressed_(std::move(compressed)), input_(1 << 16) {
  constexpr int kGzipHeader = 16;
  if (inflateInit2(&zlib_, kGzipHeader + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

GzipStream::~GzipStream() { inflateEnd(&zlib_); }

File GzipStream::open() {
  const auto read_from = [](void* self, char* bytes, std::size_t size) {
    return static_cast<GzipStream*>(self)->read(bytes, size);
  };
  File file(fopencookie(this, "rb", {.read = read_from}), std::fclose);
  if (!file) throw std::bad_alloc();
  return file;
}

ssize_t GzipStream::read(char* bytes, std::size_t size) {
  zlib_.next_out = reinterpret_cast<Bytef*>(bytes);
  zlib_.avail_out = size;
  while (zlib_.avail_out == size && error_.empty()) {
    if (zlib_.avail_in == 0) {
      zlib_.next_in = input_.data();
      zlib_.avail_in = std::fread(input_.data(), 1, input_.size(), compressed_.get());
    }
    if (std::ferror(compressed_.get())) {
      error_ = std::strerror(errno);
      break;
    }
    if (between_members_ && zlib_.avail_in == 0) return 0;
    if (between_members_) inflateReset(&zlib_);
    const int status = inflate(&zlib_, Z_NO_FLUSH);
    between_members_ = status == Z_STREAM_END;
    if (status == Z_BUF_ERROR) {
      error_ = "the gzip file is cut off";
    } else if (status != Z_OK && status != Z_STREAM_END) {
      error_ = std::string("the gzip file is damaged: ") + (zlib_.msg ? zlib_.msg : zError(status));
    }
  }
  return zlib_.avail_out == size ? -1 : static_cast<ssize_t>(size - zlib_.avail_out);
}

}  // namespace lemni::capture
