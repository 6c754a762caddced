// The kernel for a pass that filters each axis on its own. It filters source rows along x into a
// small cache and sums those along y and z.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/methods.h"
#include "cpu/resize/horizontal.h"
#include "cpu/resize/vertical.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

constexpr std::int64_t row_cache_bytes = 1 << 20;
/// How many rows one call of `sum_rows` takes.
constexpr int max_summed_rows = 32;

/// The rough cost of one channel of a result.
double channel_nanoseconds(const std::array<plan::AxisTaps, 3>& axes, const plan::Int3& source) {
  const auto& [x, y, z] = axes;
  const double shrink = static_cast<double>(source[1]) / static_cast<double>(y.first.size());
  const double along_x = 0.12 * static_cast<double>(x.taps > 2 ? round_up(x.taps, 4) : x.taps);
  return (along_x * std::min<double>(shrink, y.taps) + 0.02 * y.taps) * z.taps;
}

/// What the workers of a kernel share.
struct Tables {
  Tables(const plan::Pass& pass, Shortcut shortcut);

  PassCode code;
  ColumnTables columns;
  /// Whether the result of y is rounded before several slices are summed.
  bool rounds_slices = false;
  std::int64_t cached_rows = 1;
  double pixel_nanoseconds = 0;
};

Tables::Tables(const plan::Pass& pass, Shortcut shortcut) : code(pass, shortcut), columns(code) {
  for (std::size_t index = 0; index < columns.taps.axes.size(); ++index) {
    const auto& axes = columns.taps.axes[index];
    rounds_slices = rounds_slices || (columns.fixed_point && axes[2].taps > 1);
    cached_rows = std::max<std::int64_t>(cached_rows, axes[1].taps);
    pixel_nanoseconds =
        std::max(pixel_nanoseconds,
                 pass.tap_channels() * channel_nanoseconds(axes, pass.geometry[index].source.size));
  }
  const std::int64_t row_bytes =
      (columns.tile_width + max_vector) * pass.tap_channels() * std::int64_t{sizeof(float)};
  cached_rows = std::min(cached_rows, row_cache_bytes / row_bytes);
  pixel_nanoseconds += code.store_nanoseconds() + code.load_nanoseconds();
}

class SeparableWorker {
 public:
  SeparableWorker(const Tables& tables, const plan::Binding& binding, Arena& arena)
      : tables_(tables),
        channels_(tables.code.pass.tap_channels()),
        filter_(tables.columns, binding, arena),
        writer_(tables.code, binding, arena),
        sums_(take_channels(arena, channels_, tables.columns.tile_width)),
        slice_sums_(
            take_channels(arena, tables.rounds_slices ? channels_ : 0, tables.columns.tile_width)),
        cache_(arena.take<CachedRow>(tables.cached_rows),
               static_cast<std::size_t>(tables.cached_rows)) {
    for (CachedRow& row : cache_)
      row = {.channels = take_channels(arena, channels_, tables.columns.tile_width)};
  }

  void select(std::int64_t image, std::int64_t channel_plane) {
    filter_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    const std::size_t index = tables_.code.pass.geometry_index(image);
    axes_ = &tables_.columns.taps.axes[index];
    forget_rows();
  }

