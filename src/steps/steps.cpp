#include "steps/steps.h"

#include <bitset>
#include <utility>

#include "core/names.h"

namespace texloom {
namespace steps {
namespace {

Declaration declaration_of(AnyStep& settings) {
  return std::visit([](auto& step) { return step.declare(); }, settings);
}

/// Each step with its defaults, in the order of `known_steps()`.
const std::vector<AnyStep>& default_steps() {
  static const auto steps = []<std::size_t... index>(std::index_sequence<index...>) {
    return std::vector<AnyStep>{std::variant_alternative_t<index, AnyStep>{}...};
  }(std::make_index_sequence<std::variant_size_v<AnyStep>>());
  return steps;
}

std::size_t position_of(std::string_view name) {
  static const std::vector<std::string_view> known = [] {
    std::vector<std::string_view> names;
    for (const StepInfo& step : known_steps()) names.push_back(step.name);
    return names;
  }();
  return choose("pipeline", "a step", known, name);
}

class CheckedStep final : public detail::Step {
 public:
  /// With `options` in place of those of `settings`.
  explicit CheckedStep(AnyStep settings, const OptionValues* options = nullptr)
      : settings_(std::move(settings)) {
    const Declaration declaration = declaration_of(settings_);
    if (options != nullptr) declaration.assign(*options);
    values_ = declaration.checked_values();
    place_ = declaration.place;
    for (const auto& [name, value] : values_) hash_ = mixed(hash_, hash_of(value));
    for (std::size_t i = 0; i < values_.size(); ++i)
      may_change_[i] = declaration.options[i].may_change;
    std::visit(
        [this](const auto& step) {
          if constexpr (requires { step.check(); }) step.check();
          if constexpr (requires { step.place(); }) place_ = step.place();
        },
        settings_);
  }

  const StepInfo& info() const override { return known_steps()[settings_.index()]; }
  const OptionValues& options() const override { return values_; }
  Place place() const override { return place_; }

  bool only_moves_pixels() const override {
    return std::visit(
        [](const auto& step) {
          if constexpr (requires { step.only_moves_pixels(); }) return step.only_moves_pixels();
          return false;
        },
        settings_);
  }

  void check_after(std::span<const detail::SharedStep> earlier) const override {
    std::visit(
        [&](const auto& step) {
          if constexpr (requires { step.check_after(earlier); }) step.check_after(earlier);
        },
        settings_);
  }

  bool has_structure_of(const Step& other) const override {
    if (&info() != &other.info()) return false;
    for (std::size_t i = 0; this != &other && i < values_.size(); ++i) {
      const auto compare = may_change_[i] ? same_form : same_value;
      if (!compare(values_[i].second, other.options()[i].second)) return false;
    }
    return true;
  }

  std::uint64_t hash() const override { return hash_; }

  const void* settings() const override {
    return std::visit([](const auto& step) -> const void* { return &step; }, settings_);
  }

  void lower(plan::Planner& planner) const override {
    std::visit([&](const auto& step) { step.lower(planner); }, settings_);
  }

 private:
  AnyStep settings_;
  OptionValues values_;
  Place place_;
  std::uint64_t hash_ = settings_.index();
  std::bitset<32> may_change_;
};

}  // namespace

std::shared_ptr<const detail::Step> make_step(AnyStep settings) {
  return std::make_shared<const CheckedStep>(std::move(settings));
}

std::shared_ptr<const detail::Step> make_step(std::string_view name, const OptionValues& options) {
  return std::make_shared<const CheckedStep>(default_steps()[position_of(name)], &options);
}

const StepInfo& find_step(std::string_view name) { return known_steps()[position_of(name)]; }

}  // namespace steps

const std::vector<StepInfo>& known_steps() {
  static const std::vector<StepInfo> known = [] {
    std::vector<StepInfo> infos;
    for (steps::AnyStep step : steps::default_steps()) {
      infos.push_back(steps::declaration_of(step).info());
    }
    return infos;
  }();
  return known;
}

}  // namespace texloom
