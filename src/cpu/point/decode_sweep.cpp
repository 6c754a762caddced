// The fast path from 8-bit YUV or Bayer to packed 8-bit colours, in one sweep.

#include "cpu/methods.h"
#include "cpu/pixels/decoded_bytes.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

class DecodeWorker {
 public:
  DecodeWorker(const plan::Pass& pass, const DecodedRows& rows, const plan::Binding& binding,
               Arena& /*arena*/)
      : pass_(pass), rows_(rows), binding_(binding) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    rows_.select(binding_, image);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
  }

  void run(const Tile& tile) const {
    const std::int64_t top = pass_.geometry[0].source.origin[1] - tile.placement.origin[1];
    for (std::int64_t y = tile.start[1]; y < tile.start[1] + tile.height; ++y)
      rows_.decode(top + y, target_.at({0, y, 0}));
  }

 private:
  const plan::Pass& pass_;
  DecodedRows rows_;
  const plan::Binding& binding_;
  Pixels target_;
};

class DecodeSweep final : public Runner {
 public:
  DecodeSweep(const plan::Pass& pass, const DecodedRows& rows) : pass_(pass), rows_(rows) {}

  bool run(const plan::Binding& binding) const override {
    if (!rows_.takes(binding)) return false;
    run_tiles<DecodeWorker>(Tiling(pass_, binding, {.pixels = 16384, .whole_rows = true}), 0.2,
                            pass_, rows_, binding);
    return true;
  }

 private:
  const plan::Pass& pass_;
  DecodedRows rows_;
};

}  // namespace

std::unique_ptr<Runner> point_decode_sweep(const plan::Pass& pass) {
  if (!pass.padding.empty()) return nullptr;
  const auto& [source, placement, target] = pass.geometry[0];
  const auto rows = DecodedRows::find(pass, source.origin[0] - placement.origin[0], target[0]);
  return rows ? std::make_unique<DecodeSweep>(pass, *rows) : nullptr;
}

}  // namespace texloom::cpu
