// The fast path for a resize with few taps. Rows are runs of samples from load to store, whatever
// their channels. A row of YUV or Bayer is decoded first. Only bytes may have steps after them.

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <vector>

#include "cpu/methods.h"
#include "cpu/pixels/decoded_bytes.h"
#include "cpu/resize/linear_bytes.h"
#include "cpu/resize/sample_filter.h"
#include "cpu/resize/window_filter.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

/// Whole rows are filtered at once, and should stay in the cache.
constexpr std::int64_t max_row_samples = 1 << 16;
/// What whole vectors of whole pixels may pass the end of a row by.
constexpr int row_margin = 2 * max_vector * max_channels;
constexpr double fraction = 1.0 / (1 << byte_fraction_bits);

template <class Filter>
struct PackedTables {
  PackedTables(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
      : code(pass),
        taps(std::get<plan::Separable>(pass.taps)),
        decoded(decoded),
        channels(decoded ? pass.target.channels
                         : channels_in_plane(dense_view(pass.source), pass.source)),
        planes(decoded || channels != 1 ? 1 : pass.source.channels),
        only_stores(decoded || (pass.ops_are_identity() && pass.source.type == pass.target.type &&
                                shared_channels_in_plane(pass) != 0)) {}

  PassCode code;
  const plan::Separable& taps;
  std::optional<DecodedRows> decoded;
  /// Those in one plane of the source.
  int channels;
  int planes;
  /// Whether the target has the source's samples, in the same order.
  bool only_stores;
  /// For each geometry.
  std::vector<Filter> filters;
  std::int64_t row_samples = 0;
  std::int64_t spare_bytes = 0;
  int cached_rows = 1;
};

/// Whether `store_planes` can do the ops.
bool scales_to_planes(const plan::Pass& pass, const Pixels& target) {
  const auto is_plain = [](const plan::AffineChannel& channel) {
    return channel.input >= 0 && channel.scale.size() == 1 && channel.offset.size() == 1;
  };
  return (pass.target.type == Type::float32 || pass.target.type == Type::float16) &&
         target.strides[0] == size_of(pass.target.type) && !pass.affine.empty() &&
         std::ranges::all_of(pass.affine, is_plain);
}

template <class Filter>
class PackedWorker {
  using Value = typename Filter::Value;
  using Rows = std::span<const Weighted<Value>>;

 public:
  PackedWorker(const PackedTables<Filter>& tables, const plan::Binding& binding, Arena& arena)
      : tables_(tables),
        pass_(tables.code.pass),
        binding_(binding),
        writer_(tables.code, binding, arena),
        decoded_(tables.decoded),
        spare_rows_{arena.take<std::byte>(tables.spare_bytes),
                    arena.take<std::byte>(tables.spare_bytes)},
        floats_(take_channels(arena, tables.only_stores ? 0 : pass_.source.channels,
                              tables.row_samples / tables.channels)) {
    for (int plane = 0; plane < tables.planes; ++plane) {
      for (int k = 0; k < tables.cached_rows; ++k)
        cache_[plane][k].values = arena.take<Value>(tables.row_samples + row_margin);
    }
  }

