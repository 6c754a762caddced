#pragma once

// Where a kernel finds its geometry and parameters: among its arguments if all images share them,
// in an array that the caller keeps on the device, and else in records.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "gpu/launch/memory_traits.h"

namespace texloom::gpu {

/// `Geometry` of `common/types.cl`.
using GeometryWords = std::array<std::int32_t, 15>;
GeometryWords geometry_words(const plan::Geometry& geometry);

/// What kernels call the buffer and the surface of an operand.
std::string operand_name(const plan::Pass& pass, std::size_t operand);

class ImageArguments {
 public:
  ImageArguments(const plan::Pass& pass, const MemoryTraits& memory);

  /// The indices of the parameters that are arguments, in their order there.
  const std::vector<int>& in_arguments() const { return in_arguments_; }
  /// A parameter's bits as kernels take them: in a pass that copies bits, channels are integers.
  /// One that is fixed needs no binding.
  std::uint32_t word(int parameter, const plan::Binding* binding, std::int64_t image = 0,
                     std::int64_t channel_plane = 0) const;

  /// The words of the records: shared parameters that the arguments have no room for, then a record
  /// for each image, then one for each channel plane. 0 if the kernel needs none.
  std::int64_t size() const;
  /// Where the records of the channel planes start.
  std::int64_t channel_plane_start() const;
  /// Whether each run has its own.
  bool vary() const { return vary_; }
  void write(const plan::Binding& binding, std::byte* records) const;

  /// The kernel's function `load_record`. With `may_be_arguments`, the records lie among the
  /// arguments if their buffer is null.
  std::string code(bool may_be_arguments) const;

 private:
  std::int64_t words_of(int parameter) const;
  std::string array_lines() const;

  const plan::Pass& pass_;
  MemoryTraits memory_;
  std::vector<int> in_arguments_;
  std::vector<int> shared_;
  std::vector<int> by_image_;
  std::vector<int> by_channel_plane_;
  std::vector<bool> is_channel_;
  std::int64_t image_words_ = 0;
  bool vary_ = false;
};

}  // namespace texloom::gpu
