#include "gpu/launch/memory_traits.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "core/yuv.h"
#include "gpu/gather/prepared_copies.h"
#include "plan/backend.h"

namespace texloom::gpu {
namespace {

using detail::Native;

constexpr std::int64_t max_narrow_span = std::int64_t{1} << 30;
/// Stands for memory that nothing reads.
alignas(PitchedImage::address_alignment) constexpr std::byte nowhere{};

int alignment_of(std::int64_t bits) { return static_cast<int>((bits | 16) & -(bits | 16)); }

int pixel_bytes(const plan::Access& access) {
  return size_of(access.type) * (access.texture.format.is_decoded() ? 1 : access.channels);
}

/// A buffer is aligned, whatever its handle is.
std::int64_t address_of(const plan::Surface& surface, const TextureView& view) {
  const bool is_handle = view.device().backend().capabilities().has_handles;
  return surface.offset + (is_handle ? 0 : reinterpret_cast<std::intptr_t>(surface.data));
}

Form form_of(const plan::Surface& surface, const plan::Access& access) {
  const int size = size_of(access.type);
  const bool has_one_channel = pixel_bytes(access) == size;
  if (surface.x == pixel_bytes(access) && (has_one_channel || surface.channel == size)) {
    return Form::packed;
  }
  return surface.x == size ? Form::planar : Form::strided;
}

/// The strides that lead from one image's first row to another's.
std::int64_t outer_bits(const plan::Surface& surface, Form form) {
  return surface.image | surface.channel_plane | surface.slice |
         (form == Form::packed ? 0 : surface.channel);
}

int inner_axis_of(const plan::Surface& surface) {
  const auto distance = [](std::int64_t stride) {
    return stride == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(stride);
  };
  const std::array distances = {std::abs(surface.x), distance(surface.y), distance(surface.z)};
  return static_cast<int>(std::ranges::min_element(distances) - distances.begin());
}

AccessTraits traits_of(const TextureView& view, const plan::Access& access,
                       std::int64_t origin_bits) {
  const plan::Surface surface = plan::surface_of(view, access);
  const Native* native = view.planes()[0].native.get();
  const bool has_unused_components = native != nullptr && !access.texture.format.is_decoded() &&
                                     access.channels < native->shape.texel.components;
  const Form form = has_unused_components ? Form::strided : form_of(surface, access);
  const std::int64_t bits = address_of(surface, view) | surface.y | surface.z |
                            outer_bits(surface, form) | (origin_bits & -origin_bits) * surface.x;
  return {form, form == Form::strided ? size_of(access.type) : alignment_of(bits),
          surface.channel_plane != 0 && std::abs(surface.channel_plane) < std::abs(surface.x),
          form == Form::strided && native == nullptr ? inner_axis_of(surface) : 0};
}

AccessTraits chroma_traits(const TextureView& view, const plan::Access& access, const Yuv& yuv) {
  const plan::Surface u = plan::surface_of(view, access, 1);
  const plan::Surface v = plan::surface_of(view, access, 2);
  const int size = size_of(access.type);
  const auto bits = [&](const plan::Surface& plane) {
    return address_of(plane, view) | plane.y | plane.image;
  };
  if (u.x == size && v.x == size) return {Form::planar, alignment_of(bits(u) | bits(v))};
  const bool is_swapped = storage_of(yuv).is_swapped;
  const bool alternate = u.data == v.data && v.offset - u.offset == (is_swapped ? -size : size) &&
                         u.x == std::int64_t{2} * size &&
                         view.planes()[1].strides == view.planes()[2].strides;
  return alternate ? AccessTraits{Form::packed, alignment_of(bits(is_swapped ? v : u))}
                   : AccessTraits{};
}

bool is_wide(const TextureView& view) {
  const Extent& extent = view.description().extent;
  return std::ranges::any_of(view.planes(), [&](const Plane& plane) {
    if (plane.native) return extent.depth << plane.native->layer_bits() > max_narrow_span;
    const Strides& strides = plane.strides;
    return (extent.width - 1) * std::abs(strides.x) + (extent.height - 1) * std::abs(strides.y) +
               (extent.depth - 1) * std::abs(strides.z) +
               (extent.channels > 4 ? 0 : extent.channels - 1) * std::abs(strides.channel) >=
           max_narrow_span;
  });
}

struct FlatAxis {
  std::int64_t length;
  std::int64_t source;
  std::int64_t target;
};

/// Whether the axes, in some order, count through both sides' pixels without a gap.
bool are_one_row(std::span<const FlatAxis> axes, std::int64_t source, std::int64_t target) {
  for (auto left = std::ranges::count_if(axes, [](const FlatAxis& a) { return a.length > 1; });
       left > 0; --left) {
    const auto next = std::ranges::find_if(axes, [&](const FlatAxis& axis) {
      return axis.length > 1 && axis.source == source && axis.target == target;
    });
    if (next == axes.end()) return false;
    source *= next->length;
    target *= next->length;
  }
  return true;
}

void lower_to_pixel(AccessTraits& memory, const plan::Access& access) {
  const int usable = alignment_of(memory.alignment | pixel_bytes(access));
  memory.alignment =
      memory.form == Form::packed && usable > size_of(access.type) ? usable : size_of(access.type);
}

int channel_alignment_of(const TextureView& view, const plan::Access& access) {
  const plan::Surface surface = plan::surface_of(view, access);
  if (surface.channel_plane != pixel_bytes(access)) return 0;
  const std::int64_t slice = access.texture.layout.is_slices4() ? surface.slice : 0;
  return alignment_of(address_of(surface, view) |
                      (view.description().extent.width > 1 ? surface.x : 0) | surface.y |
                      surface.z | surface.image | slice |
                      channels_together(access) * surface.channel_plane);
}

int channel_alignment_of(const plan::Binding& binding, const plan::Pass& pass) {
  const auto* separable = std::get_if<plan::Separable>(&pass.taps);
  if (separable == nullptr || separable->factor == 0 || pass.channel_planes == 1 ||
      pass.mirrors() ||
      pass.source.texture.layout.is_slices4() != pass.target.texture.layout.is_slices4()) {
    return 0;
  }
  int alignment = channel_alignment_of(binding.target, pass.target);
  for (const TextureView& frame : binding.sources) {
    alignment = std::min(alignment, channel_alignment_of(frame, pass.source));
  }
  return alignment;
}

void find_copies(const plan::Pass& pass, const TextureView& source, MemoryTraits& memory) {
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  if (gather == nullptr || gather->filter != Filter::linear || pass.separate_sources) return;
  const detail::Prepared* prepared = source.prepared();
  memory.has_cells = prepared != nullptr && prepared->cells;
  if (!gather->allows_hardware) return;
  memory.has_image = prepared != nullptr && prepared->image;
  memory.is_pitched_image =
      !source.device().backend().capabilities().has_handles && pitched_image(source);
}

std::optional<NativeTraits> native_traits(const Plane& plane, bool may_be_surface, bool any_size) {
  if (!plane.native) return std::nullopt;
  const NativeShape& shape = plane.native->shape;
  const int alignment = any_size ? shape.texel.bytes() : alignment_of(shape.row_bytes());
  return NativeTraits{shape.kind, shape.texel,
                      may_be_surface && plane.native->surface_object ? alignment : 0};
}

/// Returns whether there are any.
bool find_natives(const plan::Binding& binding, bool any_size, MemoryTraits& memory) {
  const std::span<const Plane> planes = binding.sources[0].planes();
  if (!planes[0].native && !binding.target.planes()[0].native) return false;
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    memory.natives[plane] = native_traits(planes[plane], plane == 0, any_size);
  }
  // No store crosses the end of a row.
  memory.natives[native_target] = native_traits(binding.target.planes()[0], true, true);
  return true;
}

}  // namespace

