#pragma once

// Every method orders keys, not samples. A key is an unsigned integer of the sample's size that
// sorts as the sample does, with -0 below +0 and NaNs at both ends.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "plan/pass.h"

namespace texloom::median {

/// `count` keys from `first` on, wrapping from the highest key to 0.
struct KeyRange {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  template <class Key>
  bool contains(Key key) const {
    return static_cast<Key>(key - first) < count;
  }
  bool empty() const { return count == 0; }
};

/// What a window's options mean for its keys.
struct KeyRules {
  static constexpr int fraction_bits = 42;

  KeyRules(Type type, const plan::Stencil& stencil);

  std::uint64_t key_of_bits(std::uint64_t bits) const {
    return bits ^ flip ^ ((bits & flip) != 0 ? negative_flip : 0);
  }
  /// Of `value` as a store rounds it.
  std::uint64_t key_of(double value) const;
  std::uint64_t bits_of_key(std::uint64_t key) const {
    return key ^ flip ^ ((key & flip) == 0 ? negative_flip : 0);
  }
  /// The rank of the result among `count` keys; 0 among none.
  std::int64_t rank_of(std::int64_t count) const {
    return std::min(count * rank_fraction >> fraction_bits, std::max<std::int64_t>(count - 1, 0));
  }
  bool is_median() const { return rank_fraction == (std::int64_t{1} << (fraction_bits - 1)) + 1; }
  bool keys_are_samples() const { return flip == 0; }
  int bits() const { return 8 * size; }

  Type type;
  /// Of one key, in bytes.
  int size;
  /// A key is its sample's bits, xor `flip`, xor `negative_flip` if the sign bit is set.
  std::uint64_t flip = 0;
  std::uint64_t negative_flip = 0;
  /// Left out of the window. One with nothing else in it gives `empty_result`.
  KeyRange ignored;
  std::uint64_t empty_result = 0;
  /// The NaNs, unless they are ignored. A window that holds one gives `nan_result`.
  KeyRange nans;
  std::uint64_t nan_result = 0;
  /// As `Stencil::fill`.
  std::vector<std::uint32_t> fill;
  /// A pixel this close to its median is kept. A NaN or an ignored key is close to nothing.
  std::optional<double> threshold;
  /// The same for an integer type, as a distance between keys.
  std::uint32_t key_threshold = 0;
  /// How many the window has.
  std::int64_t samples;
  /// The share of them that lies below the result, in `fraction_bits` bits. It is rounded up, so
  /// that a whole product stays whole.
  std::int64_t rank_fraction;
};

/// The type that a pass's loads and stores treat the samples of its taps as.
inline Type carrier_type(const plan::Pass& pass) {
  return pass.copies_bits ? pass.source.type : pass.tap_type;
}

/// Whether the source holds the samples of the taps, bit for bit.
bool reads_samples(const plan::Pass& pass);
/// Whether the target takes the medians, bit for bit.
bool writes_samples(const plan::Pass& pass);

}  // namespace texloom::median
