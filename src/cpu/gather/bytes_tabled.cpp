// The fast path for bilinear sampling of 8-bit textures through a fixed, smooth map. Eight results
// nearly always lie in one small window, so a table of windows holds their taps in four bytes each,
// and for a single channel turns the gather into shuffles.

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/gather/bilinear8.h"
#include "cpu/gather/coordinates.h"
#include "cpu/gather/edge_queue.h"
#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

/// With more results than this outside their windows, plain spans are quicker.
constexpr double max_missed_share = 0.35;

/// The results of a row that no window serves.
struct MissedResults {
  std::vector<std::int32_t> columns;
  std::array<std::vector<float>, 2> coordinates;
  /// The first column and the length of each run that lies wholly in a constant border.
  std::vector<std::array<std::int32_t, 2>> fills;
};

WindowSource window_source(const plan::Pass& pass, std::int64_t image, int channels) {
  const plan::Int3& size = pass.geometry_of(image).source.size;
  return {static_cast<int>(size[0]), static_cast<int>(size[1]), channels,
          std::get<plan::Gather>(pass.taps).border == Border::constant};
}

/// The windows of one map.
class WindowTable {
 public:
  WindowTable(const CoordinateMap& map, const plan::Pass& pass, std::int64_t image, int channels)
      : source_(window_source(pass, image, channels)),
        region_(pass.geometry_of(image).visible_results()),
        pitch_(round_up(region_.size[0], WindowRow::padding)),
        windows_(pitch_ / WindowRow::block * rows() + max_vector),
        places_(os::make_pages<std::uint16_t>(2 * pitch_ * rows())),
        missed_(rows()) {
    parallel_for(rows(), 1 + (1 + map.nanoseconds()) * static_cast<double>(pitch_),
                 [&](std::int64_t begin, std::int64_t end, Arena& arena) {
                   CoordinateReader reader(map, nullptr, arena);
                   reader.select(image, 0);
                   for (std::int64_t row = begin; row < end; ++row) plan_row(reader, row);
                 });
  }

  /// `result` is the first visible one of its row.
  std::int64_t index_of(const plan::Int3& result) const {
    return (result[2] - region_.origin[2]) * region_.size[1] + result[1] - region_.origin[1];
  }
  WindowRow row(std::int64_t index) const {
    const std::uint16_t* xs = &places_[2 * index * pitch_];
    return {&windows_[index * pitch_ / WindowRow::block], xs, xs + y_distance()};
  }
  const MissedResults& missed(std::int64_t index) const { return missed_[index]; }

  std::int64_t misses() const {
    std::int64_t count = 0;
    for (const MissedResults& row : missed_) count += std::ssize(row.columns);
    return count;
  }
  std::int64_t results() const { return region_.size[0] * rows(); }
  std::int64_t bytes() const {
    return 4 * (std::ssize(windows_) + pitch_ * rows()) + 12 * misses();
  }

 private:
  std::int64_t rows() const { return region_.size[1] * region_.size[2]; }
  std::int64_t y_distance() const { return source_.channels == 1 ? pitch_ : 1; }

  void plan_row(CoordinateReader& reader, std::int64_t row) {
    const plan::Int3 start{region_.origin[0], region_.origin[1] + row % region_.size[1],
                           region_.origin[2] + row / region_.size[1]};
    std::uint16_t* places = &places_[2 * row * pitch_];
    std::fill_n(places, 2 * pitch_, 0);
    MissedResults& missed = missed_[row];
    for (std::int32_t x = 0; x < region_.size[0]; x += max_run) {
      const int count = run_length(region_.size[0] - x);
      const Channels coordinates = reader.read(along_x(start, x), count);
      std::uint16_t* xs = places + (source_.channels == 1 ? x : 2 * x);
      const auto [fills, misses] =
          plan_windows(source_, coordinates, &windows_[(row * pitch_ + x) / WindowRow::block], xs,
                       xs + y_distance(), count);
      fills.for_each_range([&](int first, int length) {
        missed.fills.push_back({x + first, length});
      });
      misses.for_each_range([&](int first, int length) {
        for (int i = first; i < first + length; ++i) {
          missed.columns.push_back(x + i);
          for (const int axis : {0, 1}) missed.coordinates[axis].push_back(coordinates[axis][i]);
        }
      });
    }
  }

  WindowSource source_;
  plan::Region region_;
  std::int64_t pitch_;
  std::vector<std::int32_t> windows_;
  os::Pages<std::uint16_t> places_;
  std::vector<MissedResults> missed_;
};

struct WindowTables {
  WindowTables(const plan::Pass& pass, int channels)
      : code(pass, Shortcut::tap_sums), map(pass), channels(channels) {}

  PassCode code;
  CoordinateMap map;
  /// Those in one plane.
  int channels;
  std::vector<WindowTable> by_image;
};