bool MemoryTraits::stores_whole_pixels(const plan::Pass& pass) const {
  const std::optional<NativeTraits>& native = natives[native_target];
  return native && pass.channel_planes == 1 && native->texel.components > 1 &&
         (stores_single_texels() || native->texel.components > pass.target.channels);
}

std::int64_t channels_together(const plan::Access& access) {
  return access.texture.layout.is_slices4() ? 4 : access.texture.extent.channels;
}

bool has_parameters(const plan::Pass& pass, ir::Varies varies) {
  return std::ranges::any_of(pass.parameters, [&](const ir::Parameter& each) {
    return each.varies == varies ||
           (varies == ir::Varies::by_channel_plane && each.cell && each.cell->by_channel_plane);
  });
}

std::optional<std::size_t> array_of(const ir::Parameter& parameter, const plan::Pass& pass,
                                    const MemoryTraits& memory) {
  for (std::size_t i = 0; parameter.cell && i < pass.operands.size(); ++i) {
    if (memory.arrays[i] && pass.operands[i].slot == parameter.cell->slot) return i;
  }
  return std::nullopt;
}

Classifier::Classifier(const plan::Pass& pass) : pass_(pass) {
  for (const plan::Geometry& image : pass.geometry) origin_bits_ |= image.source.origin[0];
  if (!pass.is_pointwise() || pass.geometry_by_image || pass.mirrors() || pass.separate_sources ||
      pass.source.texture.format.is_decoded() || pass.ops.uses(ir::Op::position)) {
    return;
  }
  const bool varies = has_parameters(pass, ir::Varies::by_image) ||
                      has_parameters(pass, ir::Varies::by_channel_plane);
  most_flatness_ = varies ? Flatness::images : Flatness::all;
}

