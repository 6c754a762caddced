#include "cpu/methods.h"

#include <span>
#include <string_view>

#include "cpu/pixels/mirror.h"
#include "plan/resampling.h"

namespace texloom::cpu {
namespace {

/// Which strides a method takes. One that takes `odd` ones declines those of a dense texture.
enum class Takes : std::uint8_t { odd, some, all };

struct Method {
  /// As in `explain()` and docs/cpu.md.
  std::string_view name;
  std::unique_ptr<Runner> (*match)(const plan::Pass&);
  Takes strides = Takes::all;
};

template <auto match, auto choice>
std::unique_ptr<Runner> with(const plan::Pass& pass) {
  return match(pass, choice);
}

// The last method of each shape is the general one, which takes every pass.

constexpr Method point_methods[] = {
    {"reordering", point_reordering, Takes::odd},
    {"direct copy", point_copy_sweep},
    {"direct affine", point_affine_sweep},
    {"direct grey", point_weighted_sum, Takes::some},
    {"direct decode", point_decode_sweep, Takes::some},
    {"yuv rows", with<point_general, Shortcut::yuv>},
    {"general", with<point_general, Shortcut::none>},
};

constexpr Method blocks_methods[] = {
    {"direct encode", blocks_encode_sweep, Takes::some},
    {"general", blocks_general},
};

constexpr Method resize_methods[] = {
    {"means of squares", resize_means, Takes::some},
    {"byte moves", resize_nearest, Takes::some},
    {"packed rows", resize_packed_rows, Takes::some},
    {"bands", resize_bands, Takes::some},
    {"yuv rows", with<resize_general, Shortcut::yuv>},
    {"tap sums", with<resize_general, Shortcut::tap_sums>},
    {"general", with<resize_general, Shortcut::none>},
};

constexpr Method gather_methods[] = {
    {"8-bit windows", gather_bytes_tabled, Takes::some},
    {"8-bit pixels", gather_bytes, Takes::some},
    {"texel moves", gather_bytes_nearest, Takes::some},
    {"straight rows", gather_straight_rows, Takes::some},
    {"decoded first", gather_decoded_first},
    {"yuv taps", with<gather_general, Shortcut::yuv>},
    {"tap sums", with<gather_general, Shortcut::tap_sums>},
    {"general", with<gather_general, Shortcut::none>},
};

constexpr Method cast_methods[] = {{"general", point_cast}};

constexpr Method sum_methods[] = {
    {"16-bit sums", stencil_byte_sums, Takes::some},
    {"shared sums", stencil_box_sums},
    {"weighed taps", stencil_sums},
};

constexpr Method block_reducer_methods[] = {{"general", stencil_blocks}};

constexpr Method median_methods[] = {
    {"running extremes", with<median_general, median::Method::extremes>},
    {"selection network", with<median_general, median::Method::network>},
    {"forgetful selection", with<median_general, median::Method::forgetful>},
    {"bisection", with<median_general, median::Method::bisection>},
    {"sliding histograms", with<median_general, median::Method::histogram>},
    {"sliding ranks", with<median_general, median::Method::ranks>},
};

struct MethodsOfShape {
  std::span<const Method> operator()(const plan::Point&) const { return point_methods; }
  std::span<const Method> operator()(const plan::Blocks&) const { return blocks_methods; }
  std::span<const Method> operator()(const plan::Separable&) const { return resize_methods; }
  std::span<const Method> operator()(const plan::Gather&) const { return gather_methods; }
  std::span<const Method> operator()(const plan::Stencil& stencil) const {
    return std::visit(*this, stencil.reducer);
  }
  std::span<const Method> operator()(const plan::Cast&) const { return cast_methods; }
  std::span<const Method> operator()(const plan::RankReducer&) const { return median_methods; }
  std::span<const Method> operator()(const plan::SeparableMean&) const { return sum_methods; }
  std::span<const Method> operator()(const plan::WeightedSum&) const { return sum_methods; }
  std::span<const Method> operator()(const plan::BlockReducer&) const {
    return block_reducer_methods;
  }
};

class MethodKernel final : public detail::Kernel {
 public:
  MethodKernel(std::shared_ptr<const plan::Pass> pass, bool fast_paths)
      : pass_(std::move(pass)), fast_paths_(fast_paths) {
    const auto* separable = std::get_if<plan::Separable>(&pass_->taps);
    if (separable != nullptr && separable->axes.empty()) {
      pass_ = std::make_shared<const plan::Pass>(with_tables(*pass_));
    }
    std::span<const Method> methods = std::visit(MethodsOfShape(), pass_->taps);
    const bool is_empty = pass_->target.texture.extent.samples() == 0;
    if (!fast_paths || is_empty) methods = methods.last(1);
    for (const Method& method : methods) {
      if (first_ && method.strides == Takes::some) continue;
      std::unique_ptr<Runner> runner = method.match(*pass_);
      if (method.strides == Takes::odd) odd_.swap(runner);
      if (!runner) continue;
      if (!first_) name_ = method.name;
      (first_ ? fallback_ : first_) = std::move(runner);
      if (method.strides == Takes::all) break;
    }
    if (fast_paths) first_->tabulate();
  }

  void run(const plan::Binding& binding) const override {
    if (!(odd_ && odd_->run(binding)) && !first_->run(binding)) fallback_->run(binding);
    if (pass_->mirrors()) mirror_target(*pass_, binding);
  }

  std::unique_ptr<Kernel> resized(std::shared_ptr<const plan::Pass> pass) const override {
    return choose_method(std::move(pass), fast_paths_);
  }

  std::string method() const override {
    const auto* gather = std::get_if<plan::Gather>(&pass_->taps);
    const bool wants_unit = gather != nullptr && gather->allows_hardware;
    return std::string(name_) + first_->remarks() +
           (wants_unit ? "; no texture unit: a CPU has none" : "");
  }

  std::int64_t scratch_bytes() const override { return first_->scratch_bytes(); }

  std::int64_t held_bytes() const override {
    return first_->held_bytes() + (fallback_ ? fallback_->held_bytes() : 0);
  }

 private:
  std::shared_ptr<const plan::Pass> pass_;
  bool fast_paths_;
  std::string_view name_;
  std::unique_ptr<Runner> odd_;
  std::unique_ptr<Runner> first_;
  /// For the strides that the first declines.
  std::unique_ptr<Runner> fallback_;
};

}  // namespace

std::unique_ptr<detail::Kernel> choose_method(std::shared_ptr<const plan::Pass> pass,
                                              bool fast_paths) {
  return std::make_unique<MethodKernel>(std::move(pass), fast_paths);
}

}  // namespace texloom::cpu
