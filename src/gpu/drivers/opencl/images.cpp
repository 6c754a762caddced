#include "gpu/drivers/opencl/images.h"

#include <algorithm>
#include <array>

namespace texloom::gpu::opencl {
namespace {

struct ChannelType {
  cl_channel_type name;
  Type type;
  Encoding encoding = Encoding::plain;
};

constexpr auto channel_types = std::to_array<ChannelType>({
    {CL_UNORM_INT8, Type::uint8, Encoding::unorm},
    {CL_UNORM_INT16, Type::uint16, Encoding::unorm},
    {CL_SNORM_INT8, Type::int8, Encoding::snorm},
    {CL_SNORM_INT16, Type::int16, Encoding::snorm},
    {CL_UNSIGNED_INT8, Type::uint8},
    {CL_UNSIGNED_INT16, Type::uint16},
    {CL_UNSIGNED_INT32, Type::uint32},
    {CL_SIGNED_INT8, Type::int8},
    {CL_SIGNED_INT16, Type::int16},
    {CL_SIGNED_INT32, Type::int32},
    {CL_HALF_FLOAT, Type::float16},
    {CL_FLOAT, Type::float32},
});

struct ChannelOrder {
  cl_channel_order name;
  int components;
  bool is_bgra = false;
  /// Whether a kernel sees the components as they are, from red on.
  bool is_plain = true;
  bool is_srgb = false;
};

// The last three are OpenCL 2.0's `CL_DEPTH`, `CL_sRGBA` and `CL_sBGRA`.
constexpr auto channel_orders = std::to_array<ChannelOrder>({
    {CL_R, 1},
    {CL_RG, 2},
    {CL_RGBA, 4},
    {CL_BGRA, 4, true},
    {CL_A, 1, false, false},
    {CL_LUMINANCE, 1, false, false},
    {CL_INTENSITY, 1, false, false},
    {CL_RA, 2, false, false},
    {0x10BD, 1, false, false},
    {0x10C1, 4, false, false, true},
    {0x10C2, 4, true, false, true},
});

/// In the order of `NativeKind`.
constexpr std::array<cl_mem_object_type, 3> image_types = {
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};

std::string name_of_lacking(cl_uint value) {
  switch (value) {
#define TEXLOOM_NAME(name) \
  case name:               \
    return #name;
    TEXLOOM_NAME(CL_RGB)
    TEXLOOM_NAME(CL_ARGB)
    TEXLOOM_NAME(CL_Rx)
    TEXLOOM_NAME(CL_RGx)
    TEXLOOM_NAME(CL_RGBx)
    TEXLOOM_NAME(CL_UNORM_SHORT_565)
    TEXLOOM_NAME(CL_UNORM_SHORT_555)
    TEXLOOM_NAME(CL_UNORM_INT_101010)
#undef TEXLOOM_NAME
    default:
      return fmt::format("{:#x}", value);
  }
}

/// NVIDIA's driver also makes larger images, on which kernels then fault.
bool fits(const NativeShape& shape, cl_device_id device) {
  const auto is_within = [&](std::int64_t length, cl_device_info flat, cl_device_info volume) {
    const cl_device_info limit = shape.kind == NativeKind::volume ? volume : flat;
    return std::cmp_less_equal(length, info<std::size_t>(api().clGetDeviceInfo, device, limit));
  };
  return is_within(shape.width, CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_WIDTH) &&
         is_within(shape.height, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_HEIGHT) &&
         is_within(shape.layers, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, CL_DEVICE_IMAGE3D_MAX_DEPTH);
}

}  // namespace

detail::Native describe_image(cl_mem image, cl_device_id device) {
  const auto type = info<cl_mem_object_type>(api().clGetMemObjectInfo, image, CL_MEM_TYPE);
  const auto* kind = std::ranges::find(image_types, type);
  if (kind == image_types.end()) {
    refuse("opencl", "expected a 2D image, an array of them or a 3D image, got {}",
           type == CL_MEM_OBJECT_BUFFER ? "a buffer; use TextureView::image" : "a 1D image");
  }
  const auto format = info<cl_image_format>(api().clGetImageInfo, image, CL_IMAGE_FORMAT);
  const auto* numbers =
      std::ranges::find(channel_types, format.image_channel_data_type, &ChannelType::name);
  const auto* order =
      std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::name);
  if (numbers == channel_types.end() || order == channel_orders.end()) {
    refuse("opencl", "Texloom has no format for an image of {}",
           name_of_lacking(numbers == channel_types.end() ? format.image_channel_data_type
                                                          : format.image_channel_order));
  }

