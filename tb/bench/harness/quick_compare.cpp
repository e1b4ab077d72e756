#include "tb/bench/harness/quick_compare.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace lemni::tb {
namespace {

constexpr bool kAlways = true;

// A word may take in a port's neighbours, which a mask then drops. It stays within the twin, and
// within the object that holds all of the RTL's signals.
[[gnu::no_sanitize_address]] std::uint64_t load(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Closes the gaps between the elements of a word, in pairs, then in fours, then in eights.
template <int Stride>
std::uint64_t squeeze(std::uint64_t word, int element_bits) {
  constexpr std::uint64_t kEven = ~std::uint64_t{0} / ((std::uint64_t{1} << Stride) + 1);
  word = (word & kEven) | (word >> Stride & kEven) << element_bits;
  if constexpr (Stride < 32) return squeeze<2 * Stride>(word, 2 * element_bits);
  return word;
}

template <int Stride>
std::uint64_t packed_differences(const Binding& output) {
  const int step = 64 / Stride * output.element_bits;
  const std::uint8_t* model = output.model;
  std::uint64_t found = 0;
  for (int at = 0; at < output.signal.bits; at += step, model += 8) {
    const std::uint64_t rtl = load(output.signal.bytes + at / 8) >> at % 8;
    found |= (squeeze<Stride>(load(model), output.element_bits) ^ rtl)
             << (64 - std::min(step, output.signal.bits - at));
  }
  return found;
}

std::uint64_t element_differences(const Binding& output) {
  const int piece = output.element_bits % 8 == 0 ? 64 : 56;
  const bool are_words = output.element_bits == 64 && output.stride_bits == 64;
  std::uint64_t found = 0;
  for (int first = 0; first < output.elements; first += 64) {
    std::uint64_t picked = low_mask(output.elements - first);
    if (output.meaningful != nullptr) picked &= load(output.meaningful + first / 8);
    for (; picked != 0; picked &= picked - 1) {
      const unsigned element = first + std::countr_zero(picked);
      if (are_words) {
        found |= load(output.model + 8 * element) ^ load(output.signal.bytes + 8 * element);
        continue;
      }
      for (int bit = 0; bit < output.element_bits; bit += piece) {
        const unsigned model = element * output.stride_bits + bit;
        const unsigned rtl = element * output.element_bits + bit;
        found |= (load(output.model + model / 8) >> model % 8 ^
                  load(output.signal.bytes + rtl / 8) >> rtl % 8)
                 << (64 - std::min(piece, output.element_bits - bit));
      }
    }
  }
  return found;
}

}  // namespace

void QuickCompare::add_words(Group& group, const std::uint8_t* model, const std::uint8_t* rtl,
                             int bits) {
  int before = static_cast<int>(reinterpret_cast<std::uintptr_t>(model) % 8);
  for (int at = -before; 8 * at < bits; at += 8, before = 0) {
    group.words.push_back({model + at, rtl + at, low_mask(bits - 8 * at) & ~low_mask(8 * before)});
  }
}

void QuickCompare::add(const Binding& output) {
  const bool* when = output.when != nullptr ? output.when : &kAlways;
  auto group = std::ranges::find(groups_, when, &Group::when);
  if (group == groups_.end()) group = groups_.insert(group, {when});

  if (output.is_flat) {
    add_words(*group, output.model, output.signal.bytes, output.signal.bits);
  } else if (output.meaningful != nullptr) {
    group->others.push_back(output);
  } else if (output.element_bits % 8 == 0) {
    for (int i = 0; i < output.elements; ++i) {
      add_words(*group, output.model + i * output.stride_bits / 8,
                output.signal.bytes + i * output.element_bits / 8, output.element_bits);
    }
  } else {
    const bool fits =
        output.stride_bits <= 16 && 64 / output.stride_bits * output.element_bits <= 57;
    (fits ? group->packed : group->others).push_back(output);
  }
}

// Inlined, this loop loses its registers to the others.
[[gnu::noinline]] std::uint64_t QuickCompare::differences(const std::vector<Word>& words) {
  std::uint64_t found = 0;
#pragma GCC unroll 4
  for (const Word& word : words) found |= (load(word.model) ^ load(word.rtl)) & word.mask;
  return found;
}

bool QuickCompare::agrees(const Group& group) {
  std::uint64_t found = differences(group.words);
  for (const Binding& output : group.packed) {
    found |=
        output.stride_bits == 8 ? packed_differences<8>(output) : packed_differences<16>(output);
  }
  for (const Binding& output : group.others) found |= element_differences(output);
  return found == 0;
}

bool QuickCompare::all_agree() const {
  return std::ranges::all_of(groups_,
                             [](const Group& group) { return !*group.when || agrees(group); });
}

}  // namespace lemni::tb
