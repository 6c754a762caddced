// Resizing with few taps, in registers.

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "gpu/gather/general.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"
#include "gpu/resize/weights.h"

namespace texloom::gpu {
namespace {

constexpr int warp_threads = 32;
constexpr int strip_threads = 2 * warp_threads;

struct Reach {
  /// On each axis; an even number.
  int taps = 0;
  bool is_bytes = false;
  bool rounds_each_axis = false;
};

void pad_entry(Table& table) {
  table.resize(static_cast<std::size_t>(round_up(std::ssize(table), 4)));
}

/// The weights of result `d` for `count` texels from `first`.
std::vector<double> weights_from(const plan::AxisTaps& axis, std::size_t d, int first, int count) {
  std::vector<double> weights(static_cast<std::size_t>(count));
  std::copy_n(&axis.weights[d * axis.taps], axis.count[d], &weights[axis.first[d] - first]);
  return weights;
}

/// Where the rows read so far end, for each result.
std::vector<int> row_ends(const plan::AxisTaps& axis) {
  std::vector<int> ends;
  for (std::size_t d = 0; d < axis.first.size(); ++d) {
    ends.push_back(std::max(d == 0 ? 0 : ends.back(), axis.first[d] + axis.count[d]));
  }
  return ends;
}

Table column_weights(const std::vector<double>& weights, const Reach& reach, int bits) {
  if (reach.is_bytes && !reach.rounds_each_axis) return short_pairs(weights, bits);
  Table words(weights.size());
  if (!reach.is_bytes) {
    std::ranges::transform(weights, words.begin(), float_word);
    return words;
  }
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const std::uint32_t weight = pillow_word(weights[k]);
    words[k / 2] |= (weight >> 8 & 0xFFFF) << 16 * (k % 2);
    words[(words.size() + k) / 2] |= (weight & 0xFF) << 16 * (k % 2);
  }
  return words;
}

/// In the layout that `resize/strips.cl` states.
Table strips_table(const plan::Pass& pass, const Reach& reach) {
  const auto& axes = std::get<plan::Separable>(pass.taps).axes;
  Table table(2 * axes.size());
  pad_entry(table);
  for (std::size_t image = 0; image < axes.size(); ++image) {
    const plan::AxisTaps& x = axes[image][0];
    const plan::AxisTaps& y = axes[image][1];
    const int bits = reach.is_bytes ? short_bits(x) : 0;
    const auto width = static_cast<int>(pass.geometry[image].source.size[0]);
    table[2 * image] = static_cast<std::uint32_t>(table.size());
    for (std::size_t d = 0; d < x.first.size(); ++d) {
      const int first = reach.is_bytes ? std::min(x.first[d], width - reach.taps) : x.first[d];
      table.push_back(static_cast<std::uint32_t>(first));
      table.push_back(static_cast<std::uint32_t>(x.first[d] + x.count[d] - 1));
      std::ranges::copy(column_weights(weights_from(x, d, first, reach.taps), reach, bits),
                        std::back_inserter(table));
      pad_entry(table);
    }
    table[2 * image + 1] = static_cast<std::uint32_t>(table.size());
    const std::vector<int> ends = row_ends(y);
    for (std::size_t d = 0; d < ends.size(); ++d) {
      table.push_back(static_cast<std::uint32_t>(ends[d]));
      for (const double weight : weights_from(y, d, ends[d] - reach.taps, reach.taps)) {
        table.push_back(reach.rounds_each_axis ? pillow_word(weight)
                                               : float_word(std::ldexp(weight, -bits)));
      }
      pad_entry(table);
    }
  }
  return table;
}

bool overshoots(const plan::Separable& separable) {
  return std::ranges::any_of(separable.axes, [](const auto& axes) {
    return std::ranges::min(axes[0].weights) < 0 || std::ranges::min(axes[1].weights) < 0;
  });
}

Reach reach_of(const plan::Pass& pass) {
  const auto& separable = std::get<plan::Separable>(pass.taps);
  int taps = Spans(pass).taps(0);
  for (const auto& axes : separable.axes) {
    const std::vector<int> ends = row_ends(axes[1]);
    for (std::size_t d = 0; d < ends.size(); ++d) taps = std::max(taps, ends[d] - axes[1].first[d]);
  }
  taps += taps % 2;
  const auto has_room = [&](const plan::Geometry& each) { return each.source.size[0] >= taps; };
  return {taps, pass.blends_bytes() && std::ranges::all_of(pass.geometry, has_room),
          separable.rounds_each_axis};
}

/// The columns that a thread takes: several if each loads little, or is mostly stored.
int columns_of_thread(const plan::Pass& pass, const Reach& reach, bool grows) {
  const int bytes = pass.tap_channels() * size_of(pass.source.type);
  if (reach.taps > 6 || bytes > 8) return 1;
  if (bytes == 1 || (grows && reach.taps == 2)) return 4;
  return bytes < 4 || grows ? 2 : 1;
}

bool suits_strips(const plan::Pass& pass, const Reach& reach, bool grows) {
  // From half the size down, no row serves two results. At half, grey still gains by its wide
  // strips.
  const plan::Geometry& image = pass.geometry[0];
  const std::int64_t excess = image.source.size[1] - 2 * image.placement.size[1];
  if (reach.taps == 2 && suits_byte_blocks(pass) && excess >= (pass.source.channels == 1 ? 1 : 0))
    return false;
  // With more taps, a thread runs out of registers.
  if (reach.is_bytes) return reach.taps <= 10;
  // Shrinking with two taps decodes few rows twice, and single pixels keep more loads in flight.
  const bool gains_little = pass.source.texture.format.is_decoded() && reach.taps == 2 && !grows;
  return reach.taps <= 8 && !reach.rounds_each_axis && !gains_little;
}

}  // namespace

