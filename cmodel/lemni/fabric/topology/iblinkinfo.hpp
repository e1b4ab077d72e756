// The output of iblinkinfo: a heading for each node and a row for each port, or with -l only rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lemni/fabric/topology/line_scanner.hpp"
#include "lemni/fabric/topology/wiring.hpp"

namespace lemni::fabric {

class LinkInfoReader {
 public:
  void read_heading(int number, LineScanner line);
  void read_row(int number, LineScanner line);
  [[nodiscard]] bool empty() const { return nodes_.empty(); }

  /// Gives `wiring` the nodes and cables. Returns the GUID of the port that the listing was made
  /// from, which comes last in it.
  std::uint64_t finish(Wiring& wiring);

 private:
  struct End {
    std::uint64_t guid = 0;  ///< Of the port; 0 where the row does not give it.
    unsigned lid = 0;
    int port = 0;
    std::string description;

    /// What both of a cable's rows say of this end.
    [[nodiscard]] std::string key(bool by_guid) const;
  };
  struct Row {
    int line = 0;
    std::size_t node = 0;
    End near;
    std::optional<End> far;
    std::optional<phy::Mode> mode;
  };
  struct Listed {
    int line = 0;
    Node node;
  };

  static void read_place(LineScanner& line, End& end);
  static std::optional<phy::Mode> read_state(LineScanner state);
  void add_unlisted_adapters();
  [[nodiscard]] Wiring::Plug plug_of(const Row& row) const;

  std::vector<Listed> nodes_;
  std::vector<Row> rows_;
  bool has_headings_ = false;
};

}  // namespace lemni::fabric