  const auto length = [&](cl_image_info key) {
    return std::max<std::int64_t>(
        1, static_cast<std::int64_t>(info<std::size_t>(api().clGetImageInfo, image, key)));
  };
  const bool is_volume = type == CL_MEM_OBJECT_IMAGE3D;
  const NativeShape shape{static_cast<NativeKind>(kind - image_types.begin()),
                          {numbers->type, order->is_srgb ? Encoding::srgb : numbers->encoding,
                           order->components, order->is_bgra},
                          length(CL_IMAGE_WIDTH),
                          length(CL_IMAGE_HEIGHT),
                          length(is_volume ? CL_IMAGE_DEPTH : CL_IMAGE_ARRAY_SIZE)};
  if (!fits(shape, device)) {
    refuse("opencl", "an image of {}x{}x{} is beyond its device's limits", shape.width,
           shape.height, shape.layers);
  }
  const auto flags = info<cl_mem_flags>(api().clGetMemObjectInfo, image, CL_MEM_FLAGS);
  // A kernel reads the lowest snorm code as the one above it. On PoCL, it neither reads nor writes
  // halves unless a texel has four.
  const bool is_broken =
      platform_name(device) == pocl && numbers->type == Type::float16 && order->components < 4;
  const bool is_exact = order->is_plain && numbers->encoding != Encoding::snorm && !is_broken;
  const bool is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  return {.object = image,
          .shape = shape,
          .format = colour_format(shape.texel),
          .is_read_by_kernels = is_exact && (flags & CL_MEM_WRITE_ONLY) == 0,
          .is_written_by_kernels = is_exact && !is_read_only &&
                                   (!is_volume || has_extension(device, "cl_khr_3d_image_writes")),
          .has_slow_taps = shape.texel.bytes() == 1 && platform_name(device).starts_with("NVIDIA"),
          .protection = is_read_only ? "the image was made with CL_MEM_READ_ONLY" : ""};
}

Owned<cl_mem> make_image(cl_context context, cl_device_id device, const NativeShape& shape) {
  if (!fits(shape, device)) return nullptr;
  const TexelFormat& texel = shape.texel;
  const auto* numbers = std::ranges::find_if(channel_types, [&](const ChannelType& each) {
    return each.type == texel.type && each.encoding == texel.encoding;
  });
  if (numbers == channel_types.end()) return nullptr;
  const cl_image_format format{channel_orders[texel.is_bgra ? 3 : texel.components / 2].name,
                               numbers->name};
  cl_image_desc description{};
  description.image_type = image_types[static_cast<std::size_t>(shape.kind)];
  description.image_width = static_cast<std::size_t>(shape.width);
  description.image_height = static_cast<std::size_t>(shape.height);
  const auto layers = static_cast<std::size_t>(shape.layers);
  if (shape.kind == NativeKind::volume) description.image_depth = layers;
  if (shape.kind == NativeKind::array) description.image_array_size = layers;
  return Owned<cl_mem>(
      api().clCreateImage(context, CL_MEM_READ_WRITE, &format, &description, nullptr, nullptr));
}

void copy_image(cl_command_queue queue, cl_mem image, const NativeShape& shape,
                detail::Address texels, detail::Towards direction) {
  const std::array<std::size_t, 3> origin{};
  const std::array region{static_cast<std::size_t>(shape.width),
                          static_cast<std::size_t>(shape.height),
                          static_cast<std::size_t>(shape.layers)};
  auto* const buffer = static_cast<cl_mem>(texels.data);
  const auto offset = static_cast<std::size_t>(texels.offset);
  check(direction == detail::Towards::texture
            ? api().clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin.data(),
                                               region.data(), 0, nullptr, nullptr)
            : api().clEnqueueCopyImageToBuffer(queue, image, buffer, origin.data(), region.data(),
                                               offset, 0, nullptr, nullptr),
        "copy an image");
  check(api().clFlush(queue), "copy an image");
}

}  // namespace texloom::gpu::opencl
