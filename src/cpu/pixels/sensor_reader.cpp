#include "cpu/pixels/sensor_reader.h"

#include <cstring>

#include "core/samples.h"
#include "core/sensor.h"

namespace texloom::cpu {

SensorReader::SensorReader(const plan::Pass& pass, const plan::Binding& binding, Arena& arena)
    : pass_(pass),
      binding_(binding),
      sensor_(pass.source.texture.format.sensor.value_or(Sensor())),
      reach_(reach_of(sensor_)),
      top_(static_cast<float>(highest(pass.source.type))),
      sites_(take_row<std::int32_t>(arena)),
      run_sites_{take_row<std::int32_t>(arena), take_row<std::int32_t>(arena)},
      staging_(take_channels(arena, 1)) {
  for (auto& row : counts_) {
    for (float*& counts : row) counts = take_row(arena, max_run + max_vector);
  }
  for (int i = 0; i < max_run + max_vector; ++i) {
    run_sites_[0][i] = i % 2;
    run_sites_[1][i] = i % 2 + 2;
  }
}

void SensorReader::select(std::int64_t image, std::int64_t first) {
  const TextureView& view = source_view(pass_, binding_, first);
  const plan::Surface surface = plan::surface_of(view, pass_.source);
  frame_ = Pixels(surface, binding_.source_image(pass_, first), 0);
  extent_ = view.description().extent;
  origin_ = pass_.geometry_of(image).source.origin;
  layer_stride_ = surface.image;
}

float SensorReader::count_at(const std::byte* row, std::int64_t x) const {
  if (sensor_.packing != Sensor::Packing::none)
    return static_cast<float>(unpack_count(sensor_, row, x));
  const std::byte* sample = row + x * frame_.strides[0];
  if (pass_.source.type == Type::uint8) return std::to_integer<std::uint8_t>(*sample);
  std::uint16_t count = 0;
  std::memcpy(&count, sample, sizeof(count));
  return count;
}

std::int32_t SensorReader::site_of(std::int64_t x, std::int64_t y) const {
  const auto [column, row] = red_site(sensor_);
  return static_cast<std::int32_t>(((x ^ column) & 1) | ((y ^ row) & 1) << 1);
}

/// With `reach_` more on each side.
void SensorReader::load_row(std::int64_t x, std::int64_t y, int count, float* counts) {
  const std::byte* row = frame_.at({0, y, 0});
  if (sensor_.packing != Sensor::Packing::none) {
    unpack_counts(sensor_, row, extent_.width, x, counts, count);
  } else {
    load_pixels(pass_.source.type, frame_.at({x, y, 0}), shape_of(frame_, pass_.source.type, 1),
                staging_, {counts}, count);
  }
  for (int k = 1; k <= reach_; ++k) {
    counts[-k] = count_at(row, mirror_index(x - k, extent_.width));
    counts[count - 1 + k] = count_at(row, mirror_index(x + count - 1 + k, extent_.width));
  }
}

void SensorReader::load(const plan::Int3& start, int count, const MutableChannels& rows) {
  const std::int64_t x = origin_[0] + start[0];
  const std::int64_t y = origin_[1] + start[1];
  if (reach_ == 0) return load_row(x, y, count, rows[0]);
  Window window{};
  for (int dy = -reach_; dy <= reach_; ++dy) {
    float* counts = counts_[2 + dy][0] + max_vector;
    load_row(x, mirror_index(y + dy, extent_.height), count, counts);
    for (int dx = -reach_; dx <= reach_; ++dx) window[2 + dy][2 + dx] = counts + dx;
  }
  const std::int32_t site = site_of(x, y);
  demosaic(sensor_, top_, window, run_sites_[site / 2] + site % 2, rows, count);
}

void SensorReader::load(const std::int32_t* x, const std::int32_t* y, const std::int32_t* layers,
                        int count, const MutableChannels& rows) {
  counts_[2][2] = reach_ == 0 ? rows[0] : counts_[2][2];
  Window window{};
  for (int dy = -reach_; dy <= reach_; ++dy) {
    const int side = std::abs(dy) == 2 ? 0 : dy == 0 ? reach_ : 1;
    for (int dx = -side; dx <= side; ++dx) window[2 + dy][2 + dx] = counts_[2 + dy][2 + dx];
    for (int i = 0; i < count; ++i) {
      const std::byte* row =
          frame_.at({0, mirror_index(origin_[1] + y[i] + dy, extent_.height), 0}) +
          (layers == nullptr ? 0 : layers[i] * layer_stride_);
      for (int dx = -side; dx <= side; ++dx) {
        counts_[2 + dy][2 + dx][i] =
            count_at(row, mirror_index(origin_[0] + x[i] + dx, extent_.width));
      }
    }
  }
  if (reach_ == 0) return;
  for (int i = 0; i < count; ++i) sites_[i] = site_of(origin_[0] + x[i], origin_[1] + y[i]);
  demosaic(sensor_, top_, window, sites_, rows, count);
}

}  // namespace texloom::cpu
