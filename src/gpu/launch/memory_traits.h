#pragma once

// What kernels are specialised on in the memory of a run. Pointers and strides that keep these
// traits need no new kernel.

#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "core/native.h"
#include "plan/binding.h"

namespace texloom::gpu {

/// How the samples of a row lie. One channel with no gaps is `packed`.
enum class Form : std::uint8_t { packed, planar, strided };

/// For YUV, this describes the plane of luma.
struct AccessTraits {
  Form form = Form::strided;
  /// A power of two, up to 16, that divides the address of every row's first pixel in each
  /// channel's plane. A source row starts at the origin of `Geometry::source`.
  int alignment = 1;
  /// Whether the channel planes of a pixel lie closer together than its neighbours.
  bool channel_planes_are_inner = false;
  /// 1 or 2 if the pixels lie closer together along y or z than along x.
  int inner_axis = 0;

  bool operator==(const AccessTraits&) const = default;
};

/// A native texture that a kernel reads or writes in place.
struct NativeTraits {
  NativeKind kind = NativeKind::image;
  TexelFormat texel;
  /// For a CUDA surface, a power of two up to 16 that divides the bytes of a row. Otherwise 0, and
  /// each access is a whole texel.
  int surface_alignment = 0;

  bool operator==(const NativeTraits&) const = default;
};

/// In `MemoryTraits::natives`, it follows the planes of the source.
inline constexpr std::size_t native_target = 3;

/// How much of a point pass is one row without gaps, in both source and target.
enum class Flatness : std::uint8_t { rows, images, all };

struct MemoryTraits {
  AccessTraits source;
  AccessTraits target;
  /// Of a YUV target: `packed` if U and V alternate in the order of its format.
  AccessTraits target_chroma;
  /// Whether an image spans too many bytes for 32-bit offsets.
  bool wide_offsets = false;
  Flatness flatness = Flatness::rows;
  /// The alignments that the long rows have, if `flatness` is not `rows`.
  int flat_source_alignment = 1;
  int flat_target_alignment = 1;
  /// For an upsample whose channel planes lie side by side in both source and target: a power of
  /// two, up to 16, that divides the address and size of each such block. Otherwise 0.
  int channel_alignment = 0;
  /// What of `gather/prepared_copies.h` a linear gather may read in place of its source.
  bool has_cells = false;
  bool has_image = false;
  bool is_pitched_image = false;

  std::array<std::optional<NativeTraits>, native_target + 1> natives{};

  /// For each operand that is an array on the device, its type.
  std::array<std::optional<Type>, plan::max_operands> arrays{};

  /// Whether a word of the source takes a read for each of several texels.
  bool has_costly_words() const {
    return natives[0] && natives[0]->surface_alignment == 0 && natives[0]->texel.bytes() < 4;
  }
  /// Whether each texel of the target takes a write of its own.
  bool stores_single_texels() const {
    return natives[native_target] && natives[native_target]->surface_alignment == 0;
  }
  /// Whether the samples of a target's pixel must be stored together.
  bool stores_whole_pixels(const plan::Pass& pass) const;

  bool operator==(const MemoryTraits&) const = default;
};

/// The operand that a kernel reads the parameter from, if its array lies on the device.
std::optional<std::size_t> array_of(const ir::Parameter& parameter, const plan::Pass& pass,
                                    const MemoryTraits& memory);

/// Holds what classifying needs of a pass, so that a run pays only for its own strides.
class Classifier {
 public:
  explicit Classifier(const plan::Pass& pass);
  MemoryTraits operator()(const plan::Binding& binding) const;

 private:
  AccessTraits classify_source(const TextureView& view) const;
  void coarsen(MemoryTraits& memory) const;
  void find_flatness(const plan::Binding& binding, MemoryTraits& memory) const;

  const plan::Pass& pass_;
  /// The x origins of all images' sources, or'ed together.
  std::int64_t origin_bits_ = 0;
  Flatness most_flatness_ = Flatness::rows;
};

/// Dense, aligned textures with no memory, as `explain()` assumes them. Arrays lie on the host.
class DenseBinding {
 public:
  explicit DenseBinding(const plan::Pass& pass);
  plan::Binding get() const;

 private:
  std::vector<TextureView> sources_;
  TextureView target_;
  std::list<TextureView> lists_;
  std::vector<const TextureView*> operands_;
  Parameters parameters_;
};

/// The traits with their alignments lowered to what single pixels can use, for a kernel that loads
/// and stores no more at once. One kernel then serves more runs.
MemoryTraits for_single_pixels(MemoryTraits memory, const plan::Pass& pass);

/// How many channels lie side by side in a texture that keeps them innermost.
std::int64_t channels_together(const plan::Access& access);

/// Whether any parameter changes along that axis.
bool has_parameters(const plan::Pass& pass, ir::Varies varies);

}  // namespace texloom::gpu
