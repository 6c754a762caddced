#include "api/natives.h"

#include <algorithm>
#include <deque>

#include "core/arithmetic.h"
#include "core/footprint.h"
#include "core/refuse.h"

namespace texloom {
namespace detail {
namespace {

/// Whether the rows and images of a plane are rows and layers of its texture.
bool is_box(const TextureView& view, int index) {
  const Plane& plane = view.planes()[index];
  const NativeShape& shape = plane.native->shape;
  const Strides& strides = plane.strides;
  const Extent extent = plane_extent(view.description(), index);
  const std::int64_t row = shape.row_bytes();
  const std::int64_t layer = shape.layer_bytes();
  return plane.native->layer_bits() <= 32 && strides.x > 0 && strides.y == row &&
         plane.offset % row + (extent.width - 1) * strides.x < row &&
         plane.offset % layer / row + extent.height <= shape.height &&
         (extent.depth == 1 || strides.z == layer) &&
         (extent.batch == 1 || (strides.image >= 0 && strides.image % layer == 0));
}

/// Whether its pixels are the texture's.
bool has_own_pixels(const TextureView& view) {
  if (view.description().format.is_decoded()) return false;
  const Plane& plane = view.planes()[0];
  const Native& native = *plane.native;
  const TexelFormat& texel = native.shape.texel;
  const TextureDescription& description = view.description();
  return description.extent.channels == native.channels &&
         size_of(description.format.type) == size_of(texel.type) &&
         plane.offset % texel.bytes() == 0 && plane.strides.x == texel.bytes() &&
         plane.strides.channel == size_of(texel.type) &&
         (native.channels <= 4 ||
          (description.layout.is_slices4() && plane.strides.slice == native.shape.layer_bytes()));
}

bool is_whole_texture(const TextureView& view) {
  if (!has_own_pixels(view)) return false;
  const Extent& extent = view.description().extent;
  const NativeShape& shape = view.planes()[0].native->shape;
  return extent.samples() / extent.channels * ceil_div(extent.channels, 4) ==
         shape.width * shape.height * shape.layers;
}

bool is_read_in_place(const TextureView& source, const Schedule& schedule, const Call& call) {
  if (!is_native(source)) return true;
  const Native* first = source.planes()[0].native.get();
  if (schedule.takes_source_apart() ||
      (first != nullptr && first->has_slow_taps && schedule.gathers_every_texel()))
    return false;
  for (int index = 0; index < std::ssize(source.planes()); ++index) {
    const Plane& plane = source.planes()[index];
    if (!plane.native || !plane.native->is_read_by_kernels || !is_box(source, index) ||
        plane.data == call.target.planes()[0].data) {
      return false;
    }
  }
  return call.sources.size() == 1 &&
         (source.description().format.is_decoded() || has_own_pixels(source));
}

// More than four channels are written one by one, and only a surface takes a part of a texel. The
// pass that clears a last slice's padding would take its channels for whole texels.
bool is_written_in_place(const TextureView& target, const Schedule& schedule) {
  if (target.description().format.yuv || schedule.takes_target_apart()) return !is_native(target);
  const Native* native = target.planes()[0].native.get();
  return native == nullptr ||
         (native->is_written_by_kernels && is_box(target, 0) && has_own_pixels(target) &&
          (native->channels <= 4 || (native->surface_object && native->channels % 4 == 0)));
}

/// Dense copies of textures, side by side in one buffer.
class Mirrors {
 public:
  struct Mirror {
    const Native* native;
    std::int64_t offset;
  };

  void add(const TextureView& view) {
    for (const Plane& plane : view.planes()) {
      if (!plane.native || find(plane) != all_.end()) continue;
      all_.push_back({plane.native.get(), bytes_});
      bytes_ += round_up(plane.native->shape.bytes(), 512);
    }
  }

  TextureView stand_in(const TextureView& view, void* memory) const {
    std::vector<Plane> planes(view.planes().begin(), view.planes().end());
    for (Plane& plane : planes) {
      if (plane.native) plane = {memory, find(plane)->offset + plane.offset, plane.strides};
    }
    return {planes, view.description(), view.device()};
  }

