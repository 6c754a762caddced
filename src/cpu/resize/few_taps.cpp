// The fast path for a resize with few taps that keeps the layout and does nothing more. Rows are
// runs of samples from load to store, whatever their channels. A row of YUV or Bayer is decoded
// first.

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/methods.h"
#include "cpu/pixels/decoded_bytes.h"
#include "cpu/resize/few_taps_simd.h"
#include "cpu/resize/vertical.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

/// With more steps along x, summing source rows first is quicker.
constexpr int max_x_steps = 4;
constexpr int max_y_taps = 8;
/// Whole rows are filtered at once, and should stay in the cache.
constexpr std::int64_t max_row_samples = 1 << 16;

struct PackedTables {
  PackedTables(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
      : code(pass),
        taps(std::get<plan::Separable>(pass.taps)),
        decoded(decoded),
        channels(decoded ? pass.target.channels : shared_channels_in_plane(pass)),
        store(find_stored_sum(pass.target.type)) {}

  PassCode code;
  const plan::Separable& taps;
  std::optional<DecodedRows> decoded;
  /// Those in one plane.
  int channels;
  StoredSum store;
  /// For each geometry.
  std::vector<SampleFilter> filters;
  std::int64_t row_samples = 0;
  std::int64_t spare_bytes = 0;
  int cached_rows = 1;
};

class PackedWorker {
 public:
  PackedWorker(const PackedTables& tables, const plan::Binding& binding, Arena& arena)
      : tables_(tables),
        pass_(tables.code.pass),
        binding_(binding),
        writer_(tables.code, binding, arena),
        decoded_(tables.decoded),
        spare_rows_{arena.take<std::byte>(tables.spare_bytes),
                    arena.take<std::byte>(tables.spare_bytes)} {
    for (int plane = 0; plane < pass_.target.channels / tables.channels; ++plane) {
      for (int k = 0; k < tables.cached_rows; ++k)
        cache_[plane][k].values = take_row(arena, tables.row_samples + max_vector);
    }
  }

  void select(std::int64_t image, std::int64_t channel_plane) {
    if (!pass_.padding.empty()) writer_.select(image, channel_plane);
    const std::size_t index = pass_.geometry_index(image);
    filter_ = &tables_.filters[index];
    axes_ = &tables_.taps.axes[index];
    target_ = target_pixels(pass_, binding_, image, channel_plane);
    const plan::Int3& size = pass_.geometry[index].source.size;
    shrinks_ = size[1] >= 2 * std::ssize((*axes_)[1].first);
    if (decoded_) {
      decoded_->select(binding_, image);
    } else {
      source_ = source_pixels(pass_, binding_, image, channel_plane);
      row_bytes_ = size[0] * source_.strides[0];
      end_ = source_.highest(size) + source_.strides[0];
    }
    for (auto& plane : cache_) {
      for (FilteredRow& row : plane) row.y = -1;
    }
  }

