// One pass serves both CRCs: the packet is reduced modulo the product of their polynomials.
// What only the ICRC must see is first multiplied by a constant that is 1 modulo its polynomial
// and 0 modulo the VCRC's.
#include "lemni/link/crc_fold.hpp"

#ifdef __x86_64__
#include <immintrin.h>

#include <bit>

namespace lemni::link {
namespace {

using Polynomial = std::uint64_t;  // bit n is the coefficient of x^n

constexpr std::uint64_t reflect(std::uint64_t value, unsigned bits) {
  std::uint64_t result = 0;
  for (unsigned i = 0; i < bits; ++i) result |= (value >> i & 1) << (bits - 1 - i);
  return result;
}

constexpr Polynomial generator(CrcCode code) {
  return Polynomial{1} << code.width | reflect(code.polynomial, code.width);
}

constexpr Polynomial kModulus = [] {
  Polynomial product = 0;
  for (unsigned i = 0; i <= kVcrcCode.width; ++i) {
    if (generator(kVcrcCode) >> i & 1) product ^= generator(kIcrcCode) << i;
  }
  return product;
}();

constexpr Polynomial multiply(Polynomial a, Polynomial b) {
  Polynomial product = 0;
  for (; b != 0; b >>= 1) {
    if (b & 1) product ^= a;
    a <<= 1;
    if (a & std::bit_floor(kModulus)) a ^= kModulus;
  }
  return product;
}

constexpr Polynomial power(Polynomial base, std::uint32_t exponent) {
  Polynomial result = 1;
  for (; exponent != 0; exponent >>= 1, base = multiply(base, base)) {
    if (exponent & 1) result = multiply(result, base);
  }
  return result;
}

constexpr Polynomial x_to(int n) { return n < 0 ? power(kModulus >> 1, -n) : power(2, n); }

// The ICRC's polynomial is irreducible, so modulo it any non-zero value to this power is 1.
constexpr Polynomial kIcrcOnly = power(generator(kVcrcCode), 0xffffffff);

// Multiplies a 16-byte block by `factor` and moves it `bytes` towards the end of the packet.
struct Multiplier {
  std::uint64_t low = 0, high = 0;

  constexpr Multiplier() = default;
  // A product of reflected operands comes out one bit high, hence 63 and -1.
  explicit constexpr Multiplier(int bytes, Polynomial factor = 1)
      : low(reflect(multiply(factor, x_to(8 * bytes + 63)), 64)),
        high(reflect(multiply(factor, x_to(8 * bytes - 1)), 64)) {}
};

constexpr Multiplier kHeadMask(0, kIcrcOnly), kGlobalBthMask(-int{kGlobalBth}, kIcrcOnly);
constexpr Multiplier kBy32(32), kBy64(64), kBy128(128);
constexpr auto kBy = [] {
  std::array<Multiplier, 17> table;
  for (int bytes = 1; bytes <= 16; ++bytes) table[bytes] = Multiplier(bytes);
  return table;
}();

// The 16 bytes at offset n keep the last n bytes of a block.
constexpr auto kTailMasks = [] {
  std::array<std::uint8_t, 32> masks{};
  std::fill(masks.begin() + 16, masks.end(), 0xff);
  return masks;
}();

// Montgomery's constants for one code. Here bit n is the coefficient of z^n, with z = 1 / x.
struct Reducer {
  std::uint64_t after_64_bits = 1;  // z^-64 modulo the generator
  std::uint64_t inverse = 0;        // of the generator, modulo z^64
  std::uint64_t generator;

  explicit constexpr Reducer(CrcCode code) : generator(std::uint64_t{code.polynomial} << 1 | 1) {
    for (int bit = 0; bit < 64; ++bit) {
      inverse |= (after_64_bits & 1) << bit;
      after_64_bits = code.step(static_cast<std::uint32_t>(after_64_bits));
    }
  }
};
constexpr Reducer kIcrcReducer(kIcrcCode), kVcrcReducer(kVcrcCode);

using Bytes = std::span<const std::uint8_t>;

__m128i load(const void* p) { return _mm_loadu_si128(static_cast<const __m128i*>(p)); }

[[gnu::target("pclmul")]] __m128i times(__m128i block, const Multiplier& multiplier) {
  const __m128i k = load(&multiplier);
  return _mm_clmulepi64_si128(block, k, 0x00) ^ _mm_clmulepi64_si128(block, k, 0x11);
}

[[gnu::target("avx2,vpclmulqdq")]] __m256i times(__m256i blocks, const Multiplier& multiplier) {
  const __m256i k = _mm256_broadcastsi128_si256(load(&multiplier));
  return _mm256_clmulepi64_epi128(blocks, k, 0x00) ^ _mm256_clmulepi64_epi128(blocks, k, 0x11);
}

[[gnu::target("avx2")]] __m256i load_pair(const void* p) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(p));
}

