// A gather that reads much of a YUV or a sensor's frame. Each frame is decoded once into scratch
// memory, and gathered from there while the cache holds it.

#include <algorithm>

#include "core/planes.h"
#include "cpu/methods.h"
#include "plan/draft.h"

namespace texloom::cpu {
namespace {

/// How many texels can be decoded in rows in the time that the taps of one result take.
std::int64_t texels_for_a_result(const plan::Pass& pass) {
  const std::int64_t taps = plan::taps_of(std::get<plan::Gather>(pass.taps).filter);
  if (pass.source.texture.format.sensor) return 16 * taps * taps;
  return has_plain_yuv(pass) && taps == 2 ? 4 : 2 * taps * taps;
}

/// Whether a pass for one image serves each of them.
bool treats_images_alike(const plan::Pass& pass) {
  const auto is_shared = [](const ir::Parameter& each) {
    return each.cell || each.words.size() == 1;
  };
  const auto has_one_list = [](const plan::Operand& each) {
    return each.slot || each.texture.extent.batch == 1;
  };
  return pass.geometry.size() == 1 && !pass.separate_sources && !pass.layer &&
         !std::get<plan::Gather>(pass.taps).layered &&
         std::ranges::all_of(pass.parameters, is_shared) &&
         std::ranges::all_of(pass.operands, has_one_list);
}

TextureDescription decoded_image(const plan::Pass& pass) {
  const plan::Int3& size = pass.geometry[0].source.size;
  return {pass.source.type,
          "hwc",
          {.width = size[0], .height = size[1], .channels = pass.source.channels}};
}

std::shared_ptr<plan::Pass> decoding_of(const plan::Pass& pass) {
  TextureDescription frame = pass.source.texture;
  frame.extent.batch = 1;
  plan::Channels channels;
  for (int channel = 0; channel < pass.source.channels; ++channel)
    channels.push_back(ir::input(channel));
  auto decoding =
      std::make_shared<plan::Pass>(plan::Draft(frame).finish(channels, decoded_image(pass)));
  const plan::Region& region = pass.geometry[0].source;
  decoding->geometry = {{region, {.size = region.size}, region.size}};
  return decoding;
}

std::shared_ptr<plan::Pass> gathering_of(const plan::Pass& pass) {
  auto gathering = std::make_shared<plan::Pass>(pass);
  gathering->source.texture = decoded_image(pass);
  gathering->target.texture.extent.batch = 1;
  gathering->geometry[0].source.origin = {};
  gathering->decode.reset();
  gathering->decodes_format_only = false;
  gathering->mirror = {};
  return gathering;
}

class DecodedFirst final : public Runner {
 public:
  explicit DecodedFirst(const plan::Pass& pass)
      : pass_(pass),
        decoding_(choose_method(decoding_of(pass), true)),
        gathering_(choose_method(gathering_of(pass), true)) {}

  bool run(const plan::Binding& binding) const override {
    const TextureView decoded(static_cast<std::byte*>(binding.scratch) + binding.scratch_offset,
                              decoded_image(pass_));
    for (std::int64_t image = 0; image < pass_.images(); ++image) {
      if (image < binding.sources[0].description().extent.batch) {
        const TextureView frame = some_images(binding.sources[0], image, 1);
        decoding_->run(
            {.sources = {&frame, 1}, .target = decoded, .parameters = binding.parameters});
      }
      gathering_->run({{&decoded, 1},
                       some_images(binding.target, image, 1),
                       binding.operands,
                       binding.slots,
                       binding.first_image + image,
                       binding.parameters});
    }
    return true;
  }

  std::string remarks() const override { return ", then " + gathering_->method(); }
  std::int64_t scratch_bytes() const override { return decoded_image(pass_).dense_bytes(); }
  std::int64_t held_bytes() const override { return gathering_->held_bytes(); }

 private:
  const plan::Pass& pass_;
  std::unique_ptr<detail::Kernel> decoding_;
  std::unique_ptr<detail::Kernel> gathering_;
};

}  // namespace

std::unique_ptr<Runner> gather_decoded_first(const plan::Pass& pass) {
  if (!pass.decodes_format_only || !treats_images_alike(pass)) return nullptr;
  const plan::Geometry& geometry = pass.geometry[0];
  const plan::Int3 results = geometry.visible_results().size;
  if (geometry.source.size[0] * geometry.source.size[1] >
      results[0] * results[1] * texels_for_a_result(pass))
    return nullptr;
  return std::make_unique<DecodedFirst>(pass);
}

}  // namespace texloom::cpu
