// The fast path for gathers without ops, between textures that are both packed or both planar.
// Nearest texels move as bytes, and 8-bit texels are blended as integers. The rows of an affine map
// are cut at the edges of the source beforehand.

#include <algorithm>
#include <cstring>

#include "cpu/gather/bilinear8.h"
#include "cpu/gather/coordinates.h"
#include "cpu/gather/edge_queue.h"
#include "cpu/gather/patches.h"
#include "cpu/gather/row_parts.h"
#include "cpu/methods.h"

namespace texloom::cpu {
namespace {

template <int bytes>
void move_texels(const std::byte* base, const std::int32_t* offsets, Lookahead ahead,
                 std::byte* pixels, int count) {
  constexpr int step = 8;
  int i = 0;
  for (; i + step <= count; i += step, pixels += std::ptrdiff_t{step} * bytes) {
    fetch(base, offsets[i + ahead.phase] + ahead.bytes);
    fetch_stream(pixels);
#pragma GCC unroll 8
    for (std::ptrdiff_t k = 0; k < step; ++k)
      std::memcpy(pixels + k * bytes, base + offsets[i + k], bytes);
  }
  for (; i < count; ++i, pixels += bytes) std::memcpy(pixels, base + offsets[i], bytes);
}

bool is_nearest_move(const plan::Pass& pass) { return pass.copies_bits && pass.ops_are_identity(); }

class PixelWorker {
 public:
  /// A plane holds `channels` of the pixel's channels.
  PixelWorker(const PassCode& code, const CoordinateMap& map, int channels,
              bool has_small_coordinates, const plan::Binding& binding, Arena& arena)
      : pass_(code.pass),
        gather_(std::get<plan::Gather>(pass_.taps)),
        binding_(binding),
        channels_(channels),
        bytes_(channels * size_of(pass_.source.type)),
        has_small_coordinates_(has_small_coordinates),
        takes_bytes_(is_byte_gather(pass_) || is_nearest_move(pass_)),
        coordinates_(map, &binding, arena),
        edges_(code, binding, arena),
        writer_(code, binding, arena),
        folded_(take_channels(arena, static_cast<int>(gather_.coordinates.outputs.size()))) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    coordinates_.select(image, channel_plane);
    edges_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    source_ = source_pixels(pass_, binding_, gather_.layered ? 0 : image, channel_plane);
    const TapRule& rule = edges_.sampler().rule();
    grid_ = find_grid(pass_, binding_, image, rule,
                      takes_bytes_ && rule.taps > 1 ? byte_reach(channels_) - channels_ : 0);
    patches_ = grid_ && pass_.source.type == pass_.target.type
                   ? find_patch_sampler(*grid_, pass_.source.type, channels_)
                   : nullptr;
  }

