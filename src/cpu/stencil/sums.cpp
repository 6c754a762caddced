// Means and weighted sums. A tile's rows pass through a ring, which is summed down first.

#include <algorithm>

#include "cpu/methods.h"
#include "cpu/runtime/cuts.h"
#include "cpu/stencil/flat_window.h"
#include "cpu/stencil/float_rows.h"
#include "cpu/stencil/weights.h"

namespace texloom::cpu {
namespace {

/// Up to this side, weighing each tap of a box is quicker than sharing its sums.
constexpr std::int64_t longest_weighed_box = 11;

/// Rows of floats, with room for a block of `sum_along` after each. What is never written is 0,
/// since a denormal number there would take its time.
class FloatBuffer {
 public:
  FloatBuffer(std::int64_t rows, std::int64_t floats, Arena& arena)
      : pitch_((ceil_div(floats + max_vector, max_vector) | 1) * max_vector) {
    const std::int64_t spare = std::int64_t{joint_results + 1} * max_vector * max_channels;
    values_ = arena.take<float>(rows * pitch_ + spare);
    std::fill_n(values_, rows * pitch_ + spare, 0.0F);
  }

  float* operator[](std::int64_t row) const { return values_ + row * pitch_; }
  std::int64_t pitch() const { return pitch_; }

 private:
  std::int64_t pitch_;
  float* values_;
};

/// Gathers the taps whose weight is not 0 into groups.
class TapGroups {
 public:
  TapGroups(std::int64_t taps, Arena& arena) : groups_(arena.take<TapGroup>(taps)) {}

  /// Of `count` taps that may share loads. `start(i)` is a group that begins at tap `i`.
  template <class Weight, class Start>
  void add(std::int64_t count, const Weight& weight, const Start& start) {
    const std::int64_t most = ceil_div(count, ceil_div(count, TapGroup::most));
    for (std::int64_t i = 0; i < count;) {
      TapGroup group = start(i);
      while (i < count && group.count < most && weight(i) != 0)
        group.weights[group.count++] = weight(i++);
      if (group.count > 0) groups_[size_++] = group;
      if (group.count < most) ++i;
    }
  }

  operator std::span<const TapGroup>() const { return {groups_, size_}; }

 private:
  TapGroup* groups_;
  std::size_t size_ = 0;
};

/// One tile, which is one result thick along the axis that it does not go `down`.
class SumTile {
 public:
  SumTile(const PassCode& code, const plan::Binding& binding, std::int64_t image,
          std::int64_t channel_plane, const plan::Region& results, int down, Arena& arena)
      : io_(code, binding, image, channel_plane, results, arena),
        window_(std::get<plan::Stencil>(code.pass.taps).window),
        down_(down),
        height_(results.size[down]),
        layers_(window_[3 - down]),
        ring_rows_(window_[down] + joint_results - 1),
        ring_(layers_ * ring_rows_, io_.texel_floats(), arena),
        arena_(arena) {}

  /// `weights` are those along x, and those down.
  void sum_separably(std::span<const float> along_weights, std::span<const float> down_weights) {
    TapGroups down(window_[down_], arena_);
    down.add(
        window_[down_], [&](auto i) { return down_weights[i]; },
        [](auto i) { return TapGroup{i}; });
    TapGroups along(window_[0], arena_);
    const std::int64_t apart = vector_floats();
    for (std::int64_t x = 0; x < std::min(apart, window_[0]); ++x) {
      along.add(
          ceil_div(window_[0] - x, apart), [&](auto i) { return along_weights[x + i * apart]; },
          [&](auto i) {
            return TapGroup{0, (x + i * apart) * io_.step()};
          });
    }
    const FloatBuffer results(1, io_.result_floats(), arena_);
    sum_columns(down, io_.texel_floats(), window_[0] == 1,
                [&](std::int64_t row, const float* sums) {
                  if (window_[0] > 1)
                    sum_along(along, sums, io_.step(), results[0], io_.result_floats());
                  write(row, window_[0] > 1 ? results[0] : sums);
                });
  }

  void sum_weighted(const std::vector<float>& weights) {
    TapGroups groups(std::ssize(weights), arena_);
    for (std::int64_t column = 0; column < layers_ * window_[0]; ++column) {
      const std::int64_t layer = column / window_[0];
      const std::int64_t x = column % window_[0];
      groups.add(
          window_[down_],
          [&](auto i) { return weights[(layer * window_[down_] + i) * window_[0] + x]; },
          [&](auto i) {
            return TapGroup{layer * ring_rows_ + i, x * io_.step()};
          });
    }
    sum_columns(groups, io_.result_floats(), true,
                [&](std::int64_t row, const float* sums) { write(row, sums); });
  }

  void average_box() {
    const std::int64_t count = std::max<std::int64_t>(io_.result_floats(), max_vector);
    FlatWindow box(sum_of_rows(), window_[0], window_[down_],
                   io_.step() * std::int64_t{sizeof(float)}, count * std::int64_t{sizeof(float)},
                   arena_);
    const FloatBuffer sums(1, count, arena_);
    const FloatBuffer means(1, count, arena_);
    const TapGroup scale{.count = 1, .weights = {1 / static_cast<float>(plan::volume(window_))}};
    for (std::int64_t row = 0; row < height_; ++row) {
      read_until(row + window_[down_]);
      box.reduce(
          row, [&](std::int64_t i) { return bytes_of(ring_[i % ring_rows_]); }, bytes_of(sums[0]));
      sum_along({&scale, 1}, sums[0], 1, means[0], count);
      write(row, means[0]);
    }
  }

