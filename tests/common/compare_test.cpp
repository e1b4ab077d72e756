#include <gtest/gtest.h>

#include <array>

#include "lemni/common/random.hpp"
#include "tb/bench/harness/quick_compare.hpp"

namespace lemni::tb {
namespace {

/// Flips each bit of an RTL port in turn: both comparisons must see exactly those that count.
template <class Value>
void expect_every_bit_checked(Value value, int bits, PinOptions options = {}) {
  Pins pins;
  pins.output("value_o", value, options);
  std::array<std::uint8_t, 1024> rtl{};
  const Binding binding(pins.all()[0], {&rtl[16], bits});
  binding.drive();
  QuickCompare quick;
  quick.add(binding);
  ASSERT_TRUE(quick.all_agree());
  for (int bit = 0; bit < bits; ++bit) {
    const int element = bit / binding.element_bits;
    const bool counts = (options.when == nullptr || *options.when) &&
                        (binding.meaningful == nullptr ||
                         (binding.meaningful[element / 8] >> element % 8 & 1) != 0);
    binding.signal.set(bit, 1, ~binding.signal.get(bit, 1));
    EXPECT_EQ(quick.all_agree(), !counts) << bit << " of " << bits;
    EXPECT_EQ(binding.describe_difference().empty(), !counts) << bit << " of " << bits;
    binding.signal.set(bit, 1, ~binding.signal.get(bit, 1));
  }
}

template <class Element>
std::array<Element, 72> random_elements(int bits) {
  Random random(bits);
  std::array<Element, 72> elements{};
  for (Element& element : elements) element = random.next() & low_mask(bits);
  return elements;
}

TEST(Comparison, SeesEveryBitOfScalarsAndVectors) {
  expect_every_bit_checked(true, 1);
  expect_every_bit_checked(std::uint16_t{0x5a5}, 11);
  expect_every_bit_checked(Random(1).bits<640>(), 514);
  expect_every_bit_checked(std::array{Random(2).bits<320>(), Random(3).bits<320>()}, 320, {160});
}

TEST(Comparison, SeesEveryBitOfArraysOfAnyElementWidth) {
  for (int bits = 1; bits <= 8; ++bits) {
    expect_every_bit_checked(random_elements<std::uint8_t>(bits), 13 * bits, {bits});
  }
  for (int bits = 1; bits <= 16; ++bits) {
    expect_every_bit_checked(random_elements<std::uint16_t>(bits), 33 * bits, {bits});
  }
  expect_every_bit_checked(random_elements<std::uint32_t>(21), 5 * 21, {21});
  expect_every_bit_checked(std::array{Random(2).bits<257>(), Random(3).bits<257>()}, 514, {257});
}

TEST(Comparison, SkipsOnlyWhatTheTwinDeclaresMeaningless) {
  const Bits<72> picked = Random(4).bits<72>();
  expect_every_bit_checked(random_elements<std::uint64_t>(64), 72 * 64, {.elements = &picked});
  expect_every_bit_checked(random_elements<std::uint16_t>(11), 8 * 11, {11, nullptr, &picked});
  for (const bool valid : {false, true}) expect_every_bit_checked(0x1234, 16, {.when = &valid});
}

}  // namespace
}  // namespace lemni::tb