  void select(std::int64_t image, std::int64_t channel_plane) {
    const std::size_t index = pass_.geometry_index(image);
    filter_ = &tables_.filters[index];
    axes_ = &tables_.taps.axes[index];
    target_ = target_pixels(pass_, binding_, image, channel_plane);
    needs_writer_ = !tables_.only_stores && !scales_to_planes(pass_, target_);
    if (needs_writer_ || !pass_.padding.empty()) writer_.select(image, channel_plane);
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
                   for (int plane = 0; plane < tables_.planes; ++plane)
                     store(filter_rows(plane, result), plane, target, static_cast<int>(count));
                   for (std::int64_t done = 0; needs_writer_ && done < count; done += max_run) {
                     writer_.write(advanced(read_only(floats_), done), along_x(target, done),
                                   run_length(count - done));
                   }
                 });
  }

 private:
  struct FilteredRow {
    Value* values = nullptr;
    std::int64_t y = -1;
    std::int64_t z = -1;
  };

  /// The rows whose sum is a row of results.
  Rows filter_rows(int plane, const plan::Int3& result) {
    const plan::AxisTaps& rows = (*axes_)[1];
    const std::int64_t d = result[1];
    const std::int64_t z = (*axes_)[2].first[result[2]];
    const std::int64_t first = rows.first[d];
    const std::int64_t end = first + rows.count[d];
    const std::int64_t next_first =
        rows.first[std::min<std::int64_t>(d + 1, std::ssize(rows.first) - 1)];
    const auto weight_of = [&](std::int64_t y) {
      return static_cast<float>(rows.weights[d * rows.taps + y - first]);
    };
    // Two rows that the next result does not need are filtered together.
    if (shrinks_ && next_first >= end && rows.count[d] == 2 && filter_->has_pairs() &&
        weight_of(first) != 0 && weight_of(first + 1) != 0) {
      FilteredRow& row = cache_[plane][0];
      row.y = -1;
      filter_->run({{source_row(plane, first, z, 0), source_row(plane, first + 1, z, 1)},
                    {weight_of(first), weight_of(first + 1)},
                    (next_first - first) * source_.strides[1]},
                   row.values);
      weighted_[0] = {row.values, 1};
      return {weighted_.data(), 1};
    }
    std::size_t used = 0;
    for (std::int64_t y = first; y < end; ++y) {
      if (weight_of(y) == 0) continue;
      FilteredRow& row = cache_[plane][static_cast<int>(y) % tables_.cached_rows];
      if (row.y != y || row.z != z) {
        row = {row.values, y, z};
        const std::int64_t next = y + 1 < end ? y + 1 : std::max(end, next_first);
        filter_->run({{source_row(plane, y, z, 0)}, {}, (next - y) * source_.strides[1]},
                     row.values);
      }
      weighted_[used++] = {row.values, weight_of(y)};
    }
    return {weighted_.data(), used};
  }

  void store(Rows rows, int plane, const plan::Int3& target, int count) const {
    if (tables_.only_stores) {
      Filter::store(rows, pass_.target.type, target_.at(target) + plane * target_.channel,
                    count * tables_.channels);
    } else if constexpr (std::is_same_v<Filter, ByteFilter>) {
      std::array<PlaneStore, max_channels> planes;
      std::size_t used = 0;
      for (int c = 0; needs_writer_ && c < tables_.channels; ++c)
        planes[used++] = {c, bytes_of(floats_[plane + c]), ir::split_scale(fraction)};
      for (int c = 0; !needs_writer_ && c < pass_.target.channels; ++c) {
        const auto& [input, scale, offset] = pass_.affine[c];
        if (input < plane || input >= plane + tables_.channels) continue;
        planes[used++] = {input - plane, target_.at(target) + c * target_.channel,
                          ir::split_scale(scale[0] * fraction), static_cast<float>(offset[0])};
      }
      store_planes(rows, tables_.channels, {planes.data(), used},
                   needs_writer_ ? Type::float32 : pass_.target.type, count);
    }
  }

  /// A spare row stands in for a decoded one, or one whose windows would pass the end of its plane.
  const std::byte* source_row(int plane, std::int64_t y, std::int64_t z, int spare) const {
    if (decoded_) {
      decoded_->decode(pass_.geometry[0].source.origin[1] + y, spare_rows_[spare]);
      return spare_rows_[spare];
    }
    const std::int64_t offset = source_.offset({0, y, z});
    const std::byte* samples = source_.data + plane * source_.channel + offset;
    if (offset + filter_->reach <= end_) return samples;
    std::memcpy(spare_rows_[spare], samples, std::min(row_bytes_, filter_->reach));
    return spare_rows_[spare];
  }

  const PackedTables<Filter>& tables_;
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  RowWriter writer_;
  std::optional<DecodedRows> decoded_;
  std::array<std::byte*, 2> spare_rows_;
  /// The rows that `writer_` takes.
  MutableChannels floats_;
  std::array<std::array<FilteredRow, Filter::max_rows>, max_channels> cache_{};
  std::array<Weighted<Value>, Filter::max_rows> weighted_{};
  const Filter* filter_ = nullptr;
  const std::array<plan::AxisTaps, 3>* axes_ = nullptr;
  Pixels source_;
  Pixels target_;
  bool needs_writer_ = false;
  /// Whether it halves the rows or more, so that none is filtered twice.
  bool shrinks_ = false;
  std::int64_t row_bytes_ = 0;
  std::int64_t end_ = 0;
};

