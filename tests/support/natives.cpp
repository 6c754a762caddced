#include "support/natives.h"

#include <algorithm>

#include "plan/backend.h"

namespace texloom::test {
namespace {

/// Dense texels on the host, and a buffer of their size.
struct Texels {
  Texels(const TextureView& native, char pattern)
      : native(native),
        shape(native.planes()[0].native->shape),
        bytes(static_cast<std::size_t>(shape.bytes()), pattern),
        buffer({Type::uint8, "w", {.width = shape.bytes()}}, native.device()) {}

  TextureView samples() {
    const Plane plane{bytes.data(), 0, native.strides()};
    return {{&plane, 1}, native.description(), {}};
  }

  void send(detail::Towards direction) {
    const TextureView host(bytes.data(), buffer.description());
    if (direction == detail::Towards::texture) copy(host, buffer);
    native.device().backend().copy_native(native.planes()[0].data, shape, {buffer.planes()[0].data},
                                          direction, nullptr);
    direction == detail::Towards::texture ? native.device().wait() : copy(buffer, host);
  }

  TextureView native;
  NativeShape shape;
  std::string bytes;
  Texture buffer;
};

void vary(TexelFormat& texel, Random& random) {
  const bool is_unsigned = texel.type == Type::uint8 || texel.type == Type::uint16;
  const bool is_signed = texel.type == Type::int8 || texel.type == Type::int16;
  texel.encoding = is_unsigned && random.one_in(2) ? Encoding::unorm
                   : is_signed && random.one_in(4) ? Encoding::snorm
                                                   : Encoding::plain;
  texel.is_bgra =
      texel == TexelFormat{Type::uint8, Encoding::unorm, 4, texel.is_bgra} && random.one_in(2);
}

}  // namespace

std::optional<NativeCopy> NativeCopy::of(const TextureView& host, const Device& device,
                                         Random& random) {
  const TextureDescription& array = host.description();
  std::optional<NativeShape> shape = NativeShape::holding(array);
  const bool is_sliced = array.layout.is_slices4();
  if (!shape || array.extent.samples() == 0 || (array.extent.channels > 4 && !is_sliced)) {
    return std::nullopt;
  }
  if (shape->kind == NativeKind::image && random.one_in(4)) shape->kind = NativeKind::array;
  vary(shape->texel, random);
  detail::Backend& backend = device.backend();
  std::shared_ptr<detail::Allocation> owner;
  if (!is_sliced) owner = backend.make_native(*shape);
  // PoCL has no images of two components.
  shape->texel.components = 4;
  if (!owner) owner = backend.make_native(*shape);
  if (!owner) return std::nullopt;

  detail::Native native = backend.describe_native(owner->data());
  if (native.surface_object && random.one_in(3)) {
    native.surface_object = nullptr;
    native.is_written_by_kernels = false;
  }
  const TextureView view = whole_view(native, array.extent.channels, device).as(array.format);
  Texels texels(view, '\x7B');
  copy(host, texels.samples());
  texels.send(detail::Towards::texture);
  return NativeCopy(host, owner, view);
}

void NativeCopy::download() const {
  Texels texels(view_, '\x7B');
  texels.send(detail::Towards::buffer);
  copy(texels.samples(), host_);
  Texels padded_with_zeros(view_, '\0');
  copy(host_, padded_with_zeros.samples());
  if (texels.bytes != padded_with_zeros.bytes)
    throw std::runtime_error("unused components are not zero");
}

}  // namespace texloom::test
