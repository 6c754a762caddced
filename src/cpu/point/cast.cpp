// The kernel of a `plan::Cast`.

#include "cpu/methods.h"
#include "cpu/pixels/exact.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

class CastWorker {
 public:
  /// `together` channel planes lie side by side in both textures, and go as one row.
  CastWorker(const plan::Pass& pass, const plan::Binding& binding, std::int64_t together,
             Arena& /*arena*/)
      : pass_(pass), binding_(binding), together_(together) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    source_ = source_pixels(pass_, binding_, image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
  }

  void run(const Tile& tile) const {
    for (plan::Int3 start = tile.start; start[1] < tile.start[1] + tile.height; ++start[1]) {
      cast_samples(pass_.source.texture.format, source_.at(start), source_.strides[0] / together_,
                   pass_.target.texture.format, target_.at(start), target_.strides[0] / together_,
                   static_cast<int>(tile.width * together_));
    }
  }

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  std::int64_t together_;
  Pixels source_;
  Pixels target_;
};

class CastRunner final : public Runner {
 public:
  explicit CastRunner(const plan::Pass& pass) : pass_(pass) {}

  bool run(const plan::Binding& binding) const override {
    const std::int64_t planes = pass_.channel_planes;
    const bool joins = planes < 1024 && !pass_.separate_sources &&
                       packs_channel_planes(binding.sources[0], pass_.source, planes) &&
                       packs_channel_planes(binding.target, pass_.target, planes);
    const std::int64_t together = joins ? planes : 1;
    run_tiles<CastWorker>(Tiling(pass_, binding, {.joins_channel_planes = joins}),
                          0.6 * static_cast<double>(together), pass_, binding, together);
    return true;
  }

 private:
  const plan::Pass& pass_;
};

}  // namespace

std::unique_ptr<Runner> point_cast(const plan::Pass& pass) {
  return std::make_unique<CastRunner>(pass);
}

}  // namespace texloom::cpu
