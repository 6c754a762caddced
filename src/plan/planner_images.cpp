// Images beside the present one: those of earlier steps, of the pipeline, and of a run.

#include "core/refuse.h"
#include "core/samples.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

/// `extents` has an entry for all images, or one for each. With `is_flat`, they serve every slice.
void require_present_size(const Binder& binder, std::string_view name,
                          const std::vector<Extent>& extents, bool is_flat) {
  const std::vector<Int3> sizes = binder.sizes();
  binder.require_count(name, extents[0].batch);
  for (std::int64_t i = 0; i < std::max(std::ssize(sizes), std::ssize(extents)); ++i) {
    const auto [width, height, depth] = of_image(sizes, i);
    const Extent& given = of_image(extents, i);
    if (given.width == width && given.height == height && (is_flat || given.depth == depth))
      continue;
    const auto text = [&](std::int64_t x, std::int64_t y, std::int64_t z) {
      return fmt::format("{}x{}{}", x, y, z != 1 ? fmt::format("x{}", z) : "");
    };
    refuse(binder.subject(), "{} must have the size of the image at this step, {}, got {}", name,
           text(width, height, depth), text(given.width, given.height, given.depth));
  }
}

Type exact_type(Type type) { return holds(Type::float32, type) ? type : Type::float32; }

}  // namespace

// Whether each pixel follows from the texel at its position in a plain texture.
bool Planner::is_source_itself() const {
  return !draft_.has_taps() && !draft_.mirrors() && !draft_.crops_source &&
         !draft_.separate_sources && !draft_.source.format.is_decoded() &&
         (!has_channel_planes() || draft_.labels.ops.empty());
}

int Planner::add_image(Operand operand) {
  if (images_ == ir::Texel::most_images) {
    refuse(step_, "a pipeline may read up to {} further images, got more", images_);
  }
  operand.image = images_;
  operands_.push_back(std::move(operand));
  return images_++;
}

// Steps on single pixels are done again where the image is read, which spares it a pass.
Kept Planner::keep() {
  (void)values();
  cut_boxes();
  if (!is_source_itself()) close_pass();
  bind([](Binder& binder) { binder.keep(); });
  Operand operand{.texture = draft_.source, .pass = source_};
  operand.image = add_image(operand);
  return {operand,        values(),      format_,     scale_,
          channel_count_, kept_count_++, sizes_vary_, has_picked_layers_};
}

void Planner::resume(const Kept& kept) {
  bind([index = kept.index](Binder& binder) { binder.resume(index); });
  draft_ = Draft(kept.operand.texture);
  draft_.reads_images = true;
  source_ = kept.operand.pass;
  sizes_vary_ = kept.sizes_vary;
  narrow({kept.format, kept.scale}, kept.pixel);
}

void Planner::admit_images() {
  cut_boxes();
  if (draft_.mirrors()) close_pass();
}

SideImage Planner::side_image(std::string_view name, const Kept& kept) {
  bind([name = std::string(name), index = kept.index,
        is_reordered = kept.has_picked_layers != has_picked_layers_](const Binder& binder) {
    const std::vector<Extent> extents = binder.kept(index);
    if (is_reordered && extents[0].batch != 1) {
      refuse(binder.subject(), "{} was kept before layers chose other images; keep it after", name);
    }
    require_present_size(binder, name, extents, false);
  });
  draft_.reads_images = true;
  const auto value = [kept](int channel) {
    const bool has_planes = std::ssize(kept.pixel) != kept.channels;
    const ir::Value& own = kept.pixel[has_planes ? 0 : channel];
    return substitute(std::span(&own, 1), [&](const ir::Node& node) -> std::optional<ir::Value> {
      if (node.op != ir::Op::input) return std::nullopt;
      const int read = has_planes ? channel : static_cast<int>(node.immediate);
      return ir::texel({kept.operand.image.value_or(0), read}, node.fits);
    })[0];
  };
  return {value, kept.channels, kept.format.order};
}

SideImage Planner::side_image(std::string_view name, const Array& image_or_parameter) {
  Operand operand;
  if (const std::string& parameter = image_or_parameter.parameter(); !parameter.empty()) {
    operand.argument = "@" + parameter;
    operand.texture = *take_list(operand.argument);
  } else {
    const Array& image = operand.held.emplace(image_or_parameter);
    operand.texture = TextureDescription::from_shape(
        {Type::float32, Encoding::plain, image.order()}, Layout(image.layout()), image.shape());
  }
  bind([name = std::string(name), operand](const Binder& binder) {
    const TextureDescription& image =
        operand.held ? operand.texture : binder.run().find(operand.argument)->description;
    require_present_size(binder, name, {image.extent}, !image.layout.has('d'));
  });
  draft_.reads_images = true;
  const Format format = operand.texture.format;
  const auto value = [format, image = add_image(operand)](int channel) {
    // The place of a channel tells colour from alpha.
    const ir::Value code = ir::texel({image, channel}, exact_type(format.type));
    return decode(Channels(4, code), format)[channel == 3 ? 3 : 0];
  };
  return {value, operand.texture.extent.channels, format.order};
}

void Planner::drop_channel_planes() {
  draft_.source.extent.channels = 1;
  channel_count_ = 1;
}

}  // namespace texloom::plan