KernelSpecs resize_strips(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& separable = std::get<plan::Separable>(pass.taps);
  const plan::Int3 size = largest_target(pass);
  if (separable.nearest || computes_taps(pass) || task.memory.source.channel_planes_are_inner ||
      task.memory.target.channel_planes_are_inner ||
      pass.source.texture.layout.spatial_rank() != 2 || size[0] < warp_threads ||
      task.limits.max_threads < strip_threads || !Spans(pass).are_dense(1, 1)) {
    return {};
  }
  const Reach reach = reach_of(pass);
  const bool grows = pass.geometry[0].placement.size[1] > pass.geometry[0].source.size[1];
  if (!suits_strips(pass, reach, grows)) return {};
  const Table table = strips_table(pass, reach);
  if (table.size() >> 29 != 0) return {};

  const int items = columns_of_thread(pass, reach, grows);
  KernelSpec spec{
      .method = reach.is_bytes ? "strips, with integer weights" : "strips",
      .memory = for_single_pixels(task.memory, pass),
      .defines = {{"BYTES", reach.is_bytes ? 1 : 0},
                  {"ROUNDS_EACH_AXIS", reach.rounds_each_axis ? 1 : 0},
                  {"TAPS", reach.taps},
                  {"ITEMS", items}},
      .threads = strip_threads,
      // With no cap the assembler saves registers, and computes addresses again each row.
      .resident_workgroups = items == 4 || pass.decode ? 8 : 16};
  if (reach.is_bytes) define_byte_pairs(spec, task, reach.taps);
  if (reach.is_bytes && keeps_byte_range(pass) &&
      (reach.rounds_each_axis || !overshoots(separable))) {
    spec.define("VALUES_ARE_IN_RANGE", 1);
  }

  // Tall strips read the fewest rows twice, and short ones give a small target enough threads.
  spec.tiles[0] = ceil_div(size[0], std::int64_t{strip_threads} * items);
  const std::int64_t rows = spec.tiles[0] * size[1] * pass.images() * pass.channel_planes;
  const std::int64_t height = std::clamp<std::int64_t>(
      rows / (std::int64_t{16} * task.limits.multiprocessors), 4, grows && items > 1 ? 32 : 16);
  spec.tiles[1] = ceil_div(size[1], height);
  spec.number("strip_height", height);
  spec.set_table(table);
  return {std::move(spec)};
}

}  // namespace texloom::gpu
