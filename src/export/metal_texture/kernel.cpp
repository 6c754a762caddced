// Fills in the texture template, `kernel.metal`, so that none of its macros is left.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/samples.h"
#include "export/metal_texture/pass.h"
#include "gpu/codegen/c_text.h"
#include "gpu/codegen/emit.h"
#include "gpu/codegen/files.h"

namespace texloom::exports {
namespace {

using TextureKind = MetalTexture::Kind;

std::string int3_of(const plan::Int3& vector) {
  return fmt::format("int3({})", fmt::join(vector, ", "));
}

std::string texture_type(const MetalTexture& texture, std::string_view access) {
  return fmt::format("{}<{}, access::{}>", texture.type_name(), texture.scalar(), access);
}

std::string size_term(const MetalTexture& texture, std::string_view name) {
  return fmt::format(
      "int3({0}.get_width(), {0}.get_height(), {1})", name,
      texture.kind == TextureKind::volume ? fmt::format("{}.get_depth()", name) : "1");
}

/// The arguments of a `read` or a `write` at `at`. `is_shared` if all images use the first.
std::string place_term(const MetalTexture& texture, std::string_view at, bool is_shared = false) {
  if (texture.kind == TextureKind::volume) return fmt::format("uint3({})", at);
  if (texture.kind == TextureKind::image) return fmt::format("uint2({0}.x, {0}.y)", at);
  const std::string slice = is_shared ? "layer.slice"
                            : texture.slices() == 1
                                ? "layer.image"
                                : fmt::format("layer.image * {} + layer.slice", texture.slices());
  return fmt::format("uint2({0}.x, {0}.y), uint({1})", at, slice);
}

/// A texel of a list, as the IR takes it.
std::string list_term(const MetalTexture& list, std::string_view name) {
  std::string texel = fmt::format("{}.read({})", name, place_term(list, "at"));
  if (list.type == Type::uint32) return fmt::format("int4(min({}, uint4(0x7FFFFFFF)))", texel);
  if (list.scalar() == "float" || list.scalar() == "int") return texel;
  return fmt::format("{}4({})", is_float(list.type) ? "float" : "int", texel);
}

bool is_cropped(const TexturePass& each) {
  const Extent& extent = each.source.extent;
  return each.pass.geometry[0].source !=
         plan::Region{.size = {extent.width, extent.height, extent.depth}};
}

bool is_placed(const plan::Geometry& geometry) {
  return geometry.placement != plan::Region{.size = geometry.target};
}

bool picks_nearest(const TexturePass& each) {
  return each.resampling.filter == Filter::nearest || (each.is_direct && !each.source.is_unorm);
}

class TemplateFiller {
 public:
  explicit TemplateFiller(const TexturePass& each)
      : each_(each), pass_(each.pass), geometry_(pass_.geometry[0]) {}

  std::string fill() && {
    const TextureFunctions functions = texture_functions(each_);
    set("INLINE", "static");
    flag("HAS_OPS", functions.has_ops);
    flag("HAS_IGNORE", functions.has_ignore);
    flag("TIES_TO_EVEN", each_.gather != nullptr && each_.gather->ties_to_even);
    set("PASS_FUNCTIONS", functions.code.substr(0, functions.code.find_last_not_of('\n') + 1));
    set_texels();
    set_bindings();
    set_threads();
    flag("IS_RESIZE", each_.separable != nullptr);
    flag("IS_MEDIAN", each_.stencil != nullptr);
    flag("IS_GATHER", each_.gather != nullptr);
    set_border(each_.gather != nullptr    ? each_.gather->border
               : each_.stencil != nullptr ? each_.stencil->border
                                          : Border::clamp);
    if (each_.separable != nullptr) {
      set_resize();
    } else if (each_.stencil != nullptr) {
      set_median(*each_.stencil);
    } else if (each_.gather != nullptr) {
      set_gather(*each_.gather);
    }

    std::string text = gpu::expand_includes(gpu::kernel_file("export/metal_texture/kernel.metal"));
    const std::string resolved = gpu::resolve_conditionals(text, macros_);
    text.clear();
    for (const std::string_view line : gpu::lines_of(resolved)) {
      if (line.find("clang-format") == std::string_view::npos) text += line;
    }
    return gpu::replace_names(text, macros_);
  }

 private:
  template <class Value>
  void set(const std::string& name, const Value& value) {
    macros_[name] = fmt::format("{}", value);
  }
  void flag(const std::string& name, bool value) { set(name, value ? 1 : 0); }

  bool is_layered() const { return each_.gather != nullptr && each_.gather->layered; }
  bool shares_source() const {
    return !is_layered() && each_.source.extent.batch < each_.target.extent.batch;
  }

