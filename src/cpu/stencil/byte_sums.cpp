// Short, odd means from bytes to bytes, in 16 bits. With up to 8 pairs of taps on each axis, the
// products and the rounded weights together err by less than 0.05.

#include <algorithm>
#include <cmath>

#include "cpu/methods.h"
#include "cpu/runtime/cuts.h"
#include "cpu/stencil/row_sums.h"
#include "cpu/stencil/weights.h"
#include "plan/border.h"

namespace texloom::cpu {
namespace {

/// A tile has whole rows, so that the sums beyond their ends are copies.
constexpr std::int64_t widest_summed = 1 << 15;

/// Rounds up those weights that lose most by being rounded down.
TapPairs pairs_of(std::span<const float> taps) {
  TapPairs pairs{static_cast<int>(taps.size() / 2 + 1)};
  std::array<double, TapPairs::most> lost{};
  int rest = 1 << 16;
  for (int i = 0; i < pairs.count; ++i) {
    const double exact = taps[taps.size() / 2 + i] * (i == 0 ? 0x1p16 : 0x1p17);
    pairs.weights[i] = static_cast<std::uint16_t>(std::min(exact, 65535.0));
    lost[i] = pairs.weights[i] < 65535 ? exact - pairs.weights[i] : 0;
    rest -= pairs.weights[i];
  }
  for (; rest > 0 && std::ranges::max(lost) > 0; --rest) {
    const auto most = std::ranges::max_element(lost);
    ++pairs.weights[most - lost.begin()];
    *most = 0;
  }
  return pairs;
}

class ByteSumRunner final : public Runner {
 public:
  explicit ByteSumRunner(const plan::Pass& pass)
      : pass_(pass),
        stencil_(std::get<plan::Stencil>(pass.taps)),
        step_(pass.tap_channels()),
        weights_(std::get<plan::SeparableMean>(stencil_.reducer).weights, false),
        tiles_(pass, {widest_summed, 64, 1}) {}

  bool run(const plan::Binding& binding) const override {
    const auto is_packed = [&](const Pixels& pixels) {
      return shape_of(pixels, Type::uint8, step_).is_packed();
    };
    if (!is_packed(source_pixels(pass_, binding, 0, 0)) ||
        !is_packed(target_pixels(pass_, binding, 0, 0))) {
      return false;
    }
    tiles_.for_each(0.3, [&](std::int64_t image, std::int64_t plane, const plan::Region& results,
                             Arena& arena) { sum_tile(binding, image, plane, results, arena); });
    return true;
  }

 private:
  void sum_tile(const plan::Binding& binding, std::int64_t image, std::int64_t plane,
                const plan::Region& results, Arena& arena) const {
    Interpreter weigh(weights_, arena);
    weigh.select(pass_, &binding, image, plane);
    const TapPairs along = pairs_of(mean_weights(weigh, 0, stencil_.window[0], arena));
    const TapPairs down = pairs_of(mean_weights(weigh, 1, stencil_.window[1], arena));

    const plan::Geometry& geometry = pass_.geometry_of(image);
    const plan::Int3& size = geometry.source.size;
    const std::int64_t count = size[0] * step_;
    auto* const fill = arena.take<std::uint8_t>(count);
    for (std::int64_t i = 0; stencil_.border == Border::constant && i < count; ++i) {
      fill[i] = static_cast<std::uint8_t>(stencil_.fill[plane * step_ + i % step_]);
    }
    const Pixels source = source_pixels(pass_, binding, image, plane);
    const std::int64_t z = results.origin[2];
    const std::int64_t lead = stencil_.lead(1);
    auto* const rows = arena.take<const std::uint8_t*>(results.size[1] + 2 * lead);
    for (std::int64_t i = 0; i < results.size[1] + 2 * lead; ++i) {
      const std::int64_t y = plan::texel_at(results.origin[1] + i - lead, size[1], stencil_.border);
      rows[i] =
          y == plan::outside ? fill : reinterpret_cast<const std::uint8_t*>(source.at({0, y, z}));
    }

    constexpr std::int64_t margin = std::int64_t{TapPairs::most} * max_channels;
    auto* const sums = arena.take<std::uint16_t>(count + 2 * margin) + margin;
    const Pixels target = target_pixels(pass_, binding, image, plane);
    const plan::Int3& origin = geometry.placement.origin;
    for (std::int64_t i = 0; i < results.size[1]; ++i) {
      sum_pairs_down(down, rows + lead + i, sums, count);
      continue_row(sums, size[0], fill);
      std::byte* const row =
          target.at({origin[0], origin[1] + results.origin[1] + i, origin[2] + z});
      sum_pairs_along(along, sums, step_, reinterpret_cast<std::uint8_t*>(row), count);
    }
  }

  void continue_row(std::uint16_t* sums, std::int64_t width, const std::uint8_t* fill) const {
    for (std::int64_t i = 1; i <= stencil_.lead(0); ++i) {
      for (const std::int64_t x : {-i, width - 1 + i}) {
        const std::int64_t from = plan::texel_at(x, width, stencil_.border);
        for (int c = 0; c < step_; ++c) {
          sums[x * step_ + c] = from == plan::outside ? fill[c] << 8 : sums[from * step_ + c];
        }
      }
    }
  }

  const plan::Pass& pass_;
  const plan::Stencil& stencil_;
  int step_;
  Bytecode weights_;
  BoxTiles tiles_;
};

}  // namespace

std::unique_ptr<Runner> stencil_byte_sums(const plan::Pass& pass) {
  const auto& stencil = std::get<plan::Stencil>(pass.taps);
  const auto is_short = [](std::int64_t taps) {
    return taps % 2 == 1 && taps / 2 < TapPairs::most;
  };
  const auto is_byte = [](double value) {
    return value == std::clamp(std::round(value), 0.0, 255.0);
  };
  const auto has_whole_rows = [&](const plan::Geometry& geometry) {
    const std::int64_t width = geometry.source.size[0];
    return geometry.visible_results().size[0] == width && width * pass.tap_channels() >= 32 &&
           width <= widest_summed;
  };
  const bool fits = std::holds_alternative<plan::SeparableMean>(stencil.reducer) &&
                    pass.source.type == Type::uint8 && pass.target.type == Type::uint8 &&
                    !pass.decode && pass.ops_are_identity() && !pass.separate_sources &&
                    stencil.window[2] == 1 && std::ranges::all_of(stencil.window, is_short) &&
                    std::ranges::all_of(stencil.fill, is_byte) &&
                    std::ranges::all_of(pass.geometry, has_whole_rows);
  return fits ? std::make_unique<ByteSumRunner>(pass) : nullptr;
}

}  // namespace texloom::cpu
