#include "cmodel/runtime/server/captures.hpp"

#include "lemni/common/error.hpp"

namespace lemni::run {

Captures::Writers::iterator Captures::find(fabric::Endpoint port) {
  const auto peer = fabric_->peer(port);
  if (!peer) throw InputError(fabric_->topology().name(port) + " has no cable");
  return writers_.find(writers_.contains(port) ? port : *peer);
}

void Captures::prepare(fabric::Endpoint port, const std::string& path) {
  if (find(port) != writers_.end()) {
    throw InputError("the cable at " + fabric_->topology().name(port) + " is being captured");
  }
  os::Files files = protected_;
  for (const auto& [other, capture] : writers_) files.outputs.emplace_back(capture.path);
  files.outputs.emplace_back(path);
  os::check_outputs(files);

  const auto link = fabric_->is_ethernet() ? capture::Link::ethernet : capture::Link::infiniband;
  Capture& made = writers_.try_emplace(port, path, link).first->second;
  fabric_->tap(port, [&made, link](auto packet, fabric::Time time, int direction) {
    made.file.commit();
    if (link == capture::Link::ethernet)
      return made.writer.write_frame(packet, time / fabric::kNanosecond);
    made.writer.write_packet(packet, time / fabric::kNanosecond, direction);
  });
}

void Captures::stop(fabric::Endpoint port) {
  const auto found = find(port);
  if (found == writers_.end()) {
    throw InputError("the cable at " + fabric_->topology().name(port) + " is not being captured");
  }
  fabric_->tap(found->first, {});
  writers_.extract(found).mapped().writer.flush();
}

}  // namespace lemni::run
