#include "median/keys.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/samples.h"

namespace texloom::median {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

KeyRange keys_of_nans(const KeyRules& rules) {
  if (!is_float(rules.type)) return {};
  return {rules.key_of(infinity) + 1, 2 * rules.key_of(-infinity)};
}

KeyRange keys_equal_to(double value, const KeyRules& rules) {
  if (std::isnan(value)) return keys_of_nans(rules);
  const double stored = stored_value(value, rules.type);
  if (!is_float(rules.type)) return {rules.key_of(value), stored == value ? 1U : 0U};
  if (stored == 0) return {rules.key_of(-0.0), 2};
  return {rules.key_of(value), std::isinf(stored) == std::isinf(value) ? 1U : 0U};
}

}  // namespace

KeyRules::KeyRules(Type type, const plan::Stencil& stencil)
    : type(type),
      size(size_of(type)),
      threshold(stencil.threshold()),
      samples(stencil.footprint.empty() ? plan::volume(stencil.window)
                                        : std::ranges::count(stencil.footprint, true)),
      rank_fraction(1 + static_cast<std::int64_t>(std::ldexp(
                            stencil.rank() ? stencil.rank()->percent / 100 : 0, fraction_bits))) {
  const std::uint64_t sign = std::uint64_t{1} << (bits() - 1);
  if (is_float(type) || lowest(type) < 0) flip = sign;
  if (is_float(type)) negative_flip = sign - 1;
  if (stencil.ignore) {
    ignored = keys_equal_to(*stencil.ignore, *this);
    empty_result = key_of(*stencil.ignore);
  }
  if (!stencil.ignore || !std::isnan(*stencil.ignore)) nans = keys_of_nans(*this);
  nan_result = key_of(std::numeric_limits<double>::quiet_NaN());
  for (const double value : stencil.fill) fill.push_back(static_cast<std::uint32_t>(key_of(value)));
  if (threshold) {
    key_threshold =
        static_cast<std::uint32_t>(std::clamp(*threshold, 0.0, 2 * static_cast<double>(sign) - 1));
  }
}

std::uint64_t KeyRules::key_of(double value) const { return key_of_bits(stored_bits(value, type)); }

bool reads_samples(const plan::Pass& pass) {
  return !pass.decode && pass.source.type == carrier_type(pass);
}

bool writes_samples(const plan::Pass& pass) {
  return pass.ops_are_identity() && pass.target.type == carrier_type(pass);
}

}  // namespace texloom::median
