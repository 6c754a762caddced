#pragma once

// Rows of 8-bit YUV with nearest chroma, or of 8-bit Bayer with the bilinear demosaic, as the
// packed 8-bit colours that a pass stores.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/pixels/row_io.h"
#include "cpu/pixels/yuv_bytes.h"

namespace texloom::cpu {

/// Each thread takes a copy.
class DecodedRows {
 public:
  /// For `count` texels of each row, from column `left` of the frame. Declines odd ones of YUV, a
  /// batch of several sizes, and ops that do more than reorder the colours and add one constant.
  static std::optional<DecodedRows> find(const plan::Pass& pass, std::int64_t left,
                                         std::int64_t count);

  std::int64_t row_bytes() const { return count_ * order_.size; }
  /// Whether the source's planes and the target's pixels are packed in the usual ways.
  bool takes(const plan::Binding& binding) const;
  void select(const plan::Binding& binding, std::int64_t image);
  /// Writes `row_bytes` for row `y` of the frame.
  void decode(std::int64_t y, std::byte* pixels) const;

 private:
  DecodedRows(const plan::Pass& pass, const ColourOrder& order, std::int64_t left,
              std::int64_t count)
      : pass_(pass),
        sensor_(pass.source.texture.format.sensor),
        decoding_(pass.source.texture.format, order),
        order_(order),
        left_(left),
        count_(count) {}

  const plan::Pass& pass_;
  std::optional<Sensor> sensor_;
  ByteDecoding decoding_;
  ColourOrder order_;
  std::int64_t left_;
  std::int64_t count_;
  Pixels counts_;
  YuvPlanes planes_;
  YuvBytes::Packing packing_{};
};

}  // namespace texloom::cpu
