#include "gpu/launch/arguments.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/arithmetic.h"
#include "core/footprint.h"
#include "core/refuse.h"

namespace texloom::gpu {
namespace {

constexpr std::int64_t max_grid_side = 65535;
constexpr std::size_t max_argument_bytes = std::size_t{32} << 10;
constexpr std::size_t buffer_kinds = static_cast<std::size_t>(Buffer::native) + native_target + 1;
/// Enough for the geometry of 64 images, or the matrices of 170.
constexpr std::int64_t record_room = 1024;

/// `Surface` of `common/types.cl`.
struct SurfaceWords {
  std::int64_t offset, x, y, z, channel, image, channel_plane, slice, begin, end;
  std::int32_t width, height;
};

/// `Spread` of `common/types.cl`.
struct SpreadWords {
  std::int32_t row_bits, layer_bits, row_bytes, height;
};

/// Offsets count from `base`.
SurfaceWords surface_words(const plan::Surface& surface, const void* base) {
  const std::int64_t shift =
      reinterpret_cast<std::intptr_t>(surface.data) - reinterpret_cast<std::intptr_t>(base);
  return {
      surface.offset + shift, surface.x,     surface.y, surface.z, surface.channel, surface.image,
      surface.channel_plane,  surface.slice, shift,     shift};
}

bool has_large_arguments(const DeviceLimits& limits) { return limits.argument_bytes > 4096; }

/// Pointers of many frames fit in a CUDA launch; elsewhere each frame is a buffer of its own.
std::int64_t frames_in_launch(const plan::Pass& pass, const DeviceLimits& limits, int planes) {
  if (!pass.separate_sources || limits.language != Language::cuda) return 1;
  const auto others = static_cast<std::int64_t>(
      1024 + 4 * pass.parameters.size() + pass.operands.size() * (sizeof(SurfaceWords) + 8) +
      (has_large_arguments(limits) ? 4 * record_room : 0));
  const std::int64_t room =
      (limits.argument_bytes - others) / (planes * std::int64_t{sizeof(SurfaceWords)});
  const auto wanted =
      pass.any_size ? 64 : std::bit_ceil(static_cast<std::uint64_t>(pass.images()) | 31);
  return std::clamp<std::int64_t>(room, 1, static_cast<std::int64_t>(wanted));
}

}  // namespace

detail::Allocation* kernel_object(const detail::Native& native, std::size_t index) {
  const bool is_chroma = index > 0 && index < native_target;
  return (native.surface_object && !is_chroma ? native.surface_object : native.texture_object)
      .get();
}

struct Arguments::Filling {
  std::array<std::byte, max_argument_bytes> values;
  /// By role, then the other native textures, and then the operands.
  std::array<void*, buffer_kinds + plan::max_operands> buffers;
  bool has_handles;

  template <class T>
  void put(std::size_t offset, const T& value) {
    std::memcpy(values.data() + offset, &value, sizeof(T));
  }

  void*& buffer(Buffer role, std::size_t index = 0) {
    return buffers[(role == Buffer::operand ? buffer_kinds : static_cast<std::size_t>(role)) +
                   index];
  }

