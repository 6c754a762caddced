#include "export/texture/pass.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/footprint.h"
#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "core/yuv.h"

namespace texloom::exports {
namespace {

constexpr std::int64_t max_median_side = 5;
constexpr std::int64_t max_median_samples = 27;

void serve_if(bool is_served, std::string_view what) {
  if (!is_served) refuse("export", "the texture form does not serve {}; use the buffer form", what);
}

void check_served(const TexturePass& each) {
  serve_if(!each.pass.separate_sources && !each.pass.geometry_by_image, "a list of frames");
  serve_if(!each.pass.mirrors(), "flip");
  serve_if(each.gather == nullptr || !each.gather->samples, "a warp with antialias");
  serve_if(each.gather == nullptr || !each.gather->wraps, "a panorama that wraps");
  const auto is_in_slot = [](const ir::Parameter& number) { return number.cell.has_value(); };
  serve_if(std::ranges::none_of(each.pass.parameters, is_in_slot),
           "numbers for each of more than four channels");
  const Filter filter = each.resampling.filter;
  serve_if(!each.resampling.antialias || filter == Filter::nearest || filter == Filter::area,
           "a resize with antialias");
  if (each.points && each.points->texel.type == Type::uint32 && each.gather->integer) {
    const Border border = each.gather->border;
    serve_if(border == Border::constant || border == Border::clamp,
             fmt::format("uint32 points with the border {}", name_of(border)));
  }
  if (each.stencil != nullptr) {
    const auto [x, y, z] = each.stencil->window;
    serve_if(std::max({x, y, z}) <= max_median_side && x * y * z <= max_median_samples,
             fmt::format("a median above 5x5 or 3x3x3, such as {}", each.pass.labels.taps));
  }
}

/// Comes before all that looks at the pass's textures.
const plan::Pass& with_served_shape(const plan::Pass& pass) {
  serve_if(!std::holds_alternative<plan::Cast>(pass.taps),
           "convert from or to a wide or big-endian type");
  serve_if(std::ranges::none_of(pass.operands,
                                [](const plan::Operand& o) { return o.image.has_value(); }),
           "a second image, which ignore needs too on a blur or an area");
  if (const auto* separable = std::get_if<plan::Separable>(&pass.taps)) {
    serve_if(!separable->resampling.block, "downsample");
  }
  if (const auto* stencil = std::get_if<plan::Stencil>(&pass.taps)) {
    const plan::RankReducer* rank = stencil->rank();
    serve_if(rank != nullptr && rank->percent == 50 && stencil->footprint.empty(),
             pass.labels.taps);
  }
  return pass;
}

/// Plane 0 is the luma, and plane 1 holds both U and V.
TextureResource source_texture(gpu::Language language, const TextureDescription& source,
                               int plane) {
  serve_if(!source.format.sensor, "a raw frame");
  if (!source.format.yuv) return {language, "source", source};
  const Yuv& yuv = *source.format.yuv;
  serve_if(storage_of(yuv).arrangement == YuvStorage::Arrangement::paired, name_of(yuv.packing));
  serve_if(yuv.chroma != Yuv::Chroma::topleft, "chroma topleft");
  Extent extent = plane_extent(source, plane);
  extent.channels = plane + 1;
  return {language, "source", {{source.format.type, Encoding::unorm}, "nhwc", extent}};
}

bool can_be_direct(const TexturePass& each) {
  const plan::Pass& pass = each.pass;
  if (each.source.texel.type != each.target.texel.type ||
      each.source.is_unorm() != each.target.is_unorm() || pass.decode) {
    return false;
  }
  // A filter that happens to have one tap at these sizes blends at others.
  if (!each.source.is_unorm()) {
    return pass.copies_bits &&
           (each.separable == nullptr || each.resampling.filter == Filter::nearest ||
            !holds(Type::float32, each.source.texel.type));
  }
  const bool compares =
      (each.gather != nullptr && each.gather->ignore) ||
      (each.stencil != nullptr && (each.stencil->ignore || each.stencil->threshold()));
  return !compares && (pass.copies_bits || pass.ops_are_identity());
}

}  // namespace

TexturePass::TexturePass(const plan::Pass& sized, gpu::Language language)
    : pass(with_served_shape(sized)),
      geometry(pass.geometry[0]),
      language(language),
      separable(std::get_if<plan::Separable>(&pass.taps)),
      gather(std::get_if<plan::Gather>(&pass.taps)),
      stencil(std::get_if<plan::Stencil>(&pass.taps)),
      resampling(separable != nullptr ? separable->resampling : plan::Resampling()),
      source(source_texture(language, pass.source.texture, 0)),
      target(language, "output", pass.target.texture),
      is_direct(can_be_direct(*this)) {
  if (pass.source.texture.format.yuv) chroma = source_texture(language, pass.source.texture, 1);
  if (gather != nullptr && gather->points)
    points.emplace(language, "points", *pass.list(gather->points));
  if (gather != nullptr && gather->layers)
    layers.emplace(language, "layers", *pass.list(gather->layers));
  for (int index = 0; index < std::ssize(pass.parameters); ++index) {
    const ir::Parameter& number = pass.parameters[index];
    if (number.name.starts_with(plan::lens_prefix)) {
      lens[number.name.substr(plan::lens_prefix.size())] = number.words[0];
    } else if (!number.name.empty()) {
      named.push_back(index);
    }
  }
  check_served(*this);
}

bool TexturePass::is_cropped() const {
  const Extent& extent = source.extent;
  return geometry.source != plan::Region{.size = {extent.width, extent.height, extent.depth}};
}

bool TexturePass::picks_nearest() const {
  return resampling.filter == Filter::nearest || (is_direct && !source.is_unorm());
}

bool TexturePass::repeats_each_texel() const {
  return separable != nullptr && separable->factor > 0 && picks_nearest() && !is_placed() &&
         !pass.ops.uses(ir::Op::position);
}

std::string TexturePass::image_term() const {
  if (target.kind != NativeKind::array) return "0";
  return target.slices() == 1 ? "layer" : fmt::format("layer / {}", target.slices());
}

std::string TexturePass::slice_term() const {
  return target.slices() == 1 ? "0" : fmt::format("layer % {}", target.slices());
}

}  // namespace texloom::exports
