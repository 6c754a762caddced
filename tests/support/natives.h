#pragma once

// Arrays in native textures. Texels travel by the driver's own copies, and through no kernel.

#include <memory>
#include <optional>

#include "support/random.h"
#include "texloom/texture.h"

namespace texloom::test {

class NativeCopy {
 public:
  /// A texture with the samples of `host`, in any of the formats that can hold them. Other
  /// components hold a pattern. There is none if the device has no such texture.
  static std::optional<NativeCopy> of(const TextureView& host, const Device& device,
                                      Random& random);

  const TextureView& view() const { return view_; }
  /// Copies the samples back. Raises unless the components that no channel uses are 0.
  void download() const;

 private:
  NativeCopy(TextureView host, std::shared_ptr<void> owner, TextureView view)
      : host_(std::move(host)), owner_(std::move(owner)), view_(std::move(view)) {}

  TextureView host_;
  std::shared_ptr<void> owner_;
  TextureView view_;
};

}  // namespace texloom::test