  void run(const Tile& tile) {
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   if (filter_.aim(result[0], static_cast<int>(count))) forget_rows();
                   const Channels channels =
                       sum_filtered_rows(result[1], result[2], static_cast<int>(count));
                   for (std::int64_t done = 0; done < count; done += max_run) {
                     writer_.write(advanced(channels, done), along_x(target, done),
                                   run_length(count - done));
                   }
                 });
  }

 private:
  struct CachedRow {
    MutableChannels channels{};
    std::int64_t y = -1;
    std::int64_t z = -1;
  };

  void forget_rows() {
    for (CachedRow& row : cache_) row.y = -1;
  }

  /// Consecutive rows, up to the size of the cache, do not evict each other.
  const MutableChannels& filtered_row(std::int64_t y, std::int64_t z) {
    CachedRow& row = cache_[static_cast<std::size_t>(y) % cache_.size()];
    if (row.y != y || row.z != z) filter_.filter(y, z, row.channels);
    row.y = y;
    row.z = z;
    return row.channels;
  }

  Channels sum_filtered_rows(std::int64_t y, std::int64_t z, int count) {
    const plan::AxisTaps& rows = (*axes_)[1];
    const plan::AxisTaps& slices = (*axes_)[2];
    if (rows.taps == 1 && slices.taps == 1 && !tables_.columns.fixed_point) {
      return read_only(filtered_row(rows.first[y], slices.first[z]));
    }
    const int batch = static_cast<int>(std::min<std::size_t>(cache_.size(), max_summed_rows));
    bool continues = false;
    for (int k = 0; k < slices.count[z]; ++k) {
      const double slice_weight = slices.weights[z * slices.taps + k];
      if (tables_.rounds_slices) continues = false;
      for (int j = 0; j < rows.count[y] && slice_weight != 0; j += batch) {
        const auto taken = static_cast<std::size_t>(std::min(batch, rows.count[y] - j));
        add_rows({&rows.weights[y * rows.taps + j], taken},
                 tables_.rounds_slices ? 1 : slice_weight, rows.first[y] + j, slices.first[z] + k,
                 std::exchange(continues, true), count);
      }
      if (tables_.rounds_slices) add_slice(slice_weight, k > 0, count);
    }
    const MutableChannels& results = tables_.rounds_slices ? slice_sums_ : sums_;
    for (int channel = 0; channel < channels_ && tables_.columns.fixed_point; ++channel)
      round_fixed_point(results[channel], count);
    return read_only(results);
  }

  void add_slice(double weight, bool continues, int count) {
    for (int channel = 0; channel < channels_; ++channel) {
      float* const bytes = sums_[channel];
      round_fixed_point(bytes, count);
      for (int i = 0; i < count; ++i)
        bytes[i] = std::bit_cast<float>(static_cast<std::int32_t>(bytes[i]));
      const WeightedRow row{bytes, stored_weight(weight, true)};
      sum_rows({&row, 1}, continues, true, slice_sums_[channel], count);
    }
  }

  void add_rows(std::span<const double> weights, double scale, std::int64_t y, std::int64_t z,
                bool continues, int count) {
    std::array<std::array<WeightedRow, max_summed_rows>, max_channels> rows;
    std::size_t used = 0;
    for (std::int64_t j = 0; j < std::ssize(weights); ++j) {
      if (weights[j] == 0) continue;
      const MutableChannels& row = filtered_row(y + j, z);
      const float weight = stored_weight(weights[j] * scale, tables_.columns.fixed_point);
      for (int channel = 0; channel < channels_; ++channel)
        rows[channel][used] = {row[channel], weight};
      ++used;
    }
    for (int channel = 0; channel < channels_; ++channel) {
      sum_rows({rows[channel].data(), used}, continues, tables_.columns.fixed_point, sums_[channel],
               count);
    }
  }

  const Tables& tables_;
  int channels_;
  RowFilter filter_;
  RowWriter writer_;
  MutableChannels sums_;
  MutableChannels slice_sums_;
  std::span<CachedRow> cache_;
  const std::array<plan::AxisTaps, 3>* axes_ = nullptr;
};

class SeparableRunner final : public Runner {
 public:
  SeparableRunner(const plan::Pass& pass, Shortcut shortcut) : tables_(pass, shortcut) {}

  bool run(const plan::Binding& binding) const override {
    const Tiling tiling(tables_.code.pass, binding,
                        {.max_width = tables_.columns.tile_width, .pixels = 2048, .min_height = 4});
    run_tiles<SeparableWorker>(tiling, tables_.pixel_nanoseconds, tables_, binding);
    return true;
  }

  std::int64_t held_bytes() const override { return tables_.columns.held_bytes(); }

 private:
  Tables tables_;
};

}  // namespace

std::unique_ptr<Runner> resize_general(const plan::Pass& pass, Shortcut shortcut) {
  if (shortcut == Shortcut::yuv && !has_plain_yuv(pass)) return nullptr;
  if (shortcut == Shortcut::tap_sums && !may_sum_taps(pass)) return nullptr;
  return std::make_unique<SeparableRunner>(pass, shortcut);
}

}  // namespace texloom::cpu
