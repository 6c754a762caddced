#include "cpu/stencil/float_rows.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "plan/border.h"

namespace texloom::cpu {

FloatRows::FloatRows(const PassCode& code, const plan::Binding& binding, std::int64_t image,
                     std::int64_t channel_plane, const plan::Region& results, Arena& arena)
    : pass_(code.pass),
      stencil_(std::get<plan::Stencil>(pass_.taps)),
      geometry_(pass_.geometry_of(image)),
      results_(results),
      channel_plane_(channel_plane),
      columns_(results.size[0] + stencil_.window[0] - 1),
      planes_(pass_.tap_channels()),
      plane_pitch_(round_up(columns_, max_vector)) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    first_[axis] = results.origin[axis] - stencil_.lead(axis);
  begin_ = std::clamp<std::int64_t>(-first_[0], 0, columns_);
  end_ = std::clamp(geometry_.source.size[0] - first_[0], begin_, columns_);
  if (!pass_.decode && pass_.ops_are_identity()) {
    source_ = source_pixels(pass_, binding, image, channel_plane);
    target_ = target_pixels(pass_, binding, image, channel_plane);
    if (shape_of(source_, pass_.source.type, planes_).is_packed() &&
        shape_of(target_, pass_.target.type, planes_).is_packed()) {
      std::swap(step_, planes_);
      return;
    }
  }
  reader_.emplace(code, binding, arena).select(image, channel_plane);
  writer_.emplace(code, binding, arena).select(image, channel_plane);
}

void FloatRows::read(std::int64_t y, std::int64_t z, float* row) {
  const plan::Int3& size = geometry_.source.size;
  const plan::Int3 texel{first_[0] + begin_,
                         plan::texel_at(first_[1] + y, size[1], stencil_.border),
                         plan::texel_at(first_[2] + z, size[2], stencil_.border)};
  if (texel[1] == plan::outside || texel[2] == plan::outside) return fill(0, columns_, row);
  if (reader_) {
    read_run(texel, begin_, end_ - begin_, row);
  } else if (end_ > begin_) {
    widen(pass_.source.type, source_.at(texel), row + begin_ * step_,
          static_cast<int>((end_ - begin_) * step_));
  }
  add_border(texel, 0, begin_, row);
  add_border(texel, end_, columns_, row);
}

// It writes nothing but those columns.
void FloatRows::read_run(const plan::Int3& texel, std::int64_t column, std::int64_t count,
                         float* row) {
  const std::int64_t most = max_run / step_;
  for (std::int64_t done = 0; done < count; done += most) {
    const auto length = static_cast<int>(std::min(count - done, most));
    const plan::Int3 start{texel[0] + done, texel[1], texel[2]};
    std::array<float, max_run + max_vector> samples;
    if (!reader_) widen(pass_.source.type, source_.at(start), samples.data(), length * step_);
    const Channels channels = reader_ ? reader_->read(start, length) : Channels{samples.data()};
    for (int plane = 0; plane < planes_; ++plane) {
      std::copy_n(channels[plane], length * step_,
                  row + plane * plane_pitch_ + (column + done) * step_);
    }
  }
}

void FloatRows::add_border(plan::Int3 texel, std::int64_t column, std::int64_t stop, float* row) {
  if (stencil_.border == Border::constant) return fill(column, stop - column, row);
  const auto texel_of = [&](std::int64_t i) {
    return plan::texel_at(first_[0] + i, geometry_.source.size[0], stencil_.border);
  };
  for (std::int64_t count = 1; column < stop; column += count) {
    texel[0] = texel_of(column);
    count = 1;
    if (const std::int64_t known = texel[0] - first_[0]; known >= begin_ && known < end_) {
      for (int channel = 0; channel < planes_ * step_; ++channel) {
        float* const samples = row + (step_ > 1 ? channel : channel * plane_pitch_);
        samples[column * step_] = samples[known * step_];
      }
    } else {
      while (column + count < stop && texel_of(column + count) == texel[0] + count) ++count;
      read_run(texel, column, count, row);
    }
  }
}

void FloatRows::fill(std::int64_t column, std::int64_t count, float* row) const {
  const int channels = planes_ * step_;
  for (int channel = 0; channel < channels; ++channel) {
    const auto value = static_cast<float>(stencil_.fill[channel_plane_ * channels + channel]);
    float* const samples = row + (step_ > 1 ? channel : channel * plane_pitch_);
    for (std::int64_t x = column; x < column + count; ++x) samples[x * step_] = value;
  }
}

plan::Int3 FloatRows::first_pixel(std::int64_t y, std::int64_t z) const {
  plan::Int3 pixel{0, y, z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    pixel[axis] += results_.origin[axis] + geometry_.placement.origin[axis];
  }
  return pixel;
}

float* FloatRows::place_of(std::int64_t y, std::int64_t z) const {
  if (writer_ || pass_.target.type != Type::float32 || result_floats() < max_vector) return nullptr;
  std::byte* const row = target_.at(first_pixel(y, z));
  const auto offsets =
      reinterpret_cast<std::intptr_t>(row) | target_.strides[1] | target_.strides[2];
  return offsets % alignof(float) == 0 ? reinterpret_cast<float*>(row) : nullptr;
}

void FloatRows::write(std::int64_t y, std::int64_t z, const float* row) {
  plan::Int3 pixel = first_pixel(y, z);
  if (!writer_) {
    return narrow(pass_.target.type, row, target_.at(pixel),
                  static_cast<int>(results_.size[0] * step_));
  }
  for (std::int64_t done = 0; done < results_.size[0]; done += max_run, pixel[0] += max_run) {
    Channels channels{};
    for (int plane = 0; plane < planes_; ++plane)
      channels[plane] = row + plane * plane_pitch_ + done;
    writer_->write(channels, pixel, run_length(results_.size[0] - done));
  }
}

}  // namespace texloom::cpu