  std::vector<Mirror>::const_iterator find(const Plane& plane) const {
    return std::ranges::find(all_, plane.data, [](const Mirror& m) { return m.native->object; });
  }
  const std::vector<Mirror>& all() const { return all_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  std::vector<Mirror> all_;
  std::int64_t bytes_ = 0;
};

/// Does for a stand-in what a kernel does for the components of a texture that no channel uses.
void zero_unused_components(const TextureView& target, const TextureView& stand_in,
                            std::size_t array, const Stream& stream) {
  const Plane& written = target.planes()[array];
  const TextureDescription description = target.description().arrays()[array];
  if (!written.native) return;
  const TexelFormat& texel = written.native->shape.texel;
  // A plane of YUV may start at its array's second channel.
  Plane first = written;
  if (target.description().format.yuv) first.offset -= written.offset % texel.bytes();
  if (!has_own_pixels({{&first, 1}, description, target.device()})) return;
  const int components = texel.components;
  TextureDescription unused{description.format.type, "ndhwc", description.extent};
  if (unused.extent.channels >= components) return;
  Plane plane = stand_in.planes()[array];
  plane.offset += unused.extent.channels * plane.strides.channel - written.offset % texel.bytes();
  unused.extent.channels = components - unused.extent.channels;
  const Device& device = stand_in.device();
  const auto zero = device.backend().make_table(std::array<std::byte, 4>{});
  const Plane zeros{zero->data()};
  copy({{&zeros, 1}, unused, device}, {{&plane, 1}, unused, device}, stream);
  zero->used_on(stream.handle());
}

TextureView view_of(void* object, const Device& device, std::int64_t channels, Device::Kind kind,
                    std::string_view what) {
  if (object == nullptr) refuse("texture", "expected {}, got a null pointer", what);
  if (device.kind() != kind) refuse("texture", "{} cannot lie on {}", what, device.name());
  return whole_view(device.backend().describe_native(object), channels, device);
}

}  // namespace

bool needs_buffers(const Schedule& schedule, const Call& call) {
  const auto is_native_list = [](const TextureView* list) { return list && is_native(*list); };
  const auto is_read = [&](const TextureView& source) {
    return is_read_in_place(source, schedule, call);
  };
  return !is_written_in_place(call.target, schedule) ||
         !std::ranges::all_of(call.sources, is_read) ||
         std::ranges::any_of(call.arguments, is_native_list);
}

void run_through_buffers(const Executable& executable, const Call& call,
                         const std::optional<Address>& workspace) {
  if (executable.output().extent.samples() == 0) return;
  const bool keeps_sources =
      is_read_in_place(call.sources[0], executable.schedule(), call) && call.sources.size() == 1;
  const bool keeps_target = is_written_in_place(call.target, executable.schedule());

  Mirrors mirrors;
  for (const TextureView& source : call.sources.first(keeps_sources ? 0 : call.sources.size())) {
    mirrors.add(source);
  }
  for (const TextureView* list : call.arguments) {
    if (list != nullptr) mirrors.add(*list);
  }
  std::size_t filled = mirrors.all().size();
  if (!keeps_target) {
    mirrors.add(call.target);
    if (!is_whole_texture(call.target)) filled = mirrors.all().size();
  }

  Backend& backend = executable.device().backend();
  void* const stream = call.stream.handle();
  const MemoryPool::Lease lease = executable.compiled()->mirrors.lend(mirrors.bytes(), stream);
  void* const memory = lease.memory().data();
  const auto send = [&](const Mirrors::Mirror& mirror, Towards direction) {
    backend.copy_native(mirror.native->object, mirror.native->shape, {memory, mirror.offset},
                        direction, stream);
  };
  for (const auto& mirror : std::span(mirrors.all()).first(filled)) send(mirror, Towards::buffer);

  std::vector<TextureView> sources;
  for (const TextureView& source : call.sources) {
    sources.push_back(keeps_sources ? source : mirrors.stand_in(source, memory));
  }
  const TextureView target = keeps_target ? call.target : mirrors.stand_in(call.target, memory);
  Call staged{sources, target, call.arguments, call.parameters, call.stream, call.workspace};
  std::deque<TextureView> lists;
  for (const TextureView*& list : staged.arguments) {
    if (list != nullptr) list = &lists.emplace_back(mirrors.stand_in(*list, memory));
  }
  executable.run(staged, workspace);
  for (std::size_t array = 0; !keeps_target && array < target.description().arrays().size();
       ++array) {
    zero_unused_components(call.target, target, array, call.stream);
  }
  for (const Mirrors::Mirror& mirror : mirrors.all()) {
    const bool is_target =
        std::ranges::count(call.target.planes(), mirror.native->object, &Plane::data) > 0;
    if (!keeps_target && is_target) send(mirror, Towards::texture);
  }
  lease.memory().used_on(stream);
}

TextureDescription description_for(const TextureView& view, const TextureDescription& expected) {
  TextureDescription given = view.description();
  const Native* native = view.planes()[0].native.get();
  if (native == nullptr || given.layout.is_slices4()) return given;
  const auto has_room = [&](char axis) {
    return given.extent[axis] == 1 || expected.layout.has(axis);
  };
  if (expected.layout.is_slices4() ? native->shape.texel.components == 4 && has_room('d')
                                   : std::ranges::all_of(given.layout.axes(), has_room)) {
    given.layout = expected.layout;
  }
  return given;
}

}  // namespace detail

TextureView TextureView::opencl_image(void* image, const Device& device, std::int64_t channels) {
  return detail::view_of(image, device, channels, Device::Kind::opencl, "an OpenCL image");
}

TextureView TextureView::cuda_array(void* array, const Device& device, std::int64_t channels) {
  return detail::view_of(array, device, channels, Device::Kind::cuda, "a CUDA array");
}

TextureView TextureView::metal_texture(void* texture, const Device& device, std::int64_t channels) {
  return detail::view_of(texture, device, channels, Device::Kind::metal, "a Metal texture");
}

}  // namespace texloom
