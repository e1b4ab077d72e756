// What Linux does between the umad files of one port and its QP0 and QP1: it gives each agent the
// top half of its transaction IDs, matches responses, repeats requests, and runs RMPP.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "cmodel/runtime/umad/rmpp.hpp"
#include "lemni/mgmt/mad.hpp"

namespace lemni::umad {

struct Registration {
  unsigned qp = 1;
  unsigned mgmt_class = 0;
  unsigned class_version = 0;
  std::uint32_t oui = 0;
  bool rmpp = false;
  std::bitset<128> methods;  ///< The requests that it takes.
};

struct Message {
  unsigned agent = 0;
  int error = 0;  ///< If not 0, this is the header of a message that the agent sent.
  mgmt::MadAddress address;
  std::span<const std::uint8_t> bytes;
  std::uint32_t timeout_ms = 0;  ///< For a response; 0 expects none.
  std::uint32_t retries = 0;
};

/// An open device file. It must not call Agents.
class File {
 public:
  virtual ~File() = default;
  virtual void deliver(const Message& message) = 0;
};

class Agents {
 public:
  /// Returns false for a MAD that cannot leave. It must not call Agents.
  using Transmit = std::function<bool(const mgmt::Mad&, const mgmt::MadAddress&)>;
  explicit Agents(Transmit transmit) : transmit_(std::move(transmit)) {}

  /// The agent's number in its file, or minus an errno value.
  int add(File& file, const Registration& registration);
  bool remove(File& file, unsigned agent);
  void close(File& file);

  void send(File& file, const Message& message, std::uint64_t now_ns);
  /// Returns whether it was for an agent.
  bool receive(const mgmt::Mad& mad, const mgmt::MadAddress& from, std::uint64_t now_ns);

  [[nodiscard]] std::optional<std::uint64_t> next_deadline_ns() const;
  void expire(std::uint64_t now_ns);

 private:
  struct Transaction {
    std::vector<std::uint8_t> bytes;
    mgmt::MadAddress to;
    std::uint64_t timeout_ns;
    std::uint32_t retries;
    std::optional<rmpp::Sender> segments;
    std::uint32_t tries = 0;
    std::uint64_t deadline_ns = 0;
  };
  struct Reassembly {
    std::uint64_t tid;
    unsigned method;
    link::Lid from;
    std::uint64_t last_ns = 0;
    rmpp::Receiver receiver;
  };
  struct Agent {
    File* file;
    unsigned number;
    std::uint32_t tid_half;
    Registration registration;
    std::list<Transaction> transactions;
    std::list<Reassembly> reassemblies;
  };

  Agent* find(const File& file, unsigned number);
  Agent* addressee(const mgmt::Mad& mad);
  bool push(Transaction& transaction, std::uint64_t now_ns);
  bool take_rmpp_control(const mgmt::Mad& mad, const mgmt::MadAddress& from, std::uint64_t now_ns);
  void take_segment(Agent& agent, const mgmt::Mad& mad, const mgmt::MadAddress& from,
                    std::uint64_t now_ns);
  static void hand_over(Agent& agent, std::span<const std::uint8_t> bytes,
                        const mgmt::MadAddress& from);

  Transmit transmit_;
  std::list<Agent> agents_;
  std::uint32_t last_tid_half_ = 0;
};

}  // namespace lemni::umad
