// A pass without taps whose source lies in another order than its target: transposed, or with x
// reversed. Each block of it is first put in order, in memory that stays in the cache.

#include <algorithm>
#include <cstring>

#include "cpu/methods.h"
#include "cpu/pixels/reorder.h"
#include "cpu/runtime/cuts.h"

namespace texloom::cpu {
namespace {

/// How the source's samples follow each other: along `axis`, in items of `size` bytes, in each of
/// `planes` planes.
struct SourceOrder {
  int axis;
  int size;
  int planes;
};

std::optional<SourceOrder> odd_order_of(const plan::Pass& pass, const Pixels& source) {
  const int sample = size_of(pass.source.type);
  const int channels = pass.source.channels;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = axis == 0 ? -source.strides[0] : std::abs(source.strides[axis]);
    if (axis > 0 && stride >= std::abs(source.strides[0])) continue;
    if (stride == sample) return SourceOrder{axis, sample, channels};
    if (stride == std::int64_t{sample} * channels && source.channel == sample) {
      return SourceOrder{axis, sample * channels, 1};
    }
  }
  return std::nullopt;
}

class ReorderedBlock {
 public:
  ReorderedBlock(const Pixels& source, const SourceOrder& order, const plan::Region& block,
                 Arena& arena)
      : source_(source),
        order_(order),
        block_(block),
        down_(order.axis == 2 ? 2 : 1),
        height_(block.size[down_]),
        pitch_(odd_lines(round_up(block.size[0], transposed_side) * order.size)),
        plane_bytes_(pitch_ * (order.axis == 0 ? 1 : round_up(height_, transposed_side))),
        rows_(arena.take<std::byte>(order.planes * plane_bytes_)) {
    if (order.axis == 0) return;
    auto* const columns = arena.take<std::byte>(transposed_side * column_pitch());
    for (int plane = 0; plane < order.planes; ++plane) transpose(plane, columns);
  }

  /// Calls `visit(start, pixels)` for each row, whose pixel 0 is the one at `start`.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    Pixels row;
    row.strides[0] = order_.size;
    row.channel = order_.planes > 1 ? plane_bytes_ : source_.channel;
    row.data = rows_;
    for (std::int64_t i = 0; i < height_; ++i) {
      plan::Int3 start = block_.origin;
      start[down_] += i;
      for (int plane = 0; order_.axis == 0 && plane < order_.planes; ++plane) {
        reverse_items(order_.size, source_.at(start) + plane * source_.channel,
                      rows_ + plane * plane_bytes_, block_.size[0]);
      }
      if (order_.axis > 0)
        row.data = rows_ + (source_.strides[down_] < 0 ? height_ - 1 - i : i) * pitch_;
      visit(start, row);
    }
  }

 private:
  /// An odd number of cache lines keeps the rows of a column in different cache sets.
  static std::int64_t odd_lines(std::int64_t bytes) {
    return (ceil_div(bytes, cache_line) | 1) * cache_line;
  }
  std::int64_t column_pitch() const {
    return odd_lines(round_up(height_, transposed_side) * order_.size);
  }

  // The source's own pitch may map all of a square to one cache set, so its columns are copied
  // first.
  void transpose(int plane, std::byte* columns) const {
    const std::int64_t bytes = height_ * order_.size;
    const std::byte* const lowest =
        source_.at(block_.origin) + plane * source_.channel +
        std::min<std::int64_t>(source_.strides[down_], 0) * (height_ - 1);
    for (std::int64_t left = 0; left < block_.size[0]; left += transposed_side) {
      for (std::int64_t x = left; x < std::min(left + transposed_side, block_.size[0]); ++x) {
        for (std::int64_t at = 0; at < bytes; at += cache_line)
          fetch(lowest, (x + 6) * source_.strides[0] + at);
        std::memcpy(columns + (x - left) * column_pitch(), lowest + x * source_.strides[0], bytes);
      }
      transpose_items(order_.size, columns, column_pitch(),
                      rows_ + plane * plane_bytes_ + left * order_.size, pitch_, height_);
    }
  }

  const Pixels& source_;
  SourceOrder order_;
  plan::Region block_;
  int down_;
  std::int64_t height_;
  std::int64_t pitch_;
  std::int64_t plane_bytes_;
  std::byte* rows_;
};

class ReorderingRunner final : public Runner {
 public:
  explicit ReorderingRunner(const plan::Pass& pass) : pass_(pass) {}

  bool run(const plan::Binding& binding) const override {
    const std::optional<SourceOrder> order =
        odd_order_of(pass_, source_pixels(pass_, binding, 0, 0));
    if (!order) return false;
    const PassCode code(pass_);
    plan::Int3 tile{order->axis == 0 ? 8192 : 2048 / (order->size * order->planes), 1, 1};
    tile[order->axis == 2 ? 2 : 1] = order->axis == 0 ? 16 : std::max(512 / order->size, 64);
    if (order->axis > 0) tile[0] = std::min<std::int64_t>(tile[0], 512);
    BoxTiles(pass_, tile)
        .for_each(0.3, [&](std::int64_t image, std::int64_t plane, const plan::Region& block,
                           Arena& arena) {
          const Pixels source = source_pixels(pass_, binding, image, plane);
          write(code, binding, image, plane, ReorderedBlock(source, *order, block, arena),
                block.size[0], arena);
        });
    return true;
  }

 private:
  void write(const PassCode& code, const plan::Binding& binding, std::int64_t image,
             std::int64_t plane, const ReorderedBlock& block, std::int64_t width,
             Arena& arena) const {
    const Type type = pass_.source.type;
    const int channels = pass_.source.channels;
    const bool copies = pass_.copies_bits && pass_.ops_are_identity();
    const Pixels target = target_pixels(pass_, binding, image, plane);
    const PixelShape stored = shape_of(target, type, channels);
    const MutableChannels staging = take_channels(arena, channels);
    const MutableChannels loaded = take_channels(arena, channels);
    RowWriter writer(code, binding, arena);
    writer.select(image, plane);
    block.for_each_row([&](plan::Int3 start, const Pixels& row) {
      const PixelShape shape = shape_of(row, type, channels);
      if (copies && shape.is_packed() && stored.is_packed()) {
        std::memcpy(target.at(start), row.data, width * shape.pixel_stride);
      } else if (copies && shape.is_planar()) {
        ConstSampleRows planes{};
        for (int channel = 0; channel < channels; ++channel)
          planes[channel] = row.data + channel * row.channel;
        interleave(planes, target.at(start), stored, static_cast<int>(width));
      } else {
        for (std::int64_t x = 0; x < width; x += max_run, start[0] += max_run) {
          load_pixels(type, row.at({x, 0, 0}), shape, staging, loaded, run_length(width - x));
          writer.write(read_only(loaded), start, run_length(width - x));
        }
      }
    });
  }

  const plan::Pass& pass_;
};

}  // namespace

std::unique_ptr<Runner> point_reordering(const plan::Pass& pass) {
  if (pass.decode || pass.separate_sources) return nullptr;
  return std::make_unique<ReorderingRunner>(pass);
}

}  // namespace texloom::cpu