  void set_texels() {
    const MetalTexture& source = each_.source;
    const MetalTexture& target = each_.target;
    set("SCALAR", each_.scalar());
    set("TEXEL", fmt::format("{}4", each_.scalar()));
    set("TARGET_SCALAR", target.scalar());
    set("TARGET_TEXEL", fmt::format("{}4", target.scalar()));
    flag("HAS_DECODE", pass_.decode.has_value());
    flag("HAS_PADDING", !pass_.padding.empty());
    flag("READS_CODES", !each_.is_direct && source.is_unorm);
    flag("WRITES_CODES", !each_.is_direct && target.is_unorm);
    flag("WRITES_INTEGERS", !each_.is_direct && !is_float(target.type));
    flag("WRITES_HALVES", !each_.is_direct && target.type == Type::float16);
    flag("TARGET_IS_INT32", target.type == Type::int32);
    if (source.is_unorm) set("SOURCE_UNIT", float_literal(highest(source.type)));
    if (!is_float(target.type)) {
      set("TARGET_LOWEST", float_literal(lowest(target.type)));
      set("TARGET_HIGHEST", float_literal(highest(target.type)));
    }
    const std::optional<Yuv>& yuv = pass_.source.texture.format.yuv;
    flag("IS_YUV", yuv.has_value());
    if (!yuv) return;
    flag("CHROMA_IS_BLENDED", yuv->chroma != Yuv::Chroma::nearest);
    flag("CHROMA_IS_CENTRED", yuv->chroma == Yuv::Chroma::center);
    flag("U_INDEX", yuv->packing == Yuv::Packing::nv21);
    flag("V_INDEX", yuv->packing != Yuv::Packing::nv21);
  }

  void set_bindings() {
    int slot = each_.chroma ? 2 : 1;
    set("SOURCE_TEXTURE", texture_type(each_.source, "read"));
    set("SOURCE_SIZE", size_term(each_.source, "source"));
    set("SOURCE_READ",
        fmt::format("source.read({})", place_term(each_.source, "at", shares_source())));
    set("TARGET_TEXTURE", texture_type(each_.target, "write"));
    set("TARGET_SLOT", slot++);
    set("TARGET_SIZE", size_term(each_.target, "target"));
    set("TARGET_WRITE",
        fmt::format("target.write(texel, {})",
                    place_term(each_.target, repeats_each_texel(each_) ? "at" : "position")));
    const auto set_list = [&](const std::string& macro, std::string_view name,
                              const std::optional<MetalTexture>& list) {
      flag("HAS_" + macro, list.has_value());
      if (!list) return;
      set(macro + "_TEXTURE", texture_type(*list, "read"));
      set(macro + "_SLOT", slot++);
      set(macro + "_SIZE", size_term(*list, name));
      set(macro + "_READ", list_term(*list, name));
    };
    set_list("POINTS", "points", each_.points);
    set_list("LAYERS", "layers", each_.layers);
    flag("HAS_PARAMETERS", !each_.named.empty());
  }

  /// When a thread has nothing to do, whatever the sizes of the textures are.
  std::vector<std::string> outside_tests() const {
    std::vector<std::string> tests;
    const bool repeats = repeats_each_texel(each_);
    if (!repeats) tests.emplace_back("any(position >= target_size)");
    if (repeats || std::holds_alternative<plan::Point>(pass_.taps)) {
      tests.emplace_back("any(position >= size)");
    } else if (is_cropped(each_)) {
      tests.emplace_back("any(size < 1)");
    }
    if (each_.target.kind != TextureKind::array) return tests;
    const auto beyond = [&](const std::optional<MetalTexture>& texture, std::string_view name,
                            std::string_view slice) {
      if (!texture || texture->kind != TextureKind::array) return;
      tests.push_back(fmt::format("{} >= {}.get_array_size()", slice, name));
    };
    beyond(each_.target, "target", "id.z");
    if (!is_layered()) {
      beyond(each_.source, source_name(), shares_source() ? "uint(layer.slice)" : "id.z");
      beyond(each_.chroma, "chroma", "id.z");
    }
    beyond(each_.points, "points", "uint(layer.image)");
    beyond(each_.layers, "layers", "uint(layer.image)");
    const auto by_image = [](const ir::Parameter& p) { return p.varies == ir::Varies::by_image; };
    if (std::ranges::any_of(pass_.parameters, by_image)) {
      tests.push_back(fmt::format("layer.image >= {}", pass_.images()));
    }
    return tests;
  }

  std::string_view source_name() const { return each_.chroma ? "luma" : "source"; }

