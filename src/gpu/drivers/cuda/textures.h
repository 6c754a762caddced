#pragma once

// Texture and surface objects. The `data()` of each is its handle.

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "gpu/drivers/cuda/api.h"
#include "gpu/gather/prepared_copies.h"
#include "plan/backend.h"

namespace texloom::gpu::cuda {

class TextureObject;

/// As `Driver::for_texture_unit`.
std::shared_ptr<detail::Allocation> make_filtering_object(
    void* context, std::shared_ptr<detail::Allocation> array);

/// The objects over callers' memory. Destroying one that is in use would wait, so they stay here
/// until a later call finds them idle.
class TextureObjects {
 public:
  explicit TextureObjects(void* context) : context_(context) {}

  /// It describes addresses and owns nothing there, so it also serves whatever is allocated at them
  /// later. The most recent ones are kept for that.
  std::shared_ptr<detail::Allocation> over_memory(const PitchedImage& image);
  /// A surface object, or a texture object that reads single texels as they are.
  std::shared_ptr<detail::Allocation> over_array(void* array, bool is_surface);

 private:
  struct Entry {
    std::optional<PitchedImage> image;
    std::shared_ptr<TextureObject> object;
  };

  /// Destroys idle objects, the oldest first, until fewer than `most` are left.
  static void trim(std::list<Entry>& entries, std::size_t most);

  void* context_;
  std::mutex mutex_;
  /// The most recent is first.
  std::list<Entry> pitched_;
  std::list<Entry> of_arrays_;
};

}  // namespace texloom::gpu::cuda