MemoryTraits Classifier::operator()(const plan::Binding& binding) const {
  MemoryTraits memory{.source = classify_source(binding.sources[0]),
                      .target = traits_of(binding.target, pass_.target, 0)};
  for (const TextureView& frame : binding.sources.subspan(1)) {
    const AccessTraits other = classify_source(frame);
    if (other.form != memory.source.form) memory.source.form = Form::strided;
    memory.source.alignment = std::min(memory.source.alignment, other.alignment);
  }
  if (const std::optional<Yuv>& yuv = pass_.target.texture.format.yuv; yuv && !pass_.any_size) {
    memory.target_chroma = chroma_traits(binding.target, pass_.target, *yuv);
  }
  if (pass_.mirror[0]) {
    memory.target.form = Form::strided;
    memory.target.alignment = size_of(pass_.target.type);
  }
  memory.wide_offsets = is_wide(binding.target) || std::ranges::any_of(binding.sources, is_wide);
  for (std::size_t i = 0; i < binding.operands.size(); ++i) {
    const TextureView* operand = binding.operands[i];
    if (operand == nullptr) continue;
    memory.wide_offsets = memory.wide_offsets || is_wide(*operand);
    if (pass_.operands[i].slot) memory.arrays[i] = operand->description().format.type;
  }
  memory.channel_alignment = channel_alignment_of(binding, pass_);
  find_copies(pass_, binding.sources[0], memory);
  const bool has_natives = find_natives(binding, pass_.any_size, memory);
  if (most_flatness_ != Flatness::rows && !has_natives) find_flatness(binding, memory);
  if (pass_.any_size) coarsen(memory);
  return memory;
}

