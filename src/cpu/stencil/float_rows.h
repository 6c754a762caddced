#pragma once

// The two ends of a stencil that sums: rows of texels with their borders, and rows of results.

#include <optional>

#include "cpu/pixels/row_io.h"

namespace texloom::cpu {

/// For one tile. A row is floats: `planes` planes that lie `plane_pitch` apart, with `step` for
/// each pixel. Samples stay side by side where both textures have them so and nothing else is done
/// to them.
class FloatRows {
 public:
  FloatRows(const PassCode& code, const plan::Binding& binding, std::int64_t image,
            std::int64_t channel_plane, const plan::Region& results, Arena& arena);

  int step() const { return step_; }
  /// The floats from the first of a row to the last of its texels, or of its results.
  std::int64_t texel_floats() const { return (planes_ - 1) * plane_pitch_ + columns_ * step_; }
  std::int64_t result_floats() const {
    return (planes_ - 1) * plane_pitch_ + results_.size[0] * step_;
  }

  /// Reads the row `y` and `z` texels from the start of the tile's first window. It may overwrite a
  /// vector after the row.
  void read(std::int64_t y, std::int64_t z, float* row);
  /// Stores the row `y` and `z` results from the tile's first.
  void write(std::int64_t y, std::int64_t z, const float* row);
  /// Where that row lies, if it can be written in place.
  float* place_of(std::int64_t y, std::int64_t z) const;

 private:
  plan::Int3 first_pixel(std::int64_t y, std::int64_t z) const;
  void read_run(const plan::Int3& texel, std::int64_t column, std::int64_t count, float* row);
  void add_border(plan::Int3 texel, std::int64_t column, std::int64_t stop, float* row);
  void fill(std::int64_t column, std::int64_t count, float* row) const;

  const plan::Pass& pass_;
  const plan::Stencil& stencil_;
  const plan::Geometry& geometry_;
  plan::Region results_;
  std::int64_t channel_plane_;
  /// The first texel, and how many a row has.
  plan::Int3 first_{};
  std::int64_t columns_;
  /// The columns that lie in the source.
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  int step_ = 1;
  int planes_;
  std::int64_t plane_pitch_;
  /// Unless the samples stay side by side.
  std::optional<RowReader> reader_;
  std::optional<RowWriter> writer_;
  Pixels source_;
  Pixels target_;
};

}  // namespace texloom::cpu