  /// Kernels take an aligned pointer, or the handle as it is.
  void* bind(Buffer role, void* data, std::size_t operand = 0) {
    const std::size_t skew = has_handles ? 0 : reinterpret_cast<std::uintptr_t>(data) % 16;
    return buffer(role, operand) = static_cast<std::byte*>(data) - skew;
  }
};

Arguments::Arguments(const plan::Pass& pass, const KernelSpec& spec, const DeviceLimits& limits)
    : pass_(pass),
      records_(pass, spec.memory),
      has_handles_(limits.language != Language::cuda),
      planes_(pass.source.texture.format.yuv ? 3 : 1),
      threads_(static_cast<std::uint32_t>(spec.threads)),
      tiles_(spec.tiles),
      images_per_tile_(spec.images_per_tile),
      slices_per_image_(ceil_div(pass.channel_planes, spec.channel_planes_per_tile)) {
  const std::int64_t slices = ceil_div(pass.images(), images_per_tile_) * slices_per_image_;
  if (std::max({tiles_[0], tiles_[1] * tiles_[2], slices}) >> 31 != 0) {
    refuse("pipeline", "{} needs more than 2^31 workgroups along one axis",
           pass.target.texture.to_string());
  }
  frames_ = frames_in_launch(pass, limits, planes_);
  fields_.reserve(32);
  values_.reserve(1024);
  add_buffers(spec);

  firsts_at_ = add({"first_row"});
  for (const Number& number :
       std::initializer_list<Number>{{"first_slice"},
                                     {"first_image"},
                                     {"tiles_down", tiles_[1]},
                                     {"slices_per_image", slices_per_image_},
                                     {"images_per_tile", images_per_tile_},
                                     {"channel_planes_per_tile", spec.channel_planes_per_tile},
                                     {"images", pass.images()},
                                     {"channel_planes", pass.channel_planes},
                                     {"layer_count", pass.source.texture.extent.batch}}) {
    add(number);
  }
  round_at_ = add({"round"});
  for (const Number& number : spec.numbers) add(number);

  const GeometryWords geometry = geometry_words(pass.geometry[0]);
  const std::size_t geometry_at = add("Geometry", "geometry", 0, sizeof(geometry));
  std::memcpy(&values_[geometry_at], geometry.data(), sizeof(geometry));
  const std::vector<int>& parameters = records_.in_arguments();
  std::size_t at = add("uint", "parameters", std::max<std::size_t>(parameters.size(), 1), 4);
  for (const int parameter : parameters) {
    const std::uint32_t word = records_.word(parameter, nullptr);
    std::memcpy(&values_[at], &word, 4);
    if (!pass.parameters[parameter].is_fixed()) changing_.emplace_back(parameter, at);
    at += 4;
  }
  if (records_.vary() && records_.size() > 0 && has_large_arguments(limits)) {
    records_at_ = add("uint", "records", record_room, 4);
  }
  fit(limits);
}

void Arguments::add_buffers(const KernelSpec& spec) {
  const auto take = [&](Buffer role, const char* name, bool is_needed = true) {
    if (is_needed) buffers_.push_back({role, name});
    return is_needed;
  };
  buffers_.reserve(8);
  take(Buffer::source, "source");
  take(Buffer::chroma_u, "chroma_u", planes_ == 3);
  take(Buffer::chroma_v, "chroma_v", planes_ == 3);
  take(Buffer::target, "target");
  add("Surface", "source", static_cast<std::size_t>(frames_ * planes_), sizeof(SurfaceWords));
  target_at_ = add("Surface", "target", 0, sizeof(SurfaceWords));
  for (const auto& [role, name] :
       {std::pair{Buffer::target_u, "target_u"}, {Buffer::target_v, "target_v"}}) {
    if (take(role, name, pass_.target.texture.format.yuv.has_value()))
      add("Surface", name, 0, sizeof(SurfaceWords));
  }
  for (std::size_t operand = 0; operand < pass_.operands.size(); ++operand) {
    if (pass_.operands[operand].slot && !spec.memory.arrays[operand]) continue;
    buffers_.push_back({Buffer::operand, operand_name(pass_, operand), operand});
    add("Surface", buffers_.back().name, 0, sizeof(SurfaceWords));
  }
  if (take(Buffer::records, "records", records_.size() > 0)) {
    add({"channel_plane_records", records_.channel_plane_start(), true});
  }
  take(Buffer::table, "table", !spec.table.empty());
  take(Buffer::cells, "cells", spec.reads == Reads::cells);
  take(Buffer::image, "unit",
       spec.reads == Reads::prepared_image || spec.reads == Reads::pitched_image);
  if (take(Buffer::scratch, "scratch", spec.scratch_bytes > 0)) {
    scratch_at_ = add({"scratch", 0, true});
  }
  for (std::size_t index = 0; index <= native_target; ++index) {
    if (!spec.memory.natives[index]) continue;
    constexpr std::array names = {"source_texture", "u_texture", "v_texture", "target_texture"};
    buffers_.push_back({Buffer::native, names[index], index});
    ++textures_;
  }
  if (textures_ > 0) natives_at_ = add("Spread", "spreads", native_target + 1, sizeof(SpreadWords));
}

bool Arguments::takes(Buffer role) const {
  return std::ranges::count(buffers_, role, &NamedBuffer::role) > 0;
}

bool Arguments::holds_records() const {
  return has_room_for_records() && records_.size() <= record_room;
}

void Arguments::fit(const DeviceLimits& limits) {
  // Mesa 22 takes a struct to end with its last member.
  if (limits.language == Language::opencl && limits.architecture == 0 && values_.size() % 8 != 0) {
    add({"tail_padding"});
  }
  values_.resize(static_cast<std::size_t>(round_up(std::ssize(values_), 8)));

  // Metal binds its buffers apart from the struct.
  const std::size_t pointers = limits.language == Language::metal ? 0 : 8 * buffers_.size();
  const auto by_value = static_cast<std::size_t>(limits.argument_bytes);
  const std::size_t most = limits.spills_arguments ? max_argument_bytes : by_value;
  const std::size_t bytes = pointers + values_.size();
  if (bytes > most) {
    refuse("pipeline",
           "a kernel's arguments may have {} bytes here, but a pass needs {}, with 4 for each of "
           "its {} named parameters",
           most, bytes, changing_.size());
  }
  spills_ = bytes > by_value;
}

std::size_t Arguments::add(std::string type, std::string name, std::size_t count,
                           std::size_t size) {
  const auto offset =
      static_cast<std::size_t>(round_up(std::ssize(values_), size % 8 == 0 ? 8 : 4));
  fields_.push_back({std::move(type), std::move(name), count, offset});
  values_.resize(offset + size * std::max<std::size_t>(count, 1));
  return offset;
}

std::size_t Arguments::add(const Number& number) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t size = number.is_wide ? 8 : 4;
  const std::size_t offset = add(number.is_wide ? "int64" : "int", number.name, 0, size);
  std::memcpy(&values_[offset], &number.value, size);
  return offset;
}

