// Regular topologies. Adapters come first, and are called host0, host1 and so on.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/fabric/topology/topology.hpp"

namespace lemni::fabric {
namespace {

using Sizes = std::array<std::int64_t, 3>;

class ShapeBuilder {
 public:
  explicit ShapeBuilder(const phy::Mode& mode) : mode_(mode) {}

  void add_hosts(std::int64_t count) { add(NodeKind::adapter, "host", count, 1); }
  /// Returns the number of the first.
  int add_switches(std::string_view name, std::int64_t count, std::int64_t ports) {
    return add(NodeKind::switch_node, name, count, ports);
  }
  void join(Endpoint a, Endpoint b) { topology_.cables.push_back({a, b, mode_}); }
  Topology finish() {
    topology_.home = {0, 1};
    return std::move(topology_);
  }

 private:
  /// A locally administered EUI-64 that spells "LEM".
  static constexpr std::uint64_t kFirstGuid = 0x024c'454d'0000'0000;

  int add(NodeKind kind, std::string_view name, std::int64_t count, std::int64_t ports) {
    const int first = static_cast<int>(topology_.nodes.size());
    if (ports > kMostPorts) {
      throw InputError(
          fmt::format("its switches need {} ports; the most is {}", ports, kMostPorts));
    }
    if (first + count > kMostNodes) {
      throw InputError(fmt::format("it has more nodes than a subnet's {} LIDs", kMostNodes));
    }
    for (int i = 0; i < count; ++i) {
      const std::uint64_t guid = kFirstGuid + 16 * static_cast<std::uint64_t>(first + i + 1);
      const std::uint64_t port_guid = kind == NodeKind::adapter ? guid + 1 : guid;
      topology_.nodes.push_back({.kind = kind,
                                 .description = fmt::format("{}{}", name, i),
                                 .guid = guid,
                                 .system_guid = guid,
                                 .vendor_id = kFirstGuid >> 40,
                                 .port_guids = std::vector(ports + 1, port_guid)});
    }
    return first;
  }

