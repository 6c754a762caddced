#include <array>
#include <string_view>
#include <utility>

#include "core/npy.h"
#include "core/refuse.h"
#include "io/codec.h"
#include "io/exif.h"
#include "io/metadata.h"

namespace texloom {
namespace {

using namespace std::string_view_literals;

struct Decoder {
  std::string_view signature;
  io::Decoded (*decode)(const os::InputFile&, const ReadOptions&);
  std::size_t offset = 0;
};

constexpr auto decoders = std::to_array<Decoder>({
    {"\x89PNG", io::decode_png},
    {"\xFF\xD8", io::decode_jpeg},
    {npy_magic, io::decode_npy},
    {"II*\0"sv, io::decode_tiff},
    {"MM\0*"sv, io::decode_tiff},
    {"II+\0"sv, io::decode_tiff},
    {"MM\0+"sv, io::decode_tiff},
    {"WEBP", io::decode_webp, 8},
    {"BM", io::decode_bmp},
    {"PF", io::decode_pfm},
    {"Pf", io::decode_pfm},
    {"P2", io::decode_pnm},
    {"P3", io::decode_pnm},
    {"P5", io::decode_pnm},
    {"P6", io::decode_pnm},
});

io::Decoded decode(const std::filesystem::path& path, const ReadOptions& options) {
  const os::InputFile file(path);
  if (file.size() == 0) fail(file.name(), "the file is empty");
  const std::string head = file.head(12);
  for (const Decoder& decoder : decoders) {
    if (head.find(decoder.signature, decoder.offset) == decoder.offset) {
      return decoder.decode(file, options);
    }
  }
  fail(file.name(), "this is not a PNG, JPEG, TIFF, WebP, BMP, PGM, PPM, PFM or .npy file");
}

bool transposes(int orientation) { return orientation >= 5; }

Texture make_upright(const Texture& stored, int orientation) {
  TextureDescription description = stored.description();
  Plane plane = stored.planes()[0];
  const auto reverse = [&](char axis) {
    plane.offset += (description.extent[axis] - 1) * plane.strides[axis];
    plane.strides[axis] = -plane.strides[axis];
  };
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) reverse('w');
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) reverse('h');
  if (transposes(orientation)) {
    std::swap(description.extent.width, description.extent.height);
    std::swap(plane.strides.x, plane.strides.y);
  }
  Texture upright(description);
  copy(TextureView({&plane, 1}, description, {}), upright);
  return upright;
}

}  // namespace

std::optional<Layout> usual_layout(std::size_t rank) {
  constexpr std::array layouts = {"w", "hw", "hwc", "nhwc", "ndhwc"};
  if (rank < 1 || rank > layouts.size()) return std::nullopt;
  return layouts[rank - 1];
}

Image read_image(const std::filesystem::path& path, const ReadOptions& options) {
  io::Decoded decoded = decode(path, options);
  Image image{decoded.texture, std::move(decoded.metadata), false, decoded.guessed_layout};
  ImageMetadata& metadata = image.metadata;
  if (!metadata.resolution) metadata.resolution = io::exif_resolution(metadata.exif);
  if (options.keep_orientation) {
    if (decoded.orientation != io::exif_orientation(metadata.exif)) {
      io::note_dropped(metadata, "the orientation");
    }
  } else if (decoded.orientation != 1) {
    image.texture = make_upright(decoded.texture, decoded.orientation);
    image.transposed = transposes(decoded.orientation);
    io::set_exif_upright(metadata.exif);
    if (image.transposed) io::follow_geometry(metadata, io::transposition);
  }
  metadata.stack.measured = image.texture.description().extent;
  return image;
}

}  // namespace texloom
