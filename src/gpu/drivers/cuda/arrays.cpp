#include "gpu/drivers/cuda/arrays.h"

#include <algorithm>
#include <array>

namespace texloom::gpu::cuda {
namespace {

struct ArrayFormat {
  int name;
  Type type;
  Encoding encoding = Encoding::plain;
};

// A normalised format has three names in a row, for one, two and four components.
constexpr auto array_formats = std::to_array<ArrayFormat>({
    {0x01, Type::uint8},
    {0x02, Type::uint16},
    {0x03, Type::uint32},
    {0x08, Type::int8},
    {0x09, Type::int16},
    {0x0A, Type::int32},
    {0x10, Type::float16},
    {0x20, Type::float32},
    {0xC0, Type::uint8, Encoding::unorm},
    {0xC3, Type::uint16, Encoding::unorm},
    {0xC6, Type::int8, Encoding::snorm},
    {0xC9, Type::int16, Encoding::snorm},
});

class OwnedArray final : public detail::Allocation {
 public:
  OwnedArray(void* context, void* array) : context_(context), array_(array) {}
  ~OwnedArray() override {
    if (!os::Lifetime<Api>::may_release()) return;
    const OutsideCapture scope(context_);
    api().cuArrayDestroy(array_);
  }
  void* data() const override { return array_; }

 private:
  void* context_;
  void* array_;
};

}  // namespace

int array_format(Type type) {
  const auto* found = std::ranges::find(array_formats, type, &ArrayFormat::type);
  return found == array_formats.end() ? 0 : found->name;
}

detail::Native describe_array(void* context, void* array, TextureObjects& objects) {
  const OutsideCapture scope(context);
  ArrayShape stated;
  if (api().cuArray3DGetDescriptor(&stated, array) != success) {
    refuse("cuda", "expected a CUarray or a cudaArray_t, got something else");
  }
  if (stated.height == 0 || (stated.flags & ArrayShape::cube_map) != 0) {
    refuse("cuda", "expected a 2D, layered or 3D array, got a {}",
           stated.height == 0 ? "1D one" : "cube map");
  }
  const auto* format = std::ranges::find_if(array_formats, [&](const ArrayFormat& each) {
    return stated.format ==
           each.name + (each.encoding == Encoding::plain ? 0 : stated.channels / 2);
  });
  if (format == array_formats.end()) {
    refuse(
        "cuda",
        "Texloom has no format for an array of CUarray_format {:#x}; give a video array plane by "
        "plane, from cuArrayGetPlane",
        stated.format);
  }
  const bool is_surface = (stated.flags & ArrayShape::surface) != 0;
  const bool is_plain = format->encoding == Encoding::plain;
  const NativeKind kind = (stated.flags & ArrayShape::layered) != 0 ? NativeKind::array
                          : stated.depth > 0                        ? NativeKind::volume
                                                                    : NativeKind::image;
  return {.object = array,
          .shape = {kind,
                    {format->type, format->encoding, stated.channels},
                    stated.width,
                    stated.height,
                    std::max<std::int64_t>(stated.depth, 1)},
          .format = {format->type, format->encoding},
          .is_read_by_kernels = is_plain,
          .is_written_by_kernels = is_surface,
          .has_slow_taps = !is_surface && stated.channels * size_of(format->type) == 1,
          .texture_object = is_plain ? objects.over_array(array, false) : nullptr,
          .surface_object = is_surface ? objects.over_array(array, true) : nullptr};
}

std::shared_ptr<detail::Allocation> make_array(void* context, const NativeShape& shape) {
  const OutsideCapture scope(context);
  const ArrayShape stated{
      .width = shape.width,
      .height = shape.height,
      .depth = shape.kind == NativeKind::image ? 0 : shape.layers,
      .format = array_format(shape.texel.type),
      .channels = shape.texel.components,
      .flags = ArrayShape::surface | (shape.kind == NativeKind::array ? ArrayShape::layered : 0)};
  void* array = nullptr;
  if (api().cuArray3DCreate(&array, &stated) != success) return nullptr;
  return std::make_shared<OwnedArray>(context, array);
}

void copy_array(void* array, const NativeShape& shape, detail::Address texels,
                detail::Towards direction, void* stream) {
  Copy3d copy{.from = {.memory = Memory::device,
                       .device = static_cast<char*>(texels.data) + texels.offset,
                       .pitch = shape.row_bytes(),
                       .height = shape.height},
              .to = {.memory = Memory::array, .array = array},
              .row_bytes = shape.row_bytes(),
              .height = shape.height,
              .depth = shape.layers};
  if (direction == detail::Towards::buffer) std::swap(copy.from, copy.to);
  check(api().cuMemcpy3DAsync(&copy, stream), "copy an array");
}

}  // namespace texloom::gpu::cuda
