// What each host does in an all-reduce, and the order in which each algorithm combines.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lemni/fabric/collective/all_reduce.hpp"

namespace lemni::fabric {

class Participant {
 public:
  virtual ~Participant() = default;

  /// The result replaces `data`.
  virtual void start(std::span<std::uint8_t> data) = 0;
  [[nodiscard]] virtual bool has_result() const = 0;
  virtual std::optional<Bytes> next_packet(Time now) = 0;
  virtual void receive(std::span<const std::uint8_t> packet, Time now) = 0;
  [[nodiscard]] virtual std::optional<Time> deadline() const = 0;
  [[nodiscard]] virtual std::uint64_t resent() const = 0;
};

/// `lids` has one for each host. All three must outlive the participant.
struct Company {
  const Workload& workload;
  const AllReduce& job;
  const std::vector<link::Lid>& lids;
};

std::unique_ptr<Participant> doubling_participant(const Company& company, int rank);
std::unique_ptr<Participant> ring_participant(const Company& company, int rank);

/// The part of a vector whose sum starts at this rank of a ring.
std::span<std::uint8_t> ring_segment(std::span<std::uint8_t> data, link::Element element, int rank,
                                     int hosts);

}  // namespace lemni::fabric