NamedWords Arguments::named_words() const {
  NamedWords words;
  for (const auto& [parameter, offset] : changing_) {
    const std::string& name = pass_.parameters[parameter].name;
    if (!name.empty()) words[name].push_back(offset / 4);
  }
  return words;
}

void Arguments::bind_native(Filling& filling, std::size_t index, const Plane& plane) const {
  const detail::Native& native = *plane.native;
  const detail::Allocation* object = kernel_object(native, index);
  filling.buffer(Buffer::native, index) = object != nullptr ? object->data() : native.object;
  filling.put(natives_at_ + index * sizeof(SpreadWords),
              SpreadWords{native.row_bits(), native.layer_bits(),
                          static_cast<std::int32_t>(native.shape.row_bytes()),
                          static_cast<std::int32_t>(native.shape.height)});
}

void Arguments::bind_sources(Filling& filling, std::span<const TextureView> frames) const {
  for (int plane = 0; plane < planes_; ++plane) {
    const Plane& first = frames[0].planes()[plane];
    const detail::Native* native = first.native.get();
    if (native != nullptr) bind_native(filling, static_cast<std::size_t>(plane), first);
    const void* base = filling.bind(static_cast<Buffer>(plane), native ? nullptr : first.data);
    auto at = static_cast<std::size_t>(plane) * sizeof(SurfaceWords);
    for (const TextureView& frame : frames) {
      SurfaceWords words = surface_words(plan::surface_of(frame, pass_.source, plane), base);
      const Footprint footprint(frame, plane);
      const Extent extent =
          plane == 0 ? frame.description().extent : plane_extent(frame.description(), plane);
      words.begin += native ? native->spread(footprint.begin()) : footprint.begin();
      words.end += native ? native->spread(footprint.end() - 1) + 1 : footprint.end();
      words.width = static_cast<std::int32_t>(extent.width);
      words.height = static_cast<std::int32_t>(extent.height);
      filling.put(at, words);
      at += planes_ * sizeof(SurfaceWords);
    }
  }
}

