// What every method shares: the memory of a tile, and the threshold.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/arithmetic.h"
#include "core/samples.h"
#include "cpu/median/tile.h"
#include "cpu/pixels/convert.h"
#include "cpu/simd/runs.h"
#include "median/footprint.h"

namespace texloom::cpu {
namespace {

template <class Key>
void keep_close_floats(const median::KeyRules& rules, const std::byte* pixels, std::byte* medians,
                       int count) {
  std::array<Key, max_run> samples;
  std::array<std::array<float, max_run + max_vector>, 2> values;
  auto* const bytes = reinterpret_cast<std::byte*>(samples.data());
  for (int side = 0; side < 2; ++side) {
    to_samples(rules, side == 0 ? pixels : medians, bytes, count);
    widen(rules.type, bytes, values[side].data(), count);
  }
  const double threshold = *rules.threshold;
  for (int i = 0; i < count; ++i) {
    const bool is_close = std::abs(double{values[0][i]} - double{values[1][i]}) <= threshold;
    const std::array keys{load_key<Key>(medians, i), load_key<Key>(pixels, i)};
    store_key(keys[is_close && !rules.ignored.contains(keys[1]) ? 1 : 0], medians, i);
  }
}

}  // namespace

void MedianTile::list_offsets(std::int64_t* offsets) const {
  median::for_each_run(stencil, [&](const plan::Int3& start, std::int64_t length) {
    for (std::int64_t x = 0; x < length; ++x) *offsets++ = offset_of(start) + offset_of({x, 0, 0});
  });
}

KeyBlock MedianTile::take_block(const plan::Int3& halo, Arena& arena) const {
  const std::int64_t pixel_bytes = std::int64_t{step} * rules.size;
  const std::int64_t row = std::max<std::int64_t>(size[0] * pixel_bytes, vector_bytes);
  const std::int64_t rows = std::max<std::int64_t>(size[1], window[1] > 1 ? longest_run : 1);
  KeyBlock block;
  // An odd number of cache lines keeps the rows of a column in different cache sets.
  block.y = (ceil_div(row + halo[0] * pixel_bytes, vector_bytes) | 1) * vector_bytes;
  block.z = block.y * (rows + halo[1]);
  block.plane = block.z * (size[2] + halo[2]);
  block.data = arena.take<std::byte>(block.plane * planes);
  return block;
}

void keep_close_pixels(const MedianTile& tile) {
  const median::KeyRules& rules = tile.rules;
  const plan::Int3& window = tile.window;
  tile.for_each_row(tile.size, [&](int plane, std::int64_t y, std::int64_t z) {
    const std::byte* const pixels = tile.keys.row(plane, y + window[1] / 2, z + window[2] / 2) +
                                    window[0] / 2 * tile.step * rules.size;
    std::byte* const medians = tile.results.row(plane, y, z);
    if (!is_float(rules.type)) return keep_close_keys(rules, pixels, medians, tile.row_keys());
    for (std::int64_t x = 0; x < tile.row_keys(); x += max_run) {
      const int count = run_length(tile.row_keys() - x);
      with_key_type(rules.size, [&]<class Key>(Key) {
        keep_close_floats<Key>(rules, pixels + x * sizeof(Key), medians + x * sizeof(Key), count);
      });
    }
  });
}

}  // namespace texloom::cpu
