#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/codec.h"
#include "io/tiff.h"

namespace texloom::io {

/// What a TIFF page decodes to. The pages of a stack agree in this, however each is stored.
struct PageResult {
  Type type = Type::uint8;
  Extent extent;
  std::vector<Band> bands;

  /// Grey, RGB or RGBA if the bands are just those.
  Order order() const;
  std::string to_string() const;
  bool operator==(const PageResult&) const = default;
};

/// The current page of a TIFF file.
class Page {
 public:
  /// Refuses a kind that cannot be read.
  Page(const os::InputFile& file, const Tiff& tiff, const ReadOptions& options);

  const PageResult& result() const { return result_; }
  /// The same before any palette, inks or other colour model became RGB.
  const PageResult& stored() const { return stored_; }
  bool is_converted() const { return model_ != Model::plain; }
  bool is_planar() const { return planar_; }
  bool has_palette() const { return photometric_ == PHOTOMETRIC_PALETTE; }
  /// What the result leaves unsaid about its samples.
  void note_losses(ImageMetadata& metadata) const;

  /// `target` has the extent of the result, and any strides.
  void read(const TextureView& target) const;
  /// As `read`, for a file whose one directory stands for many pages that lie end to end.
  void read_following(std::int64_t index, const TextureView& target) const;

 private:
  enum class Model : std::uint8_t { plain, palette, inks, libtiff };

  void choose_model();
  std::vector<Band> stored_bands() const;
  bool inverts() const;
  Texture allocate_stored() const;
  void read_blocks(const TextureView& samples) const;
  void read_through_libtiff(const TextureView& target) const;
  void develop(const TextureView& samples, const TextureView& target) const;
  template <class Sample>
  void develop_unsigned(const TextureView& samples, const TextureView& target) const;

  const os::InputFile& file_;
  const Tiff& tiff_;
  const ReadOptions& options_;
  int bits_;
  std::uint16_t photometric_;
  bool planar_;
  Model model_ = Model::plain;
  /// How many of the stored samples are colour. The others follow them.
  std::int64_t colours_ = 1;
  PageResult stored_;
  PageResult result_;
};

}  // namespace texloom::io
