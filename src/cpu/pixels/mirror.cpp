#include "cpu/pixels/mirror.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "cpu/pixels/row_io.h"
#include "cpu/runtime/pool.h"

namespace texloom::cpu {
namespace {

template <int bytes>
void swap_items(std::byte* a, std::int64_t a_step, std::byte* b, std::int64_t b_step,
                std::int64_t count) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::array<std::byte, bytes> kept;
    std::memcpy(kept.data(), a + i * a_step, bytes);
    std::memcpy(a + i * a_step, b + i * b_step, bytes);
    std::memcpy(b + i * b_step, kept.data(), bytes);
  }
}

/// Exchanges two rows, each of which may be reversed on the way. They may be the same row.
void exchange_rows(const plan::Access& access, const Pixels& pixels, std::byte* a, std::byte* b,
                   std::int64_t width, bool reverses) {
  static constexpr std::array<std::array<decltype(&swap_items<1>), max_channels>, 3>
      by_size_and_channels = {{{swap_items<1>, swap_items<2>, swap_items<3>, swap_items<4>},
                               {swap_items<2>, swap_items<4>, swap_items<6>, swap_items<8>},
                               {swap_items<4>, swap_items<8>, swap_items<12>, swap_items<16>}}};
  const int size = size_of(access.type);
  const int together = pixels.channel == size ? access.channels : 1;
  const std::int64_t step = pixels.strides[0];
  for (int channel = 0; channel < access.channels; channel += together) {
    std::byte* const from = a + channel * pixels.channel;
    std::byte* const to = b + channel * pixels.channel;
    if (!reverses && step == std::int64_t{size} * together) {
      swap_items<16>(from, 16, to, 16, width * step / 16);
      const std::int64_t done = width * step / 16 * 16;
      std::swap_ranges(from + done, from + width * step, to + done);
    } else {
      by_size_and_channels[size / 2][together - 1](
          from, step, reverses ? to + (width - 1) * step : to, reverses ? -step : step,
          a == b ? width / 2 : width);
    }
  }
}

}  // namespace

void mirror_target(const plan::Pass& pass, const plan::Binding& binding) {
  const Extent& extent = pass.target.texture.extent;
  const std::int64_t rows = extent.height * extent.depth;
  const auto mirror_rows = [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
    for (std::int64_t item = begin; item < end; ++item) {
      const std::int64_t image = item / rows / pass.channel_planes;
      const plan::Int3& size = pass.geometry_of(image).target;
      const plan::Int3 own{0, item % extent.height, item % rows / extent.height};
      std::array<bool, 3> reverses{};
      plan::Int3 other = own;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::optional<int>& flag = pass.mirror[axis];
        reverses[axis] =
            flag && std::bit_cast<float>(binding.word(pass.parameters[*flag], image, 0)) != 0;
        if (axis > 0 && reverses[axis]) other[axis] = size[axis] - 1 - own[axis];
      }
      if (own[1] >= size[1] || own[2] >= size[2] || other < own || (other == own && !reverses[0])) {
        continue;
      }
      const Pixels pixels = target_pixels(pass, binding, image, item / rows % pass.channel_planes);
      exchange_rows(pass.target, pixels, pixels.at(own), pixels.at(other), size[0], reverses[0]);
    }
  };
  parallel_for(pass.images() * pass.channel_planes * rows,
               20 + 0.3 * static_cast<double>(extent.width * pass.target.channels), mirror_rows);
}

}  // namespace texloom::cpu
