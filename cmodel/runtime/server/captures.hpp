// Cables whose packets are being written to files.
#pragma once

#include <map>
#include <string>

#include "cmodel/os/output.hpp"
#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/fabric/fabric.hpp"

namespace lemni::run {

class Captures {
 public:
  explicit Captures(fabric::Fabric& fabric) : fabric_(&fabric) {}
  Captures(const Captures&) = delete;
  Captures& operator=(const Captures&) = delete;
  ~Captures() {
    for (const auto& [port, writer] : writers_) fabric_->tap(port, {});
  }

  /// No capture may take the place of one of the run's own files.
  void protect(os::Files files) { protected_ = std::move(files); }
  /// A cable has one capture at a time, named by either end. An earlier file of that name stays
  /// until the first packet, or until publish().
  void prepare(fabric::Endpoint port, const std::string& path);
  void publish() {
    for (auto& [port, capture] : writers_) capture.file.commit();
  }
  void start(fabric::Endpoint port, const std::string& path) {
    prepare(port, path);
    publish();
  }
  void stop(fabric::Endpoint port);
  void flush() {
    for (auto& [port, capture] : writers_) capture.writer.flush();
  }

 private:
  struct Capture {
    Capture(const std::string& name, capture::Link link)
        : path(name), file(name), writer(file.draft(), link) {}

    std::string path;
    os::OutputFile file;
    capture::CaptureWriter writer;
  };
  using Writers = std::map<fabric::Endpoint, Capture>;
  Writers::iterator find(fabric::Endpoint port);

  fabric::Fabric* fabric_;
  os::Files protected_;
  Writers writers_;
};

}  // namespace lemni::run
