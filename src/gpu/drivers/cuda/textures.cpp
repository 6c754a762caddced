#include "gpu/drivers/cuda/textures.h"

#include <algorithm>

#include "gpu/drivers/cuda/api.h"
#include "gpu/drivers/cuda/graphs.h"
#include "gpu/drivers/cuda/uses.h"

namespace texloom::gpu::cuda {
namespace {

constexpr std::size_t kept_textures = 256;

/// `CUarray_format`.
int array_format(Type type) {
  if (type == Type::uint8) return 0x01;
  if (type == Type::uint16) return 0x02;
  return type == Type::float16 ? 0x10 : 0x20;
}

void destroy_array(void* array) {
  if (os::Lifetime<Api>::may_release()) api().cuArrayDestroy(array);
}

using OwnedArray = std::unique_ptr<void, void (*)(void*)>;

}  // namespace

class TextureObject final : public detail::Allocation,
                            public std::enable_shared_from_this<TextureObject> {
 public:
  TextureObject(void* context, const Resource& resource,
                OwnedArray array = {nullptr, destroy_array})
      : context_(context), array_(std::move(array)), uses_(context) {
    const Sampling sampling;
    check(api().cuTexObjectCreate(&handle_, &resource, &sampling, nullptr), "create a texture");
  }

  ~TextureObject() override {
    if (!os::Lifetime<Api>::may_release()) return;
    const OutsideCapture scope(context_);
    uses_.wait();
    api().cuTexObjectDestroy(handle_);
    array_.reset();
  }

  void* data() const override { return handle_; }
  void used_on(void* stream) override {
    const Current current(context_);
    is_capturing(stream) ? give_to_graph(stream, shared_from_this()) : uses_.record(stream);
  }
  bool is_idle() const { return uses_.are_done(); }

 private:
  void* context_;
  OwnedArray array_;
  void* handle_ = nullptr;
  LastUses uses_;
};

std::shared_ptr<detail::Allocation> make_array_texture(void* context, const ImageShape& shape,
                                                       void* texels, void* stream) {
  const OutsideCapture scope(context);
  const ArrayShape array_shape{.width = shape.width,
                               .height = shape.height,
                               .depth = shape.depth,
                               .format = array_format(shape.type),
                               .channels = shape.channels,
                               .is_layered = shape.is_volume ? 0 : 1};
  void* made = nullptr;
  if (api().cuArray3DCreate(&made, &array_shape) != success) return nullptr;
  OwnedArray array(made, destroy_array);
  const Copy3d copy{.from = {.memory = Memory::device,
                             .device = texels,
                             .pitch = shape.row_bytes(),
                             .height = shape.height},
                    .to = {.memory = Memory::array, .array = made},
                    .row_bytes = shape.row_bytes(),
                    .height = shape.height,
                    .depth = shape.depth};
  check(api().cuMemcpy3DAsync(&copy, stream), "fill a texture");
  check(api().cuStreamSynchronize(stream), "fill a texture");
  return std::make_shared<TextureObject>(context, Resource{.kind = Resource::array, .data = made},
                                         std::move(array));
}

std::shared_ptr<detail::Allocation> PitchedTextures::find(const PitchedImage& image) {
  const std::lock_guard lock(mutex_);
  if (const auto found = std::ranges::find(entries_, image, &Entry::image);
      found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->object;
  }
  const OutsideCapture scope(context_);
  // One that is in use stays, since destroying it would wait.
  for (auto entry = entries_.end();
       entries_.size() >= kept_textures && entry != entries_.begin();) {
    --entry;
    if (entry->object.use_count() == 1 && entry->object->is_idle()) entry = entries_.erase(entry);
  }
  const Resource resource{.kind = Resource::pitched,
                          .data = image.data,
                          .format = array_format(image.shape.type),
                          .channels = image.shape.channels,
                          .width = image.shape.width,
                          .height = image.shape.height,
                          .pitch = image.pitch};
  entries_.push_front({image, std::make_shared<TextureObject>(context_, resource)});
  return entries_.front().object;
}

}  // namespace texloom::gpu::cuda
