// Cables whose packets are being written to files.
#pragma once

#include <map>
#include <string>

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

  /// A cable has one capture at a time, named by either end.
  void start(fabric::Endpoint port, const std::string& path);
  void stop(fabric::Endpoint port);
  void flush() {
    for (auto& [port, writer] : writers_) writer.flush();
  }

 private:
  using Writers = std::map<fabric::Endpoint, capture::CaptureWriter>;
  Writers::iterator find(fabric::Endpoint port);

  fabric::Fabric* fabric_;
  Writers writers_;
};

}  // namespace lemni::run
