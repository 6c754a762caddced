// The general kernel for a pass to YUV.

#include "core/yuv.h"
#include "cpu/blocks/encoding.h"
#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

class BlocksWorker {
 public:
  BlocksWorker(const PassCode& code, const Yuv& yuv, const plan::Binding& binding, Arena& arena)
      : pass_(code.pass),
        binding_(binding),
        storage_(storage_of(yuv)),
        before_{is_cosited(yuv, 0) ? 1 : 0, is_cosited(yuv, 1) ? 1 : 0},
        reader_(code, binding, arena),
        ops_(code.ops, arena),
        sums_(take_channels(arena, 2, max_run + 2 * max_vector)),
        codes_(take_row(arena)),
        staging_(take_channels(arena, 1)) {}

  void select(std::int64_t image, std::int64_t /*channel_plane*/) {
    reader_.select(image, 0);
    ops_.select(pass_, &binding_, image, 0);
    for (int plane = 0; plane < 3; ++plane) {
      planes_[plane] = Pixels(plan::surface_of(binding_.target, pass_.target, plane), image, 0);
    }
  }

  /// It takes the blocks that start in the tile.
  void run(const Tile& tile) {
    const std::int64_t right = tile.start[0] + tile.width;
    // A run leaves room for the pixel before it.
    const int step = max_run - max_vector * before_[0];
    for (std::int64_t y = tile.start[1]; y < tile.start[1] + tile.height; ++y) {
      if (y % (1 << storage_.shifts[1]) != 0) continue;
      for (std::int64_t x = tile.start[0]; x < right; x += step) {
        write_blocks(x, y, std::min(run_length(right - x), step));
      }
    }
  }

 private:
  /// What a pixel weighs along an axis, `offset` from the block's first.
  float weight(int axis, int offset) const {
    return storage_.shifts[axis] == 0 ? 1 : before_[axis] == 1 && offset != 0 ? 0.25F : 0.5F;
  }

  void write_blocks(std::int64_t x, std::int64_t y, int count) {
    const int lead = x > 0 ? before_[0] : 0;
    for (int j = -before_[1]; j < 1 << storage_.shifts[1]; ++j) {
      const plan::Int3 start{x - lead, std::max<std::int64_t>(y + j, 0), 0};
      const Channels yuv = ops_.run(reader_.read(start, lead + count), start, lead + count);
      if (j >= 0) store(0, yuv[0] + lead, {x, y + j, 0}, count);
      for (int plane = 0; plane < 2; ++plane) {
        add_weighted(yuv[1 + plane], weight(1, j), j == -before_[1], sums_[plane] + 1 - lead,
                     lead + count);
      }
    }
    const int blocks = count >> storage_.shifts[0];
    for (int plane = 0; plane < 2; ++plane) {
      float* sums = sums_[plane] + 1;
      if (lead == 0) sums[-1] = sums[0];
      if (storage_.shifts[0] == 1) {
        halve_chroma(sums, before_[0] == 1, codes_, blocks);
        sums = codes_;
      }
      store(1 + plane, sums, {x >> storage_.shifts[0], y >> storage_.shifts[1], 0}, blocks);
    }
  }

  void store(int plane, const float* codes, const plan::Int3& start, int count) {
    const Type type = pass_.target.type;
    if (storage_.bits > 8) {
      align_codes(codes, storage_.bits, storage_.padding_bits, codes_, count);
      codes = codes_;
    }
    store_pixels(type, {codes}, staging_, planes_[plane].at(start),
                 shape_of(planes_[plane], type, 1), count);
  }

  const plan::Pass& pass_;
  const plan::Binding& binding_;
  const YuvStorage& storage_;
  /// Along x and y: 1 if a block weighs the pixel before it.
  std::array<int, 2> before_;
  RowReader reader_;
  Interpreter ops_;
  MutableChannels sums_;
  float* codes_;
  MutableChannels staging_;
  std::array<Pixels, 3> planes_;
};

class BlocksRunner final : public Runner {
 public:
  explicit BlocksRunner(const plan::Pass& pass) : code_(pass) {}

  bool run(const plan::Binding& binding) const override {
    const plan::Pass& pass = code_.pass;
    run_tiles<BlocksWorker>(Tiling(pass, binding, {.min_height = 2}),
                            code_.load_nanoseconds() + code_.store_nanoseconds(), code_,
                            pass.target.texture.format.yuv.value_or(Yuv{}), binding);
    return true;
  }

 private:
  PassCode code_;
};

}  // namespace

std::unique_ptr<Runner> blocks_general(const plan::Pass& pass) {
  return std::make_unique<BlocksRunner>(pass);
}

}  // namespace texloom::cpu