 private:
  void read_until(std::int64_t end) {
    for (; read_ < end; ++read_) {
      for (std::int64_t layer = 0; layer < layers_; ++layer) {
        float* const row = ring_[layer * ring_rows_ + read_ % ring_rows_];
        down_ == 1 ? io_.read(read_, layer, row) : io_.read(layer, read_, row);
      }
    }
  }

  void write(std::int64_t row, const float* results) {
    down_ == 1 ? io_.write(row, 0, results) : io_.write(0, row, results);
  }

  float* place_of(std::int64_t row) const {
    return down_ == 1 ? io_.place_of(row, 0) : io_.place_of(0, row);
  }

  /// Calls `finish(row, sums)` for each row, except for results that are written in place.
  template <class Finish>
  void sum_columns(std::span<const TapGroup> groups, std::int64_t count, bool are_results,
                   const Finish& finish) {
    const FloatBuffer sums(joint_results, count, arena_);
    auto* const rows = arena_.take<const float*>(layers_ * ring_rows_);
    for (std::int64_t top = 0; top < height_; top += joint_results) {
      const std::int64_t height = std::min<std::int64_t>(joint_results, height_ - top);
      read_until(top + height + window_[down_] - 1);
      for (std::int64_t i = 0, slot = top % ring_rows_; i < ring_rows_;
           ++i, slot = slot + 1 < ring_rows_ ? slot + 1 : 0) {
        for (std::int64_t first = 0; first < layers_ * ring_rows_; first += ring_rows_) {
          rows[first + i] = ring_[first + slot];
        }
      }
      if (float* const place = are_results && height == joint_results ? place_of(top) : nullptr) {
        sum_down(groups, rows, place, place_of(top + 1) - place, count);
        continue;
      }
      sum_down(groups, rows, sums[0], sums.pitch(), count);
      for (std::int64_t row = 0; row < height; ++row) finish(top + row, sums[row]);
    }
  }

  FloatRows io_;
  plan::Int3 window_;
  int down_;
  std::int64_t height_;
  /// The window's length on the other axis. Each layer has a ring.
  std::int64_t layers_;
  std::int64_t ring_rows_;
  FloatBuffer ring_;
  Arena& arena_;
  std::int64_t read_ = 0;
};

class SumRunner final : public Runner {
 public:
  SumRunner(const plan::Pass& pass, bool shares_sums)
      : code_(pass),
        stencil_(std::get<plan::Stencil>(pass.taps)),
        mean_(std::get_if<plan::SeparableMean>(&stencil_.reducer)),
        shares_sums_(shares_sums),
        down_(stencil_.window[2] > 1 && stencil_.window[1] == 1 ? 2 : 1),
        tiles_(pass, tile_size()) {
    if (mean_ != nullptr) weights_.emplace(mean_->weights, false);
  }

  bool run(const plan::Binding& binding) const override {
    const plan::Int3& window = stencil_.window;
    const std::int64_t taps = shares_sums_       ? 16
                              : mean_ != nullptr ? window[0] + window[down_]
                                                 : plan::volume(window);
    tiles_.for_each(
        0.2 + 0.03 * static_cast<double>(taps),
        [&](std::int64_t image, std::int64_t plane, const plan::Region& results, Arena& arena) {
          SumTile tile(code_, binding, image, plane, results, down_, arena);
          if (shares_sums_) return tile.average_box();
          if (!weights_)
            return tile.sum_weighted(std::get<plan::WeightedSum>(stencil_.reducer).weights);
          Interpreter weigh(*weights_, arena);
          weigh.select(code_.pass, &binding, image, plane);
          tile.sum_separably(mean_weights(weigh, 0, window[0], arena),
                             mean_weights(weigh, down_, window[down_], arena));
        });
    return true;
  }

 private:
  /// The ring should fit the second cache, and the halo be a small part of the tile.
  plan::Int3 tile_size() const {
    const plan::Int3& window = stencil_.window;
    const std::int64_t rows =
        window[3 - down_] * (window[down_] + joint_results) * (shares_sums_ ? 2 : 1);
    const std::int64_t floats = std::clamp<std::int64_t>((1 << 16) / rows, 256, 2048);
    plan::Int3 tile{std::max(floats / code_.pass.tap_channels(), 2 * window[0]), 1, 1};
    tile[down_] = std::max<std::int64_t>(128, 6 * window[down_]);
    return tile;
  }

  PassCode code_;
  const plan::Stencil& stencil_;
  const plan::SeparableMean* mean_;
  bool shares_sums_;
  int down_;
  std::optional<Bytecode> weights_;
  BoxTiles tiles_;
};

}  // namespace

std::unique_ptr<Runner> stencil_box_sums(const plan::Pass& pass) {
  const auto& stencil = std::get<plan::Stencil>(pass.taps);
  const auto* mean = std::get_if<plan::SeparableMean>(&stencil.reducer);
  if (mean == nullptr || !mean->is_flat ||
      std::ranges::max(stencil.window) <= longest_weighed_box) {
    return nullptr;
  }
  return std::make_unique<SumRunner>(pass, true);
}

std::unique_ptr<Runner> stencil_sums(const plan::Pass& pass) {
  return std::make_unique<SumRunner>(pass, false);
}

}  // namespace texloom::cpu
