// The fast path from packed 8-bit colours to 8-bit YUV with centred chroma, in one sweep.

#include "core/yuv.h"
#include "cpu/blocks/encoding.h"
#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"
#include "plan/encoding.h"

namespace texloom::cpu {
namespace {

class EncodeWorker {
 public:
  EncodeWorker(const plan::Pass& pass, const ByteEncoding& encoding, int row_shift,
               const plan::Binding& binding, Arena& arena)
      : pass_(pass),
        encoding_(encoding),
        row_shift_(row_shift),
        binding_(binding),
        pairs_(arena.take<std::byte>(pass.geometry[0].target[0])) {}

  void select(std::int64_t image, std::int64_t /*channel_plane*/) {
    source_ = source_pixels(pass_, binding_, image, 0);
    for (int plane = 0; plane < 3; ++plane) {
      planes_[plane] = Pixels(plan::surface_of(binding_.target, pass_.target, plane), image, 0);
    }
  }

  /// It takes the blocks that start in the tile.
  void run(const Tile& tile) const {
    const bool is_paired = planes_[1].strides[0] == 2;
    for (std::int64_t y = tile.start[1]; y < tile.start[1] + tile.height; ++y) {
      if ((y & row_shift_) != 0) continue;
      const plan::Int3 upper{0, y, 0};
      const plan::Int3 lower{0, y + row_shift_, 0};
      const SampleRows chroma{planes_[1].at({0, y >> row_shift_, 0}),
                              planes_[2].at({0, y >> row_shift_, 0})};
      encode_bytes(encoding_, {source_.at(upper), source_.at(lower)},
                   {planes_[0].at(upper), planes_[0].at(lower)},
                   is_paired ? std::min(chroma[0], chroma[1]) : pairs_, tile.width);
      for (std::int64_t i = 0; !is_paired && i < tile.width / 2; i += max_run) {
        deinterleave(pairs_ + 2 * i, {1, 2, 2, 1}, advanced(chroma, i),
                     run_length(tile.width / 2 - i));
      }
    }
  }

 private:
  const plan::Pass& pass_;
  const ByteEncoding& encoding_;
  int row_shift_;
  const plan::Binding& binding_;
  std::byte* pairs_;
  Pixels source_;
  std::array<Pixels, 3> planes_;
};

class EncodeSweep final : public Runner {
 public:
  EncodeSweep(const plan::Pass& pass, const Yuv& yuv, const std::array<int, 3>& colours)
      : pass_(pass),
        storage_(storage_of(yuv)),
        encoding_{pass.source.channels, colours, plan::rgb_to_yuv(yuv, 255)} {
    if (storage_.is_swapped) std::swap(encoding_.matrix[1], encoding_.matrix[2]);
  }

  bool run(const plan::Binding& binding) const override {
    if (channels_in_plane(binding.sources[0], pass_.source) != encoding_.size ||
        !has_usual_rows(binding.target.planes())) {
      return false;
    }
    run_tiles<EncodeWorker>(
        Tiling(pass_, binding, {.pixels = 16384, .min_height = 2, .whole_rows = true}), 0.15, pass_,
        encoding_, storage_.shifts[1], binding);
    return true;
  }

 private:
  bool has_usual_rows(std::span<const Plane> planes) const {
    const Plane& u = planes[1];
    const Plane& v = planes[2];
    if (planes[0].strides.x != 1) return false;
    if (storage_.arrangement == YuvStorage::Arrangement::planar)
      return u.strides.x == 1 && v.strides.x == 1;
    return u.data == v.data && u.strides == v.strides && u.strides.x == 2 &&
           v.offset - u.offset == (storage_.is_swapped ? -1 : 1);
  }

  const plan::Pass& pass_;
  const YuvStorage& storage_;
  ByteEncoding encoding_;
};

}  // namespace

std::unique_ptr<Runner> blocks_encode_sweep(const plan::Pass& pass) {
  const Yuv yuv = pass.target.texture.format.yuv.value_or(Yuv{});
  const std::optional<std::array<int, 3>>& colours = std::get<plan::Blocks>(pass.taps).colours;
  if (!colours || pass.decode || pass.source.type != Type::uint8 || pass.source.channels < 3 ||
      pass.target.type != Type::uint8 || !yuv.halves_columns() || is_cosited(yuv, 0) ||
      storage_of(yuv).arrangement == YuvStorage::Arrangement::interleaved ||
      pass.separate_sources || pass.geometry.size() != 1 ||
      pass.geometry[0].target[0] < fewest_encoded_pixels()) {
    return nullptr;
  }
  return std::make_unique<EncodeSweep>(pass, yuv, *colours);
}

}  // namespace texloom::cpu
