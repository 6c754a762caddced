#include "gpu/drivers/cuda/textures.h"

#include <algorithm>

#include "gpu/drivers/cuda/arrays.h"
#include "gpu/drivers/cuda/graphs.h"
#include "gpu/drivers/cuda/uses.h"

namespace texloom::gpu::cuda {

class TextureObject final : public detail::Allocation,
                            public std::enable_shared_from_this<TextureObject> {
 public:
  /// Without `sampling` it is a surface object.
  TextureObject(void* context, const Resource& resource, const std::optional<Sampling>& sampling,
                std::shared_ptr<detail::Allocation> array = nullptr)
      : context_(context),
        array_(std::move(array)),
        destroy_(sampling ? api().cuTexObjectDestroy : api().cuSurfObjectDestroy),
        uses_(context) {
    check(sampling ? api().cuTexObjectCreate(&handle_, &resource, &*sampling, nullptr)
                   : api().cuSurfObjectCreate(&handle_, &resource),
          "create a texture");
  }

  ~TextureObject() override {
    if (!os::Lifetime<Api>::may_release()) return;
    const OutsideCapture scope(context_);
    uses_.wait();
    destroy_(handle_);
  }

  void* data() const override { return handle_; }
  void used_on(void* stream) override {
    const Current current(context_);
    is_capturing(stream) ? give_to_graph(stream, shared_from_this()) : uses_.record(stream);
  }
  bool is_idle() const { return uses_.are_done(); }

 private:
  void* context_;
  std::shared_ptr<detail::Allocation> array_;
  Result (*destroy_)(void*);
  void* handle_ = nullptr;
  LastUses uses_;
};

std::shared_ptr<detail::Allocation> make_filtering_object(
    void* context, std::shared_ptr<detail::Allocation> array) {
  const OutsideCapture scope(context);
  const Resource resource{.data = array->data()};
  return std::make_shared<TextureObject>(context, resource, Sampling(), std::move(array));
}

void TextureObjects::trim(std::list<Entry>& entries, std::size_t most) {
  for (auto entry = entries.end(); entries.size() >= most && entry != entries.begin();) {
    --entry;
    if (entry->object.use_count() > 1) continue;
    // Later ones were mostly used later.
    if (!entry->object->is_idle()) return;
    entry = entries.erase(entry);
  }
}

std::shared_ptr<detail::Allocation> TextureObjects::over_memory(const PitchedImage& image) {
  constexpr std::size_t kept = 256;
  const std::lock_guard lock(mutex_);
  if (const auto found = std::ranges::find(pitched_, image, &Entry::image);
      found != pitched_.end()) {
    pitched_.splice(pitched_.begin(), pitched_, found);
    return found->object;
  }
  const OutsideCapture scope(context_);
  trim(pitched_, kept);
  const Resource resource{.kind = Resource::pitched,
                          .data = image.data,
                          .format = array_format(image.shape.texel.type),
                          .channels = image.shape.texel.components,
                          .width = image.shape.width,
                          .height = image.shape.height,
                          .pitch = image.pitch};
  pitched_.push_front({image, std::make_shared<TextureObject>(context_, resource, Sampling())});
  return pitched_.front().object;
}

std::shared_ptr<detail::Allocation> TextureObjects::over_array(void* array, bool is_surface) {
  const std::lock_guard lock(mutex_);
  const OutsideCapture scope(context_);
  trim(of_arrays_, 1);
  const auto sampling =
      is_surface ? std::nullopt : std::optional(Sampling{.is_linear = 0, .keeps_integers = 1});
  of_arrays_.push_front(
      {.object = std::make_shared<TextureObject>(context_, Resource{.data = array}, sampling)});
  return of_arrays_.front().object;
}

}  // namespace texloom::gpu::cuda
