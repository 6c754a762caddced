#include "gpu/median/common.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "gpu/codegen/emit.h"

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
      window(std::get<plan::Stencil>(pass.taps).footprint),
      rules(pass.tap_type, std::get<plan::Stencil>(pass.taps)),
      writes_samples(median::writes_samples(pass) && pass.padding.empty() &&
                     !memory.stores_whole_pixels(pass)) {}

KernelSpec MedianTask::spec(median::Method method) const {
  const Border border = std::get<plan::Stencil>(pass.taps).border;
  KernelSpec spec{.method = std::string(median::describe(method)),
                  .memory = for_single_pixels(memory, pass),
                  .code = "#define KEY_TYPE " + type_macro(rules.type) + "\n"};
  spec.defines = {{"WINDOW_X", window[0]},
                  {"WINDOW_Y", window[1]},
                  {"WINDOW_Z", window[2]},
                  {"KEY_SIZE", rules.size},
                  {"READS_SAMPLES", median::reads_samples(pass)},
                  {"WRITES_SAMPLES", writes_samples},
                  {"IGNORES", !rules.ignored.empty()},
                  {"HAS_THRESHOLD", rules.threshold.has_value()},
                  {"SPREADS_NANS", !rules.nans.empty()},
                  {"FIRST_NAN", rules.nans.first},
                  {"NAN_KEYS", std::max(rules.nans.count, 1U)},
                  {"NAN_RESULT", rules.nan_result}};
  for (const auto& [name, value] : border_macros(border)) spec.define(name, value);
  spec.numbers = {{"first_ignored", rules.ignored.first},
                  {"ignored_keys", rules.ignored.count},
                  {"empty_result", rules.empty_result}};
  add_threshold(spec, rules);
  if (border == Border::constant) spec.set_table(rules.fill);
  return spec;
}

}  // namespace texloom::gpu
