// Resizing in tiles: one axis is filtered into shared memory, and the other out of it.

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"
#include "gpu/resize/weights.h"

namespace texloom::gpu {
namespace {

/// How the weights of an axis are stored.
enum class Weights : std::uint8_t { floats, short_pairs, pillow };

Table weight_words(std::span<const double> weights, Weights kind, int bits) {
  if (kind == Weights::short_pairs) return short_pairs(weights, bits);
  Table words;
  for (const double weight : weights) {
    words.push_back(kind == Weights::floats ? float_word(weight) : pillow_word(weight));
  }
  if (kind == Weights::pillow)
    words.resize(static_cast<std::size_t>(round_up(std::ssize(words), 4)));
  return words;
}

void append_axis(Table& table, const plan::AxisTaps& axis, Weights kind) {
  const int bits = short_bits(axis);
  const std::size_t results = axis.first.size();
  const auto taps = static_cast<std::size_t>(axis.taps);
  table.push_back(std::bit_cast<std::uint32_t>(std::ldexp(1.0F, -bits)));
  table.insert(table.end(), axis.first.begin(), axis.first.end());
  table.insert(table.end(), axis.count.begin(), axis.count.end());
  std::int32_t end = 0;
  for (std::size_t d = 0; d < results; ++d) {
    end = std::max(end, axis.first[d] + axis.count[d]);
    table.push_back(static_cast<std::uint32_t>(end));
  }
  const std::size_t start = table.size();
  for (std::size_t d = 0; d < results; ++d) {
    const Table words = weight_words(std::span(axis.weights).subspan(d * taps, taps), kind, bits);
    table.resize(start + words.size() * results);
    for (std::size_t k = 0; k < words.size(); ++k) table[start + k * results + d] = words[k];
  }
}

/// In the layout that `resize/axes.cl` states.
Table axes_table(const plan::Separable& separable, const std::array<Weights, 3>& kinds) {
  Table table(3 * separable.axes.size());
  std::size_t header = 0;
  for (const auto& axes : separable.axes) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      table[header++] = static_cast<std::uint32_t>(table.size());
      append_axis(table, axes[axis], kinds[axis]);
    }
  }
  return table;
}

int bits_of(std::int64_t power_of_two) {
  return std::countr_zero(static_cast<std::uint64_t>(power_of_two));
}

struct Tile {
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// The cheapest tile, with sides that are powers of two. `cost` is empty for one that does not fit.
template <class Cost>
std::optional<Tile> best_tile(const plan::Int3& size, Tile least, Tile most, Cost cost) {
  std::optional<Tile> best;
  double lowest = INFINITY;
  for (std::int64_t width = least.width; width <= most.width; width *= 2) {
    for (std::int64_t height = least.height; height <= most.height; height *= 2) {
      const std::optional<std::int64_t> each = cost(Tile{width, height});
      if (!each) break;
      const double all = static_cast<double>(*each) *
                         static_cast<double>(ceil_div(size[0], width) * ceil_div(size[1], height));
      if (all < lowest) std::tie(lowest, best) = std::tuple(all, Tile{width, height});
    }
  }
  return best;
}

KernelSpec tiled_spec(const Task& task) {
  KernelSpec spec{.memory = for_single_pixels(task.memory, task.pass)};
  spec.threads = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::min(256, task.limits.max_threads))));
  spec.shared_bytes = std::min(30 << 10, task.limits.shared_bytes);
  return spec;
}

/// What a tile spends on computing its taps.
class ComputedAxes {
 public:
  ComputedAxes(const plan::Pass& pass, const Spans& spans) {
    const bool rounds = std::get<plan::Separable>(pass.taps).rounds_each_axis;
    if (!computes_taps(pass)) return;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      rows_[axis] = 3 + round_up(spans.taps(axis), rounds ? 4 : 1);
    }
    word_cost_ = rounds ? 100 : 30;
  }

  /// The shared memory of each axis, in words.
  plan::Int3 words(const Tile& tile) const {
    if (word_cost_ == 0) return {};
    return {1 + rows_[0] * tile.width, 1 + rows_[1] * tile.height, 1 + rows_[2]};
  }

  std::int64_t bytes(const Tile& tile) const {
    const auto [x, y, z] = words(tile);
    return 4 * (x + y + z);
  }

  std::int64_t cost(const Tile& tile, int threads) const {
    return bytes(tile) / 4 * word_cost_ / threads;
  }

 private:
  plan::Int3 rows_{};
  std::int64_t word_cost_ = 0;
};

KernelSpecs finish(KernelSpec spec, const plan::Pass& pass, const Tile& tile,
                   const ComputedAxes& axes, const std::array<Weights, 3>& kinds) {
  const plan::Int3 size = largest_target(pass);
  spec.tiles = {ceil_div(size[0], tile.width), ceil_div(size[1], tile.height), size[2]};
  spec.number("width_bits", bits_of(tile.width));
  spec.number("height_bits", bits_of(tile.height));
  spec.define("COMPUTES_TAPS", computes_taps(pass) ? 1 : 0);
  if (computes_taps(pass)) {
    // They lie at the end of the shared memory.
    std::int64_t start = spec.shared_bytes / 4;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      spec.number(std::string{"xyz"[axis]} + "_axis", start -= axes.words(tile)[axis]);
    }
    spec.method += ", computed taps";
    spec.define("ROUNDS_EACH_AXIS", kinds[0] == Weights::pillow ? 1 : 0);
    add_footprints(spec, pass);
    return {std::move(spec)};
  }
  const Table table = axes_table(std::get<plan::Separable>(pass.taps), kinds);
  if (table.size() >> 31 != 0) return {};
  spec.set_table(table);
  return {std::move(spec)};
}