// These two run four chains, to hide the multiplier's latency. `sum` is the first block of the
// first round, and what does not fill a last round is left.
[[gnu::target("pclmul"), gnu::noinline]] __m128i fold_bulk_128(__m128i sum, Bytes rest) {
  const std::uint8_t* p = rest.data();
  __m128i chains[] = {sum, load(p), load(p + 16), load(p + 32)};
  for (rest = rest.subspan(48); rest.size() >= 64; rest = rest.subspan(64)) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) chains[i] = times(chains[i], kBy64) ^ load(&rest[16 * i]);
  }
  return times(times(chains[0], kBy32) ^ chains[2], kBy[16]) ^ times(chains[1], kBy32) ^ chains[3];
}

[[gnu::target("avx2,pclmul,vpclmulqdq")]] __m128i fold_bulk_256(__m128i sum, Bytes rest) {
  const std::uint8_t* p = rest.data();
  __m256i chains[] = {_mm256_set_m128i(load(p), sum), load_pair(p + 16), load_pair(p + 48),
                      load_pair(p + 80)};
  for (rest = rest.subspan(112); rest.size() >= 128; rest = rest.subspan(128)) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) chains[i] = times(chains[i], kBy128) ^ load_pair(&rest[32 * i]);
  }
  const __m256i pair =
      times(times(chains[0], kBy64) ^ chains[2], kBy32) ^ times(chains[1], kBy64) ^ chains[3];
  return times(_mm256_castsi256_si128(pair), kBy[16]) ^ _mm256_extracti128_si256(pair, 1);
}

// The first block, with the start values and all of the ICRC's mask folded into it.
[[gnu::target("pclmul")]] __m128i first_block(const std::uint8_t* packet, Lnh lnh) {
  const std::uint8_t* mask = icrc_mask(lnh).data();
  const __m128i shared_start = _mm_cvtsi32_si128(kVcrcCode.ones());
  const __m128i icrc_start = _mm_cvtsi32_si128(static_cast<int>(~kVcrcCode.ones()));
  const __m128i head = load(packet);
  __m128i block = head ^ shared_start ^ times((load(mask) & ~head) ^ icrc_start, kHeadMask);
  if (has_grh(lnh)) {
    block ^= times(_mm_loadu_si64(mask + kGlobalBth) & ~_mm_loadu_si64(packet + kGlobalBth),
                   kGlobalBthMask);
  }
  return block;
}

// What a register that starts at zero holds after the block.
[[gnu::target("pclmul")]] std::uint32_t reduce(__m128i block, const Reducer& reducer) {
  const __m128i k = _mm_set_epi64x(reducer.inverse, reducer.after_64_bits);
  const __m128i rest = _mm_clmulepi64_si128(block, k, 0x00) ^ _mm_srli_si128(block, 8);
  const __m128i quotient = _mm_clmulepi64_si128(rest, k, 0x10);
  const __m128i multiple = _mm_clmulepi64_si128(quotient, _mm_cvtsi64_si128(reducer.generator), 0);
  return static_cast<std::uint32_t>((rest ^ multiple)[1]);
}

}  // namespace

[[gnu::target("pclmul")]] CrcRegisters fold(Bytes covered, Lnh lnh, CrcPath path) {
  __m128i sum = first_block(covered.data(), lnh);
  Bytes rest = covered.subspan(16);
  if (path == CrcPath::clmul256 && covered.size() >= 256) {
    sum = fold_bulk_256(sum, rest);
    rest = covered.last(covered.size() % 128);
  } else if (covered.size() >= 128) {
    sum = fold_bulk_128(sum, rest);
    rest = covered.last(covered.size() % 64);
  }
  for (; rest.size() >= 16; rest = rest.subspan(16)) sum = times(sum, kBy[16]) ^ load(rest.data());
  if (!rest.empty()) {
    const __m128i tail = load(covered.last(16).data()) & load(&kTailMasks[rest.size()]);
    sum = times(sum, kBy[rest.size()]) ^ tail;
  }
  return {reduce(sum, kIcrcReducer), reduce(sum, kVcrcReducer)};
}

}  // namespace lemni::link

#endif