  void run(const Tile& tile) {
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   for (int plane = 0; plane < pass_.target.channels / tables_.channels; ++plane) {
                     write_row(plane, result, target_.at(target) + plane * target_.channel, count);
                   }
                 });
  }

 private:
  struct FilteredRow {
    float* values = nullptr;
    std::int64_t y = -1;
    std::int64_t z = -1;
  };

  void write_row(int plane, const plan::Int3& result, std::byte* samples, std::int64_t count) {
    const plan::AxisTaps& rows = (*axes_)[1];
    const std::int64_t d = result[1];
    const std::int64_t z = (*axes_)[2].first[result[2]];
    const std::int64_t end = rows.first[d] + rows.count[d];
    const std::int64_t next_first =
        rows.first[std::min<std::int64_t>(d + 1, std::ssize(rows.first) - 1)];
    const int length = static_cast<int>(count) * tables_.channels;
    if (shrinks_ && next_first >= end && rows.count[d] == 2 && filter_->is_linear() &&
        write_from_pair(plane, d, z, samples, length)) {
      return;
    }
    std::array<WeightedRow, max_y_taps> weighted{};
    std::size_t used = 0;
    for (std::int64_t y = rows.first[d]; y < end; ++y) {
      const double weight = rows.weights[d * rows.taps + y - rows.first[d]];
      if (weight == 0) continue;
      FilteredRow& row = cache_[plane][static_cast<int>(y) % tables_.cached_rows];
      if (row.y != y || row.z != z) {
        row = {row.values, y, z};
        filter(plane, row, y + 1 < end ? y + 1 : std::max(end, next_first));
      }
      weighted[used++] = {row.values, static_cast<float>(weight / filter_->gain)};
    }
    tables_.store({weighted.data(), used}, samples, length);
  }

  /// For two source rows that the next result does not need. Returns whether they suit.
  bool write_from_pair(int plane, std::int64_t d, std::int64_t z, std::byte* samples, int length) {
    const plan::AxisTaps& rows = (*axes_)[1];
    RowPair pair{};
    for (int k = 0; k < 2; ++k) {
      pair.weights[k] = static_cast<float>(rows.weights[d * rows.taps + k] / filter_->gain);
      if (pair.weights[k] == 0) return false;
    }
    for (int k = 0; k < 2; ++k)
      pair.rows[k] = source_row(plane, rows.first[d] + k, z, spare_rows_[k]);
    FilteredRow& row = cache_[plane][0];
    row.y = -1;
    filter_->run_pair(pair, (rows.first[d + 1] - rows.first[d]) * source_.strides[1], row.values);
    const WeightedRow sum{row.values, 1};
    tables_.store({&sum, 1}, samples, length);
    return true;
  }

  void filter(int plane, const FilteredRow& row, std::int64_t next_y) const {
    filter_->run(source_row(plane, row.y, row.z, spare_rows_[0]),
                 (next_y - row.y) * source_.strides[1], row.values);
  }

  /// `spare` stands in for a decoded row, or one whose windows would pass the end of its plane.
  const std::byte* source_row(int plane, std::int64_t y, std::int64_t z, std::byte* spare) const {
    if (decoded_) {
      decoded_->decode(pass_.geometry[0].source.origin[1] + y, spare);
      return spare;
    }
    const std::int64_t offset = source_.offset({0, y, z});
    const std::byte* samples = source_.data + plane * source_.channel + offset;
    if (offset + filter_->reach <= end_) return samples;
    std::memcpy(spare, samples, std::min(row_bytes_, filter_->reach));
    return spare;
  }

  const PackedTables& tables_;
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  RowWriter writer_;
  std::optional<DecodedRows> decoded_;
  std::array<std::byte*, 2> spare_rows_;
  std::array<std::array<FilteredRow, max_y_taps>, max_channels> cache_{};
  const SampleFilter* filter_ = nullptr;
  const std::array<plan::AxisTaps, 3>* axes_ = nullptr;
  Pixels source_;
  Pixels target_;
  /// Whether it halves the rows or more, so that none is filtered twice.
  bool shrinks_ = false;
  std::int64_t row_bytes_ = 0;
  std::int64_t end_ = 0;
};

class FewTaps final : public Runner {
 public:
  FewTaps(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
      : pass_(pass), tables_(pass, decoded) {}

  /// Returns whether it takes the pass.
  bool plan_filters() {
    const int channels = tables_.channels;
    if (tables_.store == nullptr || channels == 0) return false;
    for (std::size_t index = 0; index < pass_.geometry.size(); ++index) {
      const auto& [x, y, z] = tables_.taps.axes[index];
      const auto [origin, size] = pass_.geometry[index].visible_results();
      const int step_taps = pass_.source.type == Type::uint8 ? 2 : 1;
      if (x.taps > max_x_steps * step_taps || y.taps > max_y_taps || z.taps > 1 ||
          std::max(size[0], pass_.geometry[index].source.size[0]) * channels > max_row_samples) {
        return false;
      }
      auto filter = SampleFilter::plan(x, origin[0], size[0], pass_.source.type, channels);
      if (!filter) return false;
      tables_.row_samples = std::max(tables_.row_samples, size[0] * channels);
      tables_.spare_bytes = std::max(
          {tables_.spare_bytes, filter->reach, tables_.decoded ? tables_.decoded->row_bytes() : 0});
      tables_.cached_rows = std::max(tables_.cached_rows, y.taps);
      tables_.filters.push_back(std::move(*filter));
    }
    return true;
  }

  bool run(const plan::Binding& binding) const override {
    if (!(tables_.decoded ? tables_.decoded->takes(binding)
                          : has_channels_in_plane(pass_, binding, tables_.channels)))
      return false;
    run_tiles<PackedWorker>(
        Tiling(pass_, binding, {.pixels = 4096, .min_height = 4, .whole_rows = true}),
        0.1 * pass_.source.channels * tables_.cached_rows, tables_, binding);
    return true;
  }

  std::int64_t held_bytes() const override {
    std::int64_t bytes = 0;
    for (const SampleFilter& filter : tables_.filters) bytes += filter.held_bytes();
    return bytes;
  }

 private:
  const plan::Pass& pass_;
  PackedTables tables_;
};

}  // namespace

std::unique_ptr<Runner> resize_few_taps(const plan::Pass& pass) {
  const auto& taps = std::get<plan::Separable>(pass.taps);
  if (taps.rounds_each_axis || pass.copies_bits) return nullptr;
  if (pass.source.type == Type::uint8 && pass.tap_type != Type::uint8) return nullptr;
  const plan::Region& source = pass.geometry[0].source;
  const std::optional<DecodedRows> decoded =
      DecodedRows::find(pass, source.origin[0], source.size[0]);
  if (!decoded && (taps.nearest || pass.decode || !pass.ops_are_identity())) return nullptr;
  auto path = std::make_unique<FewTaps>(pass, decoded);
  return path->plan_filters() ? std::move(path) : nullptr;
}

}  // namespace texloom::cpu
