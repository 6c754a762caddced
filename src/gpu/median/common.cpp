#include "gpu/median/common.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "gpu/codegen/emit.h"
#include "gpu/stencil/common.h"

namespace texloom::gpu {
namespace {

/// Kernels have no float64, so a threshold for floats is the nearest float and the rest.
void add_threshold(KernelSpec& spec, const median::KeyRules& rules) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr double largest = std::numeric_limits<float>::max();
  const double threshold = rules.threshold.value_or(0);
  const auto limit =
      static_cast<float>(std::isinf(threshold) ? threshold : std::min(threshold, largest));
  // A distance up to half a float64 step above the threshold rounds to it.
  const double step = std::nextafter(threshold, double{infinity}) - threshold;
  const double rest = std::min(largest, threshold - limit + step / 2);
  auto error = static_cast<float>(rest);
  if (error > rest) error = std::nextafter(error, -infinity);
  const bool is_integer = rules.negative_flip == 0;
  spec.number("threshold", is_integer ? rules.key_threshold : std::bit_cast<std::uint32_t>(limit));
  spec.number("threshold_error", std::bit_cast<std::uint32_t>(error));
}

}  // namespace

MedianTask::MedianTask(const Task& task)
    : Task(task),
      stencil(std::get<plan::Stencil>(pass.taps)),
      window(stencil.window),
      rules(pass.tap_type, stencil),
      writes_samples(median::writes_samples(pass) && pass.padding.empty() &&
                     !memory.stores_whole_pixels(pass)) {}

KernelSpec MedianTask::spec(median::Method method) const {
  const auto whole = [](std::uint64_t key) { return static_cast<std::int64_t>(key); };
  static_assert(median::KeyRules::fraction_bits == 42);
  KernelSpec spec = stencil_spec(*this, median::describe(method), rules.fill);
  spec.code = "#define KEY_TYPE " + type_macro(rules.type) + "\n";
  spec.defines.insert(spec.defines.end(),
                      {{"WINDOW_SAMPLES", rules.samples},
                       {"IS_MEDIAN", rules.is_median()},
                       {"RANK_FRACTION_HIGH", rules.rank_fraction >> 21},
                       {"RANK_FRACTION_LOW", rules.rank_fraction % (1 << 21)},
                       {"KEY_SIZE", rules.size},
                       {"READS_SAMPLES", median::reads_samples(pass)},
                       {"WRITES_SAMPLES", writes_samples},
                       {"IGNORES", !rules.ignored.empty()},
                       {"HAS_THRESHOLD", rules.threshold.has_value()},
                       {"SPREADS_NANS", !rules.nans.empty()},
                       {"FIRST_NAN", whole(rules.nans.first)},
                       {"NAN_KEYS", std::max<std::int64_t>(whole(rules.nans.count), 1)},
                       {"NAN_RESULT", whole(rules.nan_result)}});
  spec.numbers = {{"first_ignored", whole(rules.ignored.first)},
                  {"ignored_keys", whole(rules.ignored.count)},
                  {"empty_result", whole(rules.empty_result)}};
  add_threshold(spec, rules);
  return spec;
}

}  // namespace texloom::gpu
