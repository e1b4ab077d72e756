// One program's open device: its objects, and its ring of work.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "cmodel/runtime/verbs/device.hpp"

namespace lemni::verbs {

/// A call that is refused throws std::system_error, or InputError if the driver refuses it.
class Context {
 public:
  using Descriptors = std::vector<os::Descriptor>;

  Context(Device& device, pid_t process, Descriptors& given);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  ibv_port_attr call(const preload::QueryPort& request);
  preload::PortTables call(const preload::QueryTables& request);
  preload::Nothing call(const preload::Destroy& request);
  preload::Created call(const preload::AllocatePd& request);
  preload::Created call(const preload::OpenXrcd& request);
  preload::Created call(const preload::RegisterMemory& request);
  preload::Created call(const preload::CreateChannel& request);
  preload::Created call(const preload::CreateCq& request);
  preload::Created call(const preload::CreateSrq& request);
  std::uint32_t call(const preload::LimitSrq& request);
  preload::Created call(const preload::CreateQp& request);
  preload::Created call(const preload::OpenQp& request);
  preload::Nothing call(const preload::ModifyQp& request);
  ibv_qp_attr call(const preload::QueryQp& request);
  preload::Nothing call(const preload::Multicast& request);
  preload::Nothing call(const preload::CheckPath& request);

  [[nodiscard]] bool has_work() const { return work_->posted != taken_; }
  [[nodiscard]] std::uint32_t posted() const { return work_->posted; }
  [[nodiscard]] const Device& device() const { return device_; }
  /// Posts what the program has put in its ring before `posted`, as far as the adapter has room.
  /// Returns whether it took any.
  bool take_work(std::uint32_t posted, bool stop_at_a_send = false);
  /// Asks the program to wake the server with its next work.
  void ask_for_waking() { work_->server_asleep = 1; }

 private:
  template <class Kind>
  std::shared_ptr<Kind> find(Handle handle) const {
    const auto found = objects_.find(handle);
    std::shared_ptr<Kind> object =
        found == objects_.end() ? nullptr : std::dynamic_pointer_cast<Kind>(found->second);
    if (!object) refuse(EINVAL);
    return object;
  }
  [[nodiscard]] std::shared_ptr<DomainUse> domain(Handle handle, bool xrc) const;
  Handle add(const std::shared_ptr<Object>& object);
  bool post(const preload::Work& work);

  Device& device_;
  pid_t process_;
  Descriptors& given_;  ///< For the reply to the call in hand.
  SharedMemory<preload::WorkRing> work_;
  std::uint32_t taken_ = 0;
  EventPipe events_;
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
  Handle last_handle_ = 0;
};

}  // namespace lemni::verbs
