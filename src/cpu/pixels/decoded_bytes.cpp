#include "cpu/pixels/decoded_bytes.h"

#include <cstdlib>

#include "core/samples.h"
#include "core/sensor.h"
#include "cpu/pixels/sensor.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

std::optional<ColourOrder> find_order(const plan::Pass& pass) {
  ColourOrder order{.size = static_cast<int>(pass.affine.size())};
  int constants = 0;
  for (int channel = 0; channel < order.size; ++channel) {
    const auto& [input, scale, offset] = pass.affine[channel];
    order.inputs[channel] = input < 0 ? 3 : input;
    if (input >= 0 ? scale[0] != 1 || offset[0] != 0 : !(std::abs(offset[0]) <= 255))
      return std::nullopt;
    if (input < 0)
      order.constant =
          static_cast<std::uint8_t>(stored_value(static_cast<float>(offset[0]), Type::uint8));
    constants += input < 0 ? 1 : 0;
  }
  return order.size >= 3 && constants <= order.size - 3 ? std::optional(order) : std::nullopt;
}

std::optional<YuvBytes::Packing> packing_of(const YuvPlanes& yuv) {
  const std::int64_t luma = yuv.luma.strides[0];
  const std::int64_t chroma = yuv.chroma[0].strides[0];
  if (luma == 1 && chroma == 1 && yuv.chroma[1].strides[0] == 1) return YuvBytes::Packing::planar;
  if (!yuv.chroma_is_paired() || yuv.chroma[0].channel == 0) return std::nullopt;
  if (luma == 1 && chroma == 2) return YuvBytes::Packing::paired;
  // Rows that keep their own chroma come in one plane.
  if (luma == 2 && chroma == 4 && yuv.row_shift == 0 &&
      std::abs(yuv.chroma[0].data - yuv.luma.data) == 1)
    return YuvBytes::Packing::packed;
  return std::nullopt;
}

}  // namespace

std::optional<DecodedRows> DecodedRows::find(const plan::Pass& pass, std::int64_t left,
                                             std::int64_t count) {
  const std::optional<Sensor>& sensor = pass.source.texture.format.sensor;
  const bool is_plain =
      sensor ? pass.decodes_format_only && reach_of(*sensor) == 1
             : has_plain_yuv(pass) && left % 2 == 0 && count % 2 == 0 && count >= 4 * max_vector;
  if (!is_plain || pass.source.type != Type::uint8 || pass.target.type != Type::uint8 ||
      pass.geometry.size() != 1 || pass.separate_sources ||
      channels_in_plane(dense_view(pass.target), pass.target) != pass.target.channels ||
      count < max_vector) {
    return std::nullopt;
  }
  const std::optional<ColourOrder> order = find_order(pass);
  return order ? std::optional(DecodedRows(pass, *order, left, count)) : std::nullopt;
}

bool DecodedRows::takes(const plan::Binding& binding) const {
  return (sensor_ ? binding.sources[0].strides().x == 1
                  : packing_of({pass_, binding, 0}).has_value()) &&
         channels_in_plane(binding.target, pass_.target) == order_.size;
}

void DecodedRows::select(const plan::Binding& binding, std::int64_t image) {
  if (sensor_) {
    counts_ = Pixels(plan::surface_of(binding.sources[0], pass_.source),
                     binding.source_image(pass_, image), 0);
    return;
  }
  planes_ = YuvPlanes(pass_, binding, image);
  packing_ = packing_of(planes_).value_or(packing_);
}

void DecodedRows::decode(std::int64_t y, std::byte* pixels) const {
  if (sensor_) {
    const Extent& extent = pass_.source.texture.extent;
    const auto row = [&](int dy) {
      return counts_.at({0, mirror_index(y + dy, extent.height), 0});
    };
    const auto [red_column, red_row] = red_site(*sensor_);
    const bool has_red = y % 2 == red_row;
    return demosaic_bytes(
        {{row(-1), row(0), row(1)}, extent.width, has_red, has_red == (red_column == 1)}, order_,
        left_, count_, pixels);
  }
  const plan::Int3 shared{left_ / 2, y >> planes_.row_shift, 0};
  const YuvBytes row{
      packing_,
      {planes_.luma.at({left_, y, 0}), planes_.chroma[0].at(shared), planes_.chroma[1].at(shared)}};
  decoding_(row, pixels, count_);
}

}  // namespace texloom::cpu
