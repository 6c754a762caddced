#pragma once

// Loads and decodes texels at scattered positions.

#include <cstdint>
#include <optional>

#include "cpu/interpreter/interpreter.h"
#include "cpu/pixels/row_io.h"

namespace texloom::cpu {

/// Loads and decodes scattered texels of any type, strides and format.
class TexelReader {
 public:
  /// The x, y, z and layer of each texel. The last two may be null, for 0.
  using Indices = std::array<const std::int32_t*, 4>;

  TexelReader(const PassCode& code, const plan::Binding& binding, Arena& arena);

  /// With layers, `image` chooses only the parameters and the geometry.
  void select(std::int64_t image, std::int64_t channel_plane);
  /// The channels of the taps of `count <= max_run` texels, all inside `Geometry::source`, from
  /// whose origin they count. They last until the next call.
  Channels read(const Indices& indices, int count);

 private:
  void load(const Pixels& pixels, std::int64_t layer_stride, int channels, const Indices& indices,
            const MutableChannels& rows, int count);
  void load_yuv(const Indices& indices, int count);
  void load_chroma(const Indices& indices, const MutableChannels& rows, int count);

  const plan::Pass& pass_;
  const plan::Binding& binding_;
  bool layered_;
  std::optional<Interpreter> decode_;
  std::int64_t* offsets_;
  std::byte* packed_;
  MutableChannels loaded_;
  MutableChannels staging_;
  MutableChannels chroma_{};
  std::array<std::int32_t*, 2> chroma_indices_{};
  Pixels pixels_;
  YuvPlanes yuv_;
  std::optional<SensorReader> sensor_;
  plan::Int3 origin_{};
  /// Of each plane.
  std::array<std::int64_t, 3> layer_strides_{};
};

}  // namespace texloom::cpu