  phy::Mode mode_;
  Topology topology_;
};

void build_pair(ShapeBuilder& shape, const Sizes& /*sizes*/) {
  shape.add_hosts(2);
  shape.join({0, 1}, {1, 1});
}

void build_star(ShapeBuilder& shape, const Sizes& sizes) {
  shape.add_hosts(sizes[0]);
  const int hub = shape.add_switches("switch", 1, sizes[0]);
  for (int host = 0; host < sizes[0]; ++host) shape.join({host, 1}, {hub, host + 1});
}

/// K pods of K/2 leaves and K/2 spines, under (K/2)^2 cores. The low half of the ports face down.
void build_fat_tree(ShapeBuilder& shape, const Sizes& sizes) {
  if (sizes[0] % 2 != 0) throw InputError("K, the ports of a switch, must be even");
  shape.add_hosts(sizes[0] * sizes[0] * sizes[0] / 4);
  const int k = static_cast<int>(sizes[0]);
  const int half = k / 2;
  const int leaves = shape.add_switches("leaf", k * half, k);
  const int spines = shape.add_switches("spine", k * half, k);
  const int cores = shape.add_switches("core", half * half, k);
  for (int each = 0; each < k * half; ++each) {
    const int pod = each / half;
    const int place = each % half;
    for (int i = 0; i < half; ++i) {
      shape.join({each * half + i, 1}, {leaves + each, i + 1});
      shape.join({leaves + each, half + i + 1}, {spines + pod * half + i, place + 1});
      shape.join({spines + each, half + i + 1}, {cores + place * half + i, pod + 1});
    }
  }
}

/// Ports 1 to 6 of a switch lead to +X, -X, +Y, -Y, +Z and -Z, and port 7 to its host.
void build_torus(ShapeBuilder& shape, const Sizes& sizes) {
  const std::int64_t points = sizes[0] * sizes[1] * sizes[2];
  shape.add_hosts(points);
  const int first = shape.add_switches("switch", points, 7);
  for (int point = 0; point < points; ++point) {
    shape.join({point, 1}, {first + point, 7});
    for (int axis = 0, stride = 1; axis < 3; stride *= static_cast<int>(sizes[axis++])) {
      const int size = static_cast<int>(sizes[axis]);
      const int at = point / stride % size;
      if (at == size - 1 && size <= 2) continue;
      const int next = point + ((at + 1) % size - at) * stride;
      shape.join({first + point, 2 * axis + 1}, {first + next, 2 * axis + 2});
    }
  }
}

/// A group joins each of its leaves to each of as many spines. A spine has a cable to its
/// counterpart in every other group.
void build_dragonfly(ShapeBuilder& shape, const Sizes& sizes) {
  shape.add_hosts(sizes[0] * sizes[1] * sizes[2]);
  const int groups = static_cast<int>(sizes[0]);
  const int width = static_cast<int>(sizes[1]);
  const int hosts = static_cast<int>(sizes[2]);
  const int leaves = shape.add_switches("leaf", groups * width, hosts + width);
  const int spines = shape.add_switches("spine", groups * width, width + groups - 1);
  for (int each = 0; each < groups * width; ++each) {
    const int group = each / width;
    const int place = each % width;
    for (int i = 0; i < hosts; ++i) shape.join({each * hosts + i, 1}, {leaves + each, i + 1});
    for (int i = 0; i < width; ++i) {
      shape.join({leaves + each, hosts + i + 1}, {spines + group * width + i, place + 1});
    }
    for (int other = group + 1; other < groups; ++other) {
      shape.join({spines + each, width + other},
                 {spines + other * width + place, width + group + 1});
    }
  }
}

struct Shape {
  std::string_view name;
  std::size_t least_sizes;
  std::size_t most_sizes;
  std::string_view example;
  void (*build)(ShapeBuilder&, const Sizes&);
};
constexpr std::array<Shape, 5> kShapeTable{{
    {"pair", 0, 0, "pair", build_pair},
    {"star", 1, 1, "star:8", build_star},
    {"fattree", 1, 1, "fat-tree:4", build_fat_tree},
    {"torus", 1, 3, "torus:4x4x2", build_torus},
    {"dragonfly+", 3, 3, "dragonfly+:5x4x4", build_dragonfly},
}};

const Shape* shape_of(std::string_view text) {
  std::string name = lower_case(text.substr(0, text.find(':')));
  std::erase_if(name, [](char c) { return c == '-' || c == '_' || c == ' '; });
  const auto* found = std::ranges::find(kShapeTable, name, &Shape::name);
  return found == kShapeTable.end() ? nullptr : found;
}

Sizes sizes_in(std::string_view text, const Shape& shape) {
  Sizes sizes{1, 1, 1};
  std::size_t count = 0;
  std::string rest(text.substr(std::min(text.find(':'), text.size())));
  std::erase(rest, ' ');
  const char* next = rest.data();
  for (; *next != 0 && std::string_view(":xX,").find(*next) != text.npos; ++count) {
    if (count == shape.most_sizes) break;
    const auto [end, error] = std::from_chars(next + 1, rest.data() + rest.size(), sizes[count]);
    if (error != std::errc{}) break;
    if (sizes[count] < 1 || sizes[count] > kMostNodes) {
      throw InputError(fmt::format("a size must be 1 to {}", kMostNodes));
    }
    next = end;
  }
  if (*next != 0 || count < shape.least_sizes) {
    throw InputError(fmt::format("write it as in {}", shape.example));
  }
  return sizes;
}

}  // namespace

bool is_shape(std::string_view text) { return shape_of(text) != nullptr; }

Topology make_shape(std::string_view shape, const phy::Mode& mode) {
  try {
    const Shape* kind = shape_of(shape);
    if (kind == nullptr) throw InputError(fmt::format("the shapes are {}", kShapes));
    ShapeBuilder builder(mode);
    kind->build(builder, sizes_in(shape, *kind));
    return builder.finish();
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot make the shape {}: {}", quote(shape, 64), error.what()));
  }
}

}  // namespace lemni::fabric
