// Gathers what a topology file says of nodes and cables, in any order, and checks that it agrees.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lemni/fabric/topology/topology.hpp"

namespace lemni::fabric {

class Wiring {
 public:
  /// A port, by the name that the file has for its node. A GUID of 0 is one that was not given.
  struct Plug {
    std::string node;
    int port = 0;
    std::uint64_t guid = 0;
  };

  /// What one end says of a cable: the mode that it ran in, or else, as ibsim has it, the masks of
  /// the widths and speeds that are enabled. A mask of 0 is one that was not given.
  struct Rate {
    std::optional<phy::Mode> mode;
    std::uint32_t widths = 0, speeds = 0;
  };

  explicit Wiring(std::string_view file) : file_(file) {}

  [[nodiscard]] bool empty() const { return topology_.nodes.empty(); }
  Node* find(const std::string& name);
  Node& add_node(int line, const std::string& name, Node node);
  /// A cable may be given from either end or from both.
  void add_cable(int line, Plug from, Plug to, const Rate& rate);

  /// An InputError from these two names the file and the line.
  Topology finish(std::uint64_t home_port_guid);
  [[noreturn]] void fail(int line, std::string_view cause) const;

 private:
  struct Mention {
    int line;
    Plug from;
    Plug to;
    Rate rate;
  };

  void narrow(Rate& rate, const Mention& mention) const;
  [[nodiscard]] phy::Mode mode_of(const Rate& rate, int line) const;
  Endpoint resolve(int line, const Plug& plug);
  void join_cables();
  void settle_guids();
  void choose_home(std::uint64_t port_guid);
  void check_connected() const;

  std::string file_;
  Topology topology_;
  std::unordered_map<std::string, int> numbers_;
  std::vector<int> node_lines_;
  std::vector<Mention> mentions_;
};

}  // namespace lemni::fabric