class WindowWorker {
 public:
  WindowWorker(const WindowTables& tables, const plan::Binding& binding, Arena& arena)
      : pass_(tables.code.pass),
        tables_(tables),
        binding_(binding),
        edges_(tables.code, binding, arena),
        writer_(tables.code, binding, arena) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    edges_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    table_ = &tables_.by_image[tables_.by_image.size() == 1 ? 0 : image];
    source_ = source_pixels(pass_, binding_, image, channel_plane);
    const TapRule rule = TapRule::of(std::get<plan::Gather>(pass_.taps));
    // A source that holds a window has a grid.
    grid_ = find_grid(pass_, binding_, image, rule, byte_reach(tables_.channels) - tables_.channels)
                .value_or(grid_);
  }

  void run(const Tile& tile) {
    for_each_row(tile, writer_,
                 [&](const plan::Int3& start, const plan::Int3& result, std::int64_t count) {
                   const std::int64_t row = table_->index_of(result);
                   sample(table_->row(row), start, static_cast<int>(count));
                   finish_edges(table_->missed(row), start);
                 });
    edges_.flush();
  }

 private:
  void sample(const WindowRow& row, const plan::Int3& start, int count) {
    const Pixels& target = edges_.target();
    const auto pitch = static_cast<std::int32_t>(source_.strides[1]);
    const int channels = tables_.channels;
    for (int plane = 0; channels == 1 && plane < pass_.source.channels; ++plane) {
      sample_byte_windows(row, source_.data + plane * source_.channel, pitch,
                          target.at(start) + plane * target.channel, count);
    }
    for (int done = 0; channels > 1 && done < count; done += max_run) {
      const int length = run_length(count - done);
      locate_in_windows(row, done, grid_, taps_, length);
      blend_bytes(taps_, source_.data, pitch, channels,
                  tables_.map.slopes().lookahead(source_.strides, start[1]),
                  target.at(along_x(start, done)), length);
    }
  }

  void finish_edges(const MissedResults& missed, const plan::Int3& start) {
    for (const auto [first, length] : missed.fills)
      writer_.write(edges_.sampler().fills(), along_x(start, first), length);
    const Channels coordinates{missed.coordinates[0].data(), missed.coordinates[1].data()};
    for (std::int64_t i = 0; i < std::ssize(missed.columns); ++i)
      edges_.add(coordinates, i, edges_.target().at(along_x(start, missed.columns[i])));
  }

  const plan::Pass& pass_;
  const WindowTables& tables_;
  const plan::Binding& binding_;
  EdgeQueue edges_;
  RowWriter writer_;
  const WindowTable* table_ = nullptr;
  Pixels source_;
  SpanGrid grid_{};
  ByteTaps taps_;
};

bool has_small_offsets(const TextureView& view, const plan::Access& access) {
  const plan::Surface surface = plan::surface_of(view, access);
  const Extent& extent = view.description().extent;
  return std::abs(surface.y) * extent.height + surface.x * extent.width <=
         std::numeric_limits<std::int32_t>::max();
}

class TabledByteGather final : public Runner {
 public:
  TabledByteGather(const plan::Pass& pass, int channels) : pass_(pass), tables_(pass, channels) {}

  /// Returns whether tables repay their making and their memory.
  bool plan_tables() {
    const CoordinateMap& map = tables_.map;
    const Extent& extent = pass_.target.texture.extent;
    const std::int64_t most_results =
        round_up(extent.width, WindowRow::padding) * extent.height * extent.depth;
    if (map.fixed_maps() == 0 || map.slopes().is_steep ||
        (tables_.channels > 1 && !map.is_costly()) ||
        most_results * map.fixed_maps() > CoordinateMap::max_table_bytes / 5) {
      return false;
    }
    for (std::int64_t image = 0; image < map.fixed_maps(); ++image) {
      const WindowTable& table = tables_.by_image.emplace_back(map, pass_, image, tables_.channels);
      held_bytes_ += table.bytes();
      if (held_bytes_ > CoordinateMap::max_table_bytes ||
          static_cast<double>(table.misses()) >
              max_missed_share * static_cast<double>(table.results())) {
        return false;
      }
    }
    return true;
  }

  bool run(const plan::Binding& binding) const override {
    const auto suits = [&](const TextureView& view) {
      return has_small_offsets(view, pass_.source);
    };
    if (!has_channels_in_plane(pass_, binding, tables_.channels) ||
        !std::all_of(binding.sources.begin(), binding.sources.end(), suits)) {
      return false;
    }
    run_tiles<WindowWorker>(Tiling(pass_, binding, {.pixels = 8192, .whole_rows = true}),
                            0.4 * pass_.source.channels, tables_, binding);
    return true;
  }

  std::int64_t held_bytes() const override { return held_bytes_; }

 private:
  const plan::Pass& pass_;
  WindowTables tables_;
  std::int64_t held_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Runner> gather_bytes_tabled(const plan::Pass& pass) {
  if (!is_byte_gather(pass)) return nullptr;
  const int channels = shared_channels_in_plane(pass);
  const auto holds_windows = [&](const plan::Geometry& geometry) {
    return geometry.source.size[0] >= WindowRow::columns &&
           geometry.source.size[1] >= WindowRow::rows(channels);
  };
  if (channels == 0 || !std::ranges::all_of(pass.geometry, holds_windows)) {
    return nullptr;
  }
  auto path = std::make_unique<TabledByteGather>(pass, channels);
  return path->plan_tables() ? std::move(path) : nullptr;
}

}  // namespace texloom::cpu
