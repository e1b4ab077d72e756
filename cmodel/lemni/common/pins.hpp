// How a twin tells a test bench which of its members stand for which RTL ports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lemni/common/bits.hpp"

namespace lemni {

/// Where a mask lives: an unsigned integer or Bits.
struct MaskAddress {
  MaskAddress() = default;
  template <class Mask>
  MaskAddress(const Mask* mask) : bytes(reinterpret_cast<const std::uint8_t*>(mask)) {}
  const std::uint8_t* bytes = nullptr;
};

struct PinOptions {
  /// The width of an element in the RTL, where the twin's elements are wider.
  int element_bits = 0;
  /// The port carries meaning only while this is true.
  const bool* when = nullptr;
  /// Only the elements whose bit is set here carry meaning.
  MaskAddress elements = {};
};

struct Pin {
  std::string block;  ///< The instance's path below the top, which itself has none.
  std::string name;
  bool is_input = false;
  void* data = nullptr;
  std::size_t element_bytes = 0;
  std::size_t element_count = 0;
  PinOptions options;
};

/// The name of an instance in a generate loop: "g_lane[2].u_fifo".
inline std::string indexed(const std::string& loop, int index, const char* instance) {
  return loop + "[" + std::to_string(index) + "]." + instance;
}

/// The ports of a twin and of all the twins inside it. A pin is a bool, an integer, an enum, Bits,
/// or an array or vector of these; it must stay at its address.
class Pins {
 public:
  template <class T>
  void input(std::string_view name, T& value, PinOptions options = {}) {
    if (path_.empty()) add(name, true, value, options);
  }
  template <class T>
  void output(std::string_view name, T& value, PinOptions options = {}) {
    add(name, false, value, options);
  }
  /// `instance` is the RTL's name for it, with any generate scope: "g_lane[2].u_fifo".
  template <class Twin>
  void block(std::string_view instance, Twin& twin) {
    const std::size_t outer = path_.size();
    path_.append(outer == 0 ? "" : ".").append(instance);
    twin.pins(*this);
    path_.resize(outer);
  }

  /// An output that is wired to one of a block listed before, by default of the same name.
  void forward(std::string_view name, std::string_view instance, std::string_view from = {});

  [[nodiscard]] const std::vector<Pin>& all() const { return pins_; }

 private:
  template <class T>
  void add(std::string_view name, bool is_input, T& value, const PinOptions& options) {
    if constexpr (requires { std::data(value); }) {
      add_elements(name, is_input, std::data(value), std::size(value), options);
    } else {
      add_elements(name, is_input, &value, 1, options);
    }
  }
  template <class T>
  void add_elements(std::string_view name, bool is_input, T* first, std::size_t count,
                    const PinOptions& options) {
    static_assert(std::is_integral_v<T> || std::is_enum_v<T> || requires { T::kSize; });
    record(name, is_input, first, sizeof(T), count, options);
  }
  void record(std::string_view name, bool is_input, void* data, std::size_t element_bytes,
              std::size_t count, const PinOptions& options);

  std::string path_;
  std::vector<Pin> pins_;
};

}  // namespace lemni
