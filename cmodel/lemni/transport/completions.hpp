// The rings that the adapter writes: completion queues, and the one queue of notices.
#pragma once

#include <cstdint>

#include "lemni/transport/checked_dma.hpp"
#include "lemni/transport/formats.hpp"
#include "lemni/transport/formats_commands.hpp"
#include "lemni/transport/formats_registers.hpp"
#include "lemni/transport/table.hpp"

namespace lemni::transport {

class Completions {
 public:
  Completions(CheckedDma& memory, std::uint32_t queues) : memory_(memory), queues_(queues) {}

  [[nodiscard]] bool has(std::uint32_t cq) const { return queues_.has(cq); }
  void create(std::uint32_t cq, const Ring& ring) { queues_.change(cq) = {{ring}}; }
  void create_notices(const Ring& ring) { notices_ = {ring}; }
  void ring(const Doorbell& doorbell);

  void complete(std::uint32_t cq, const Completion& completion);
  void notify(const Notice& notice);

  bool lost_a_notice = false;

 private:
  struct Producer {
    Ring ring;
    std::uint16_t produced = 0, consumed = 0;
  };
  enum class Armed : std::uint8_t { no, for_urgent, for_any };
  struct Queue {
    Producer entries;
    std::uint16_t after_urgent = 0;
    Armed armed = Armed::no;
    bool overrun = false;
  };

  template <class Entry>
  bool push(Producer& producer, Entry entry);
  void fire(std::uint32_t cq);

  CheckedDma& memory_;
  Table<Queue> queues_;
  Producer notices_;
};

}  // namespace lemni::transport
