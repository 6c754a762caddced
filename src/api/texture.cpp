// Memory that the caller owns: textures and workspaces.

#include "texloom/texture.h"

#include <algorithm>

#include "core/refuse.h"
#include "plan/backend.h"
#include "texloom/program.h"

namespace texloom {
namespace {

/// No device allocates 0 bytes.
std::int64_t bytes_for(const TextureDescription& description) {
  description.validate();
  return std::max<std::int64_t>(description.dense_bytes(), 1);
}

std::int64_t workspace_size(std::int64_t bytes) {
  if (bytes < 0) refuse("workspace", "expected a size of 0 or more, got {}", bytes);
  return bytes;
}

}  // namespace

Texture::Texture(const TextureDescription& description, const Device& device)
    : Texture(device.backend().allocate(bytes_for(description), detail::Use::caller), description,
              device) {}

Texture::Texture(std::shared_ptr<detail::Allocation> memory, const TextureDescription& description,
                 const Device& device)
    : TextureView(memory->data(), description, device), memory_(std::move(memory)) {}

Texture Texture::pinned(const TextureDescription& description, const Device& device) {
  auto memory = device.backend().allocate_pinned(bytes_for(description));
  return memory ? Texture(std::move(memory), description, Device()) : Texture(description);
}

Texture TextureView::prepare(const Device& device, const Stream& stream) const {
  Texture texture(description_, device);
  copy(*this, texture, stream);
  texture.prepared_ =
      std::make_shared<detail::Prepared>(device.backend().prepare_copies(texture, stream));
  return texture;
}

Workspace::Workspace(std::int64_t bytes, const Device& device)
    : memory_(device.backend().allocate(std::max<std::int64_t>(workspace_size(bytes), 1),
                                        detail::Use::caller)),
      data_(memory_->data()),
      bytes_(bytes),
      device_(device) {}

Workspace::Workspace(void* data, std::int64_t bytes, Device device)
    : data_(data), bytes_(workspace_size(bytes)), device_(std::move(device)) {
  if (data == nullptr && bytes > 0) refuse("workspace", "expected memory, got a null pointer");
  const std::uintptr_t excess = reinterpret_cast<std::uintptr_t>(data) % 16;
  if (!device_.backend().capabilities().has_handles && excess != 0) {
    refuse("workspace", "expected an address aligned to 16 bytes, got one {} bytes past", excess);
  }
}

}  // namespace texloom