// Each width has its own alignment. Only a long row has a good one whatever its length, and only
// sums over windows and gathers of bytes gain enough from whole words to have one more kernel.
void Classifier::coarsen(MemoryTraits& memory) const {
  const auto* stencil = std::get_if<plan::Stencil>(&pass_.taps);
  if (stencil != nullptr && stencil->rank() == nullptr && memory.source.alignment == 16 &&
      memory.target.alignment == 16) {
    return;
  }
  const bool keeps_words = std::holds_alternative<plan::Gather>(pass_.taps) &&
                           pass_.blends_bytes() && memory.source.alignment >= 4 &&
                           memory.target.alignment >= 4;
  lower_to_pixel(memory.source, pass_.source);
  lower_to_pixel(memory.target, pass_.target);
  for (AccessTraits* access : {&memory.source, &memory.target}) {
    if (keeps_words) access->alignment = std::max(access->alignment, 4);
  }
  if (memory.flatness == Flatness::rows) return;
  if (memory.flat_source_alignment < 16) memory.flat_source_alignment = size_of(pass_.source.type);
  if (memory.flat_target_alignment < 16) memory.flat_target_alignment = size_of(pass_.target.type);
}

// Frames of mixed sizes have mixed alignments, so a list is not worth more than one kernel.
AccessTraits Classifier::classify_source(const TextureView& view) const {
  AccessTraits source = traits_of(view, pass_.source, origin_bits_);
  if (pass_.separate_sources) lower_to_pixel(source, pass_.source);
  return source;
}

void Classifier::find_flatness(const plan::Binding& binding, MemoryTraits& memory) const {
  const plan::Surface from = plan::surface_of(binding.sources[0], pass_.source);
  const plan::Surface to = plan::surface_of(binding.target, pass_.target);
  const auto& [origin, size] = pass_.geometry[0].source;
  const std::array<FlatAxis, 5> axes = {
      {{size[0], from.x, to.x},
       {size[1], from.y, to.y},
       {size[2], from.z, to.z},
       {pass_.images(), from.image, to.image},
       {pass_.channel_planes, from.channel_plane, to.channel_plane}}};
  std::int64_t from_bits = address_of(from, binding.sources[0]) + origin[0] * from.x +
                           origin[1] * from.y + origin[2] * from.z;
  std::int64_t to_bits = address_of(to, binding.target);
  const bool has_forms = memory.source.form != Form::strided && memory.target.form != Form::strided;
  const bool has_channel_planes = pass_.channel_planes > 1;

  if (most_flatness_ == Flatness::all && from.slice == 4 * from.channel_plane &&
      to.slice == 4 * to.channel_plane &&
      (has_channel_planes ? are_one_row(axes, pixel_bytes(pass_.source), pixel_bytes(pass_.target))
                          : has_forms && are_one_row(axes, from.x, to.x))) {
    memory.flatness = Flatness::all;
    if (!has_channel_planes && memory.source.form == Form::planar) from_bits |= from.channel;
    if (!has_channel_planes && memory.target.form == Form::planar) to_bits |= to.channel;
  } else if (has_forms && are_one_row(std::span(axes).first(3), from.x, to.x)) {
    memory.flatness = Flatness::images;
    from_bits |= outer_bits(from, memory.source.form);
    to_bits |= outer_bits(to, memory.target.form);
  } else {
    return;
  }
  memory.flat_source_alignment = alignment_of(from_bits);
  memory.flat_target_alignment = alignment_of(to_bits);
}

MemoryTraits for_single_pixels(MemoryTraits memory, const plan::Pass& pass) {
  lower_to_pixel(memory.source, pass.source);
  lower_to_pixel(memory.target, pass.target);
  return memory;
}

DenseBinding::DenseBinding(const plan::Pass& pass) : target_(&nowhere, pass.target.texture) {
  TextureDescription source = pass.source.texture;
  if (pass.separate_sources) source.extent.batch = 1;
  sources_.assign(pass.separate_sources ? static_cast<std::size_t>(pass.images()) : 1,
                  TextureView(&nowhere, source));
  for (const plan::Operand& operand : pass.operands) {
    operands_.push_back(operand.slot ? nullptr : &lists_.emplace_back(&nowhere, operand.texture));
  }
}

plan::Binding DenseBinding::get() const {
  return {.sources = sources_, .target = target_, .operands = operands_, .parameters = parameters_};
}

}  // namespace texloom::gpu