  void set_threads() {
    const MetalTexture& target = each_.target;
    const std::int64_t slices = target.slices();
    set("THREAD_IMAGE", target.kind != TextureKind::array ? "0"
                        : slices == 1                     ? "int(id.z)"
                                                          : fmt::format("int(id.z) / {}", slices));
    set("THREAD_SLICE", slices == 1 ? "0" : fmt::format("int(id.z) % {}", slices));
    set("THREAD_POSITION", target.kind == TextureKind::array ? "int3(id.x, id.y, 0)" : "int3(id)");
    set("IS_OUTSIDE", fmt::format("{}", fmt::join(outside_tests(), " ||\n      ")));

    const std::string size = size_term(each_.source, source_name());
    flag("IS_CROPPED", is_cropped(each_));
    set("SOURCE_ORIGIN", int3_of(geometry_.source.origin));
    set("REGION_SIZE", is_cropped(each_)
                           ? fmt::format("min({},\n      {} - {})", int3_of(geometry_.source.size),
                                         size, int3_of(geometry_.source.origin))
                           : size);
    flag("IS_PLACED", is_placed(geometry_));
    set("PLACEMENT_ORIGIN", int3_of(geometry_.placement.origin));
    set("PLACEMENT_SIZE", int3_of(geometry_.placement.size));
    const int factor = repeats_each_texel(each_) ? each_.separable->factor : 0;
    plan::Int3 factors{1, 1, 1};
    std::fill_n(factors.begin(), pass_.source.texture.layout.spatial_rank(), factor);
    set("FACTOR", factor);
    set("FACTORS", int3_of(factors));
  }

  void set_border(Border border) {
    for (const auto& [name, value] : gpu::border_macros(border)) set(name, value);
  }

  void set_resize() {
    const plan::Resampling& resampling = each_.resampling;
    flag("HAS_INDEX_TABLES", has_index_tables(each_));
    flag("IS_NEAREST", picks_nearest(each_));
    flag("IS_AREA", resampling.filter == Filter::area);
    flag("ALIGN_CENTER", resampling.align == Align::center);
    flag("ALIGN_ORIGIN", resampling.align == Align::origin);
    set("RADIUS", resampling.filter == Filter::linear  ? 1
                  : resampling.filter == Filter::cubic ? 2
                                                       : 3);
    set("CUBIC_A", float_literal(resampling.cubic_a));
  }

  void set_median(const plan::Stencil& stencil) {
    const bool is_unsigned = each_.scalar() == "uint";
    const bool is_integer = each_.scalar().ends_with("int");
    flag("TEXEL_IS_FLOAT", !is_integer);
    set("KEY", is_unsigned ? "uint" : "int");
    set("LOWEST_KEY", is_unsigned ? "0u" : "-0x7FFFFFFF - 1");
    set("HIGHEST_KEY", is_unsigned ? "0xFFFFFFFFu" : "0x7FFFFFFF");
    set("WINDOW", int3_of(stencil.footprint));
    set("SAMPLES", stencil.footprint[0] * stencil.footprint[1] * stencil.footprint[2]);
    set("COMPONENTS", pass_.channel_planes > 1 ? 4 : pass_.tap_channels());
    flag("HAS_THRESHOLD", stencil.threshold().has_value());
    const double threshold = stencil.threshold().value_or(0);
    set("THRESHOLD", is_integer
                         ? fmt::format("{}u", stored_bits(std::floor(threshold), Type::uint32))
                         : float_literal(threshold));
  }

  void set_gather(const plan::Gather& gather) {
    const int first = gather.filter == Filter::cubic ? -1 : 0;
    const int last = gather.filter == Filter::nearest ? 0 : 1 - first;
    const int rank = pass_.source.texture.layout.spatial_rank();
    set("TAPS", last - first + 1);
    for (int axis = 0; axis < 3; ++axis) {
      const std::string suffix = axis == 0 ? "" : axis == 1 ? "_Y" : "_Z";
      set("FIRST_TAP" + suffix, axis < rank ? first : 0);
      set("LAST_TAP" + suffix, axis < rank ? last : 0);
    }
    flag("INTEGER_COORDINATES", gather.integer);
    set("COORDINATES", gather.integer ? "int3" : "float3");
    if (gather.cubic_a) {
      set("CUBIC_A",
          float_literal(std::bit_cast<float>(pass_.parameters[*gather.cubic_a].words[0])));
    }
    flag("IS_LAYERED", gather.layered);
    const std::int64_t slices = each_.source.slices();
    set("SOURCE_IMAGES", each_.source.kind != TextureKind::array
                             ? "1"
                             : fmt::format("int({}.get_array_size()){}", source_name(),
                                           slices == 1 ? "" : fmt::format(" / {}", slices)));
  }

  const TexturePass& each_;
  const plan::Pass& pass_;
  const plan::Geometry& geometry_;
  gpu::Replacements macros_;
};

}  // namespace

bool repeats_each_texel(const TexturePass& each) {
  return each.separable != nullptr && each.separable->factor > 0 && picks_nearest(each) &&
         !is_placed(each.pass.geometry[0]) && !each.pass.ops.uses(ir::Op::position);
}

bool has_index_tables(const TexturePass& each) {
  return picks_nearest(each) && (each.resampling.like || each.resampling.filter != Filter::nearest);
}

std::string texture_kernel(const TexturePass& each) { return TemplateFiller(each).fill(); }

}  // namespace texloom::exports
