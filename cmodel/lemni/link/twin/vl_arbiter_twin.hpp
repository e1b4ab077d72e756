#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "lemni/common/pins.hpp"
#include "lemni/link/twin/tx_shape.hpp"
#include "lemni/link/vl_arbiter.hpp"

namespace lemni::link {

/// The port through which the arbitration tables are written and read.
struct TablePort {
  bool write = false;
  std::uint8_t index = 0;  ///< 64 and up: the high table.
  ArbitrationEntry entry;

  void pins(Pins& pins, ArbitrationEntry& read);
};

/// Twin of ib_vl_arbiter.
class VlArbiterTwin {
 public:
  /// From the last write to a table, or from reset, until the table is in force.
  static constexpr int kTableCycles = 2 * kArbitrationEntries;

  struct Inputs {
    bool rst = false;
    std::uint8_t high_limit = 0;
    TablePort table;
    bool ready = false;
    std::uint16_t request = 0;
    PerRing<std::uint8_t> blocks{};
  } in;
  struct Outputs {
    ArbitrationEntry table_entry;
    std::uint16_t listed = 0;
    std::uint16_t grant = 0;
  } out;

  explicit VlArbiterTwin(int vls, Overdraft overdraft = Overdraft::repaid)
      : vls_(vls), overdraft_(overdraft), arbiter_(overdraft) {}

  void settle();
  /// Carries out the grant that settle() chose.
  void clock();
  void pins(Pins& pins);

 private:
  int vls_;
  Overdraft overdraft_;
  VlArbiter arbiter_;
  std::optional<VlArbiter::Grant> grant_;
  std::array<ArbitrationTable, 2> written_{};
  std::array<int, 2> cycles_until_in_force_{};
};

}  // namespace lemni::link