template <class Filter>
class PackedRows final : public Runner {
 public:
  PackedRows(const plan::Pass& pass, const std::optional<DecodedRows>& decoded)
      : pass_(pass), tables_(pass, decoded) {}

  static std::unique_ptr<Runner> make(const plan::Pass& pass,
                                      const std::optional<DecodedRows>& decoded) {
    auto path = std::make_unique<PackedRows>(pass, decoded);
    return path->plan_filters() ? std::move(path) : nullptr;
  }

  bool run(const plan::Binding& binding) const override {
    const auto suits = [&](const TextureView& view) {
      return channels_in_plane(view, pass_.source) == tables_.channels;
    };
    if (!(tables_.decoded ? tables_.decoded->takes(binding)
          : tables_.only_stores
              ? has_channels_in_plane(pass_, binding, tables_.channels)
              : std::all_of(binding.sources.begin(), binding.sources.end(), suits))) {
      return false;
    }
    run_tiles<PackedWorker<Filter>>(
        Tiling(pass_, binding, {.pixels = 4096, .min_height = 4, .whole_rows = true}),
        0.1 * pass_.source.channels * tables_.cached_rows, tables_, binding);
    return true;
  }

  std::int64_t held_bytes() const override {
    std::int64_t bytes = 0;
    for (const Filter& filter : tables_.filters) bytes += filter.held_bytes();
    return bytes;
  }

 private:
  /// Returns whether it takes the pass.
  bool plan_filters() {
    const int channels = tables_.channels;
    constexpr bool has_bytes = std::is_same_v<Filter, ByteFilter>;
    if (channels == 0 || !(has_bytes || tables_.only_stores)) return false;
    for (std::size_t index = 0; index < pass_.geometry.size(); ++index) {
      const auto& [x, y, z] = tables_.taps.axes[index];
      const auto [origin, size] = pass_.geometry[index].visible_results();
      if (y.taps > Filter::max_rows || z.taps > 1 ||
          (has_bytes && std::ranges::any_of(y.weights, [](double weight) { return weight < 0; })) ||
          std::max(size[0], pass_.geometry[index].source.size[0]) * channels > max_row_samples) {
        return false;
      }
      auto filter = Filter::plan(x, origin[0], size[0], pass_.source.type, channels);
      if (!filter) return false;
      tables_.row_samples = std::max(tables_.row_samples, size[0] * channels);
      tables_.spare_bytes = std::max(
          {tables_.spare_bytes, filter->reach, tables_.decoded ? tables_.decoded->row_bytes() : 0});
      tables_.cached_rows = std::max(tables_.cached_rows, y.taps);
      tables_.filters.push_back(std::move(*filter));
    }
    return true;
  }

  const plan::Pass& pass_;
  PackedTables<Filter> tables_;
};

}  // namespace

std::unique_ptr<Runner> resize_packed_rows(const plan::Pass& pass) {
  const auto& taps = std::get<plan::Separable>(pass.taps);
  if (taps.rounds_each_axis || pass.copies_bits) return nullptr;
  const plan::Region& source = pass.geometry[0].source;
  const std::optional<DecodedRows> decoded =
      DecodedRows::find(pass, source.origin[0], source.size[0]);
  if (!decoded && (taps.nearest || pass.decode)) return nullptr;
  if (pass.source.type == Type::uint8)
    return pass.tap_type == Type::uint8 ? PackedRows<ByteFilter>::make(pass, decoded) : nullptr;
  std::unique_ptr<Runner> by_windows = PackedRows<WindowFilter>::make(pass, decoded);
  return by_windows ? std::move(by_windows) : PackedRows<SampleFilter>::make(pass, decoded);
}

}  // namespace texloom::cpu