bool is_packed_bytes(const Task& task) {
  return task.pass.blends_bytes() && task.memory.source.form == Form::packed;
}

/// Loads are as wide as `most`, a word or a sample, so that a few kernels serve all widths.
int chunk_alignment(const Task& task, int most) {
  const int alignment = task.memory.source.alignment;
  if (alignment >= most) return most;
  return alignment >= 4 ? 4 : size_of(task.pass.source.type);
}

/// The instructions that a thread spends before its first tap, roughly.
constexpr std::int64_t setup_cost = 150;

}  // namespace

KernelSpecs resize_vertical_first(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& separable = std::get<plan::Separable>(pass.taps);
  const int rank = pass.source.texture.layout.spatial_rank();
  const bool is_bytes = is_packed_bytes(task) && rank < 3;
  if (separable.nearest || separable.rounds_each_axis ||
      task.memory.source.channel_planes_are_inner || !knows_lengths(task)) {
    return {};
  }
  const Spans spans(pass);
  const bool has_few_taps = computes_taps(pass) ? has_two_taps(separable.resampling)
                                                : std::max(spans.taps(0), spans.taps(1)) <= 2;
  if ((rank < 3 && has_few_taps) || !spans.are_dense(0, is_bytes ? 2 : 1)) return {};
  const ComputedAxes axes(pass, spans);
  const std::int64_t channels = pass.tap_channels();
  const std::int64_t chunk = is_bytes ? 8 : 4 * channels;
  const std::int64_t x_taps = spans.taps(0);
  const std::int64_t y_taps = std::int64_t{spans.taps(1)} * spans.taps(2);

  KernelSpec spec = tiled_spec(task);
  const auto pitch_of = [&](const Tile& tile) {
    const std::int64_t span = spans.widest(0, tile.width);
    return round_up(span * channels + chunk - 1, chunk);
  };
  const auto cost = [&](const Tile& tile) -> std::optional<std::int64_t> {
    const std::int64_t pitch = pitch_of(tile);
    if (4 * pitch * tile.height + axes.bytes(tile) > spec.shared_bytes) return std::nullopt;
    const std::int64_t chunks = ceil_div(pitch / chunk, spec.threads / tile.height);
    const std::int64_t blocks = ceil_div(tile.width * tile.height, spec.threads);
    const std::int64_t narrowness = 1 + 16 / tile.width;
    return setup_cost + axes.cost(tile, spec.threads) +
           chunks * chunk * (y_taps * (is_bytes ? 1 : 3) + 3) +
           blocks * channels * (3 * x_taps + 6 * narrowness);
  };
  const std::optional<Tile> tile =
      best_tile(largest_target(pass), {1, 1}, {4096, std::max(spec.threads / 8, 1)}, cost);
  if (!tile) return {};

  spec.method = is_bytes ? "tiles, vertical first with integer weights" : "tiles, vertical first";
  spec.define("BYTES", is_bytes ? 1 : 0);
  spec.define("CHUNK", chunk);
  spec.memory.source.alignment = chunk_alignment(task, is_bytes ? static_cast<int>(chunk) : 16);
  spec.number("pitch", pitch_of(*tile));
  return finish(
      std::move(spec), pass, *tile, axes,
      {Weights::floats, is_bytes ? Weights::short_pairs : Weights::floats, Weights::floats});
}

KernelSpecs resize_horizontal_first(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& separable = std::get<plan::Separable>(pass.taps);
  if (separable.nearest || !separable.rounds_each_axis ||
      task.memory.source.channel_planes_are_inner ||
      pass.source.texture.layout.spatial_rank() != 2 || !knows_lengths(task)) {
    return {};
  }
  const Spans spans(pass);
  const ComputedAxes axes(pass, spans);
  const std::int64_t x_taps = spans.taps(0);
  const std::int64_t y_taps = spans.taps(1);
  constexpr int rows = 4;
  KernelSpec spec = tiled_spec(task);
  if (!computes_taps(pass)) spec.shared_bytes /= 2;
  const auto cost = [&](const Tile& tile) -> std::optional<std::int64_t> {
    const std::int64_t span = spans.widest(1, tile.height);
    if (4 * span * tile.width + axes.bytes(tile) > spec.shared_bytes) return std::nullopt;
    const std::int64_t at_once = spec.threads / tile.width;
    return setup_cost + axes.cost(tile, spec.threads) +
           ceil_div(span, at_once * rows) * rows * (12 * x_taps + 20) +
           ceil_div(tile.height, at_once) * (8 * y_taps + 30);
  };
  // Wide tiles keep a warp within one row; narrow ones leave room for tall columns.
  const std::int64_t widest = std::min(32, spec.threads);
  const plan::Int3 size = largest_target(pass);
  std::optional<Tile> tile = best_tile(size, {widest, 1}, {widest, 32}, cost);
  if (!tile) tile = best_tile(size, {1, 1}, {widest, 32}, cost);
  if (!tile) return {};

  spec.method = "tiles, horizontal first with integer weights";
  spec.define("BYTES", is_packed_bytes(task) ? 1 : 0);
  spec.define("ROWS", rows);
  return finish(std::move(spec), pass, *tile, axes,
                {Weights::pillow, Weights::pillow, Weights::pillow});
}

}  // namespace texloom::gpu