  void run(const Tile& tile) {
    const bool cuts_rows = grid_ && has_small_coordinates_ && coordinates_.has_straight_runs();
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   const Row row{target, result};
                   if (cuts_rows && result[0] + count <= 1 << 24)
                     return sample_parts(row, static_cast<int>(count));
                   sample_runs(row, {0, static_cast<int>(count)});
                 });
    edges_.flush();
  }

 private:
  /// Where a row starts.
  struct Row {
    plan::Int3 target;
    plan::Int3 result;
  };

  void sample_parts(const Row& row, int count) {
    const std::array<Line, 2> lines = coordinates_.lines_at(row.result);
    const auto [reads, inside] =
        cut_row(grid_->bounds(), lines, static_cast<int>(row.result[0]), count);
    fill(row.target, {0, reads.begin});
    sample_runs(row, {reads.begin, inside.begin});
    if (!sample_patches(row, lines, inside)) sample_runs(row, inside);
    sample_runs(row, {inside.end, reads.end});
    fill(row.target, {reads.end, count});
  }

  bool sample_patches(const Row& row, const std::array<Line, 2>& lines, RowRange range) const {
    if (patches_ == nullptr) return false;
    const StraightRun run{lines, static_cast<int>(row.result[0]) + range.begin,
                          range.end - range.begin,
                          coordinates_.slopes().lookahead(source_.strides, row.target[1])};
    const Pixels& target = edges_.target();
    std::byte* const pixels = target.at(along_x(row.target, range.begin));
    for (int channel = 0; channel < pass_.source.channels; channel += channels_) {
      if (!patches_(*grid_, run, source_.data + channel * source_.channel,
                    pixels + channel * target.channel))
        return false;
    }
    return true;
  }

  void fill(const plan::Int3& start, RowRange range) {
    for (int i = range.begin; i < range.end; i += max_run)
      writer_.write(edges_.sampler().fills(), along_x(start, i), run_length(range.end - i));
  }

  void sample_runs(const Row& row, RowRange range) {
    for (int i = range.begin; i < range.end; i += max_run) {
      const int count = run_length(range.end - i);
      const plan::Int3 start = along_x(row.target, i);
      const Channels coordinates = coordinates_.read(along_x(row.result, i), count);
      if (count < max_vector) {
        queue_edges(coordinates, start, 0, count);
      } else if (grid_ && takes_bytes_) {
        sample_bytes(coordinates, start, count);
      } else {
        const auto ahead = coordinates_.slopes().span_lookahead(source_.strides, start[1]);
        writer_.write(
            edges_.sampler().sample(coordinates, count, ahead, coordinates_.has_straight_runs()),
            start, count);
      }
    }
  }

  void sample_bytes(const Channels& coordinates, const plan::Int3& start, int count) {
    Bounds bounds = grid_->bounds();
    bounds.has_straight_runs = coordinates_.has_straight_runs();
    EdgeSplit split = split_edges(bounds, coordinates, folded_, count);
    if (split.fills.size() == count) return fill(start, {0, count});
    if (!has_small_coordinates_) {
      find_spans(*grid_, split.coordinates, taps_.offsets.data(), nullptr, split.misses, count);
    } else {
      locate_bytes(*grid_, split.coordinates, taps_, split.misses, count);
    }
    const Pixels& target = edges_.target();
    for (int channel = 0; channel < pass_.source.channels; channel += channels_) {
      write_plane(source_.data + channel * source_.channel,
                  coordinates_.slopes().lookahead(source_.strides, start[1]),
                  target.at(start) + channel * target.channel, count);
    }
    split.fills.for_each_range([&](int first, int length) {
      fill(start, {first, first + length});
    });
    split.misses.for_each_range(
        [&](int first, int length) { queue_edges(coordinates, start, first, length); });
  }

  void queue_edges(const Channels& coordinates, const plan::Int3& start, int first, int length) {
    for (int i = first; i < first + length; ++i)
      edges_.add(coordinates, i, edges_.target().at(along_x(start, i)));
  }

  void write_plane(const std::byte* base, Lookahead ahead, std::byte* pixels, int count) const {
    if (grid_->rule.taps == 2)
      return blend_bytes(taps_, base, grid_->strides[1], channels_, ahead, pixels, count);
    static constexpr std::array<std::array<decltype(&move_texels<1>), max_channels>, 3>
        by_size_and_channels = {
            {{move_texels<1>, move_texels<2>, move_texels<3>, move_texels<4>},
             {move_texels<2>, move_texels<4>, move_texels<6>, move_texels<8>},
             {move_texels<4>, move_texels<8>, move_texels<12>, move_texels<16>}}};
    by_size_and_channels[bytes_ / channels_ / 2][channels_ - 1](base, taps_.offsets.data(), ahead,
                                                                pixels, count);
  }

  const plan::Pass& pass_;
  const plan::Gather& gather_;
  const plan::Binding& binding_;
  int channels_;
  int bytes_;
  bool has_small_coordinates_;
  /// Whether `write_plane` serves the pass.
  bool takes_bytes_;
  CoordinateReader coordinates_;
  EdgeQueue edges_;
  RowWriter writer_;
  MutableChannels folded_;
  Pixels source_;
  std::optional<SpanGrid> grid_;
  PatchSampler patches_ = nullptr;
  ByteTaps taps_{};
};

class DirectGather final : public Runner {
 public:
  DirectGather(const plan::Pass& pass, int channels)
      : pass_(pass), channels_(channels), code_(pass, Shortcut::tap_sums), map_(pass) {}

  bool run(const plan::Binding& binding) const override {
    if (!has_channels_in_plane(pass_, binding, channels_)) return false;
    run_tiles<PixelWorker>(Tiling(pass_, binding, map_.tile_shape(code_, binding)),
                           1 + map_.nanoseconds(), code_, map_, channels_,
                           has_small_coordinates(pass_), binding);
    return true;
  }

  void tabulate() override { map_.tabulate(); }
  std::string remarks() const override { return map_.remarks(); }
  std::int64_t held_bytes() const override { return map_.table_bytes(); }

 private:
  const plan::Pass& pass_;
  int channels_;
  PassCode code_;
  CoordinateMap map_;
};

std::unique_ptr<Runner> if_stored_alike(const plan::Pass& pass) {
  const int channels = shared_channels_in_plane(pass);
  return channels == 0 ? nullptr : std::make_unique<DirectGather>(pass, channels);
}

}  // namespace

std::unique_ptr<Runner> gather_bytes(const plan::Pass& pass) {
  return is_byte_gather(pass) ? if_stored_alike(pass) : nullptr;
}

std::unique_ptr<Runner> gather_bytes_nearest(const plan::Pass& pass) {
  return is_nearest_move(pass) ? if_stored_alike(pass) : nullptr;
}

std::unique_ptr<Runner> gather_straight_rows(const plan::Pass& pass) {
  const auto& gather = std::get<plan::Gather>(pass.taps);
  return has_small_coordinates(pass) && pass.ops_are_identity() && may_sum_taps(pass) &&
                 !gather.ignore && !gather.samples && Bytecode(gather.coordinates, true).is_straight
             ? if_stored_alike(pass)
             : nullptr;
}

}  // namespace texloom::cpu
