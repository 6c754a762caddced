#pragma once

// The pixels of a sensor's frame, in runs or at scattered positions.

#include "cpu/pixels/planes.h"
#include "cpu/pixels/sensor.h"

namespace texloom::cpu {

/// Positions count from the origin of `Geometry::source`.
class SensorReader {
 public:
  SensorReader(const plan::Pass& pass, const plan::Binding& binding, Arena& arena);

  /// Reads the frame of image `first`, with the geometry of `image`.
  void select(std::int64_t image, std::int64_t first);
  void load(const plan::Int3& start, int count, const MutableChannels& rows);
  /// `layers` may be null.
  void load(const std::int32_t* x, const std::int32_t* y, const std::int32_t* layers, int count,
            const MutableChannels& rows);

 private:
  float count_at(const std::byte* row, std::int64_t x) const;
  void load_row(std::int64_t x, std::int64_t y, int count, float* counts);
  std::int32_t site_of(std::int64_t x, std::int64_t y) const;

  const plan::Pass& pass_;
  const plan::Binding& binding_;
  Sensor sensor_;
  int reach_;
  float top_;
  std::array<std::array<float*, 5>, 5> counts_{};
  std::int32_t* sites_;
  /// The sites of a run in a row with red and in one without, from a column of red.
  std::array<std::int32_t*, 2> run_sites_;
  MutableChannels staging_;
  Pixels frame_;
  Extent extent_;
  plan::Int3 origin_{};
  std::int64_t layer_stride_ = 0;
};

}  // namespace texloom::cpu
