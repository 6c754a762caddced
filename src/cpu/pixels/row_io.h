#pragma once

// The two ends of a pass, a run of pixels at a time: `load -> decode` and `ops -> store`. A kernel
// holds the `PassCode`; each range of a job makes its own reader and writer.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/interpreter/interpreter.h"
#include "cpu/pixels/convert.h"
#include "cpu/pixels/planes.h"
#include "cpu/pixels/sensor_reader.h"
#include "cpu/pixels/yuv.h"
#include "cpu/simd/runs.h"
#include "plan/binding.h"

namespace texloom::cpu {

/// A quicker way for a general kernel to read texels, which gives the same bits.
enum class Shortcut : std::uint8_t {
  none,
  yuv,       ///< Loads and decodes in one step. It needs `has_plain_yuv`.
  tap_sums,  ///< Sums neighbouring taps where they lie. It needs `may_sum_taps`.
};

/// The functions of a pass, compiled for the interpreter.
struct PassCode {
  explicit PassCode(const plan::Pass& pass, Shortcut shortcut = Shortcut::none);

  /// Rough costs of one pixel, for sharing out work.
  double load_nanoseconds() const {
    return 0.1 * pass.source.channels + (decode ? decode->nanoseconds() : 0);
  }
  double store_nanoseconds() const { return 0.1 * pass.target.channels + ops.nanoseconds(); }

  const plan::Pass& pass;
  Shortcut shortcut;
  std::optional<Bytecode> decode;
  /// Set if it may stand in for loading and `decode`.
  std::optional<YuvDecoding> yuv;
  Bytecode ops;
};

/// Loads and decodes texels of any type, strides and format.
class RowReader {
 public:
  RowReader(const PassCode& code, const plan::Binding& binding, Arena& arena);

  /// `image` is the target's.
  void select(std::int64_t image, std::int64_t channel_plane);
  /// The channels of the taps for `count <= max_run` texels along x, all inside `Geometry::source`,
  /// from whose origin `start` counts. They last until the next call.
  Channels read(const plan::Int3& start, int count);
  /// The same for any `count`, into rows from `take_channels`. Up to `max_vector` values after the
  /// run are overwritten.
  void read_into(const plan::Int3& start, std::int64_t count, const MutableChannels& rows);

 private:
  void load(const plan::Int3& start, int count, const MutableChannels& rows);
  void decode_plain_yuv(const plan::Int3& start, int count, const MutableChannels& rows);
  void load_chroma(const plan::Int3& start, int count, const MutableChannels& rows);
  void load_chroma_row(std::int64_t first, std::int64_t y, int count, const MutableChannels& rows);

  const plan::Pass& pass_;
  const plan::Binding& binding_;
  const std::optional<YuvDecoding>& plain_yuv_;
  std::optional<Interpreter> decode_;
  MutableChannels loaded_;
  MutableChannels staging_;
  /// U and V of a pixel's own chroma row, and of the other row that it blends in.
  std::array<MutableChannels, 2> chroma_{};
  Pixels pixels_;
  YuvPlanes yuv_;
  std::optional<SensorReader> sensor_;
  plan::Int3 origin_{};
};

/// Applies the ops and stores pixels of any type and strides. It writes no other byte.
class RowWriter {
 public:
  RowWriter(const PassCode& code, const plan::Binding& binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane);
  /// Writes `count <= max_run` target pixels along x from `start`, given the channels of their
  /// taps.
  void write(const Channels& taps, const plan::Int3& start, int count);
  /// Writes any number of pixels from `Pass::padding`.
  void pad(const plan::Int3& start, std::int64_t count);

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  bool ops_use_position_;
  Interpreter ops_;
  MutableChannels staging_;
  MutableChannels padding_;
  Pixels pixels_;
  PixelShape shape_{};
};

}  // namespace texloom::cpu
