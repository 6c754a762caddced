#pragma once

// Textures at awkward addresses, with traps around them.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "reference/image.h"
#include "support/random.h"

namespace texloom::test {

using reference::Position;

enum class Placement {
  dense,      ///< No gaps.
  pitched,    ///< Rows padded to 256 bytes.
  unaligned,  ///< Aligned to a sample only, with an odd gap after each row: a crop.
  flipped,    ///< Rows, and the images of a batch, run backwards.
  reversed,   ///< Every axis runs backwards.
  sparse,     ///< Every other element of each axis.
};
const char* name_of(Placement placement);
/// Mostly those that the fast paths serve.
Placement any_placement(Random& random);

/// The stored number of a sample.
using Content = std::function<double(Type, const Position&, Random&)>;
/// Integers over the type's whole range; floats from -100 to 300.
double noise(Type type, const Position& at, Random& random);
/// Noise in which one sample in `one_in` is any of `values`.
Content noise_with(std::vector<double> values, int one_in = 5);
/// `values` with the channel fastest, then x, y, z and the image, repeated as needed.
Content listed(std::vector<double> values, const Extent& extent);
/// Every bit at random, NaNs and their payloads included.
inline const Content random_bits;

/// A texture on the host, between inaccessible pages, that can be mirrored on a device.
/// The bytes between its samples hold a pattern, which is NaN in every float type.
class Memory {
 public:
  /// Which guard page the texture touches.
  enum class Flush { start, end };

  explicit Memory(const TextureDescription& description, Placement placement = Placement::dense,
                  Flush flush = Flush::start);

  void fill(const Content& content, Random& random);
  void fill(const Content& content);
  /// Gives every NaN of a float16 texture the one pattern that texture hardware keeps.
  void unify_half_nans();
  const TextureView& host() const { return view_; }
  /// The stored numbers, in the order of `listed`.
  std::vector<double> values() const;

  /// Copies to `device`, into memory that ends with the last sample, so that the device's own
  /// checkers see a stray read. On the CPU this is the host's view.
  TextureView upload(const Device& device);
  /// As `upload`, with a margin on both sides for `download` to examine.
  TextureView upload_with_margin(const Device& device);
  void download();
  /// Whether every byte outside the samples still holds the pattern.
  bool guards_are_intact() const;

 private:
  TextureView mirror(const Device& device, std::byte* first, std::int64_t bytes);
  void for_each_sample(const std::function<void(const Position&, std::byte*)>& visit) const;

  /// The accessible pages, and the texture's bytes within them.
  std::shared_ptr<std::byte> pages_;
  std::int64_t page_bytes_ = 0;
  std::byte* first_ = nullptr;
  std::int64_t bytes_ = 0;
  TextureView view_;
  std::optional<Texture> mirror_;
  /// What `mirror_` is a copy of, when it has a margin.
  std::vector<std::byte> staged_;
};

}  // namespace texloom::test