void Arguments::bind_others(Filling& filling, const plan::Binding& binding,
                            const HeldBuffers& held) const {
  std::size_t at = target_at_;
  const auto bind = [&](Buffer role, const plan::Surface& surface, std::size_t operand,
                        std::int64_t begin, std::int64_t end) {
    SurfaceWords words = surface_words(surface, filling.bind(role, surface.data, operand));
    words.begin += begin;
    words.end += end;
    filling.put(at, words);
    at += sizeof(SurfaceWords);
  };
  for (int plane = 0; plane < std::ssize(binding.target.planes()); ++plane) {
    bind(static_cast<Buffer>(static_cast<int>(Buffer::target) + plane),
         plan::surface_of(binding.target, pass_.target, plane), 0, 0, 0);
  }
  if (const Plane& target = binding.target.planes()[0]; target.native) {
    bind_native(filling, native_target, target);
  }
  for (const NamedBuffer& buffer : buffers_) {
    if (buffer.role != Buffer::operand) continue;
    const plan::Operand& operand = pass_.operands[buffer.index];
    const TextureView& view = *binding.operands[buffer.index];
    const Footprint footprint(view, 0);
    bind(Buffer::operand,
         operand.slot    ? plan::array_surface(view, operand, binding.first_image)
         : operand.image ? plan::image_surface(view)
                         : plan::list_surface(view),
         buffer.index, footprint.begin(), footprint.end());
  }
  if (holds_records()) records_.write(binding, &filling.values[records_at_]);
  filling.bind(Buffer::records, held.records);
  filling.bind(Buffer::table, held.table);
  filling.bind(Buffer::cells, held.copy);
  filling.buffer(Buffer::image) = held.copy;
  filling.bind(Buffer::scratch, binding.scratch);
  if (scratch_at_ > 0) filling.put(scratch_at_, binding.scratch_offset);
  for (const auto& [parameter, offset] : changing_) {
    filling.put(offset, records_.word(parameter, &binding));
  }
}

void Arguments::for_each_launch(const plan::Binding& binding, const HeldBuffers& held,
                                const std::function<void(const Launch&)>& launch, int round) const {
  Filling filling;  // NOLINT(cppcoreguidelines-pro-type-member-init): only a part of it is used.
  filling.has_handles = has_handles_;
  std::ranges::copy(values_, filling.values.begin());
  bind_others(filling, binding, held);
  filling.put(round_at_, round);

  const std::int64_t images = pass_.images();
  const std::int64_t step = pass_.separate_sources ? frames_ : images;
  const std::int64_t rows = tiles_[1] * tiles_[2];
  for (std::int64_t image = 0; image < images; image += step) {
    const std::int64_t count = std::min(step, images - image);
    bind_sources(filling,
                 pass_.separate_sources ? binding.sources.subspan(image, count) : binding.sources);
    std::array<void*, buffer_kinds + plan::max_operands> buffers{};
    std::ranges::transform(buffers_, buffers.begin(), [&](const NamedBuffer& buffer) {
      return filling.buffer(buffer.role, buffer.index);
    });
    const std::int64_t slices = ceil_div(count, images_per_tile_) * slices_per_image_;
    for (std::int64_t slice = 0; slice < slices; slice += max_grid_side) {
      for (std::int64_t row = 0; row < rows; row += max_grid_side) {
        const auto narrow = [](std::int64_t value) { return static_cast<std::uint32_t>(value); };
        filling.put(firsts_at_, Size{narrow(row), narrow(slice), narrow(image)});
        launch({.workgroups = {narrow(tiles_[0]), narrow(std::min(max_grid_side, rows - row)),
                               narrow(std::min(max_grid_side, slices - slice))},
                .threads = {threads_, 1, 1},
                .buffers = std::span(buffers).first(buffers_.size()),
                .textures = textures_,
                .values = std::span(filling.values).first(values_.size()),
                .stream = binding.stream,
                .spills_values = spills_});
      }
    }
  }
}

}  // namespace texloom::gpu
