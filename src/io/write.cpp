#include <algorithm>
#include <array>
#include <list>
#include <string_view>
#include <vector>

#include "core/names.h"
#include "core/refuse.h"
#include "io/codec.h"
#include "io/exif.h"
#include "io/fit.h"
#include "io/stack.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

using Description = TextureDescription;

/// A texture, and what else a format has to hold of it.
struct Content : Description {
  /// Empty if the order says what the channels mean, or nothing does.
  std::vector<Band> bands;
  /// Whether a TIFF file would name its axes.
  bool is_stack = false;
};

bool is_plain(const Content& c) {
  return c.extent.samples() > 0 && !c.layout.is_slices4() && !c.format.big_endian;
}
bool has_alpha(const Content& c) {
  return c.bands.empty() ? c.extent.channels == 4 : c.bands.back() == Band::alpha;
}
std::int64_t longer_side(const Content& c) { return std::max(c.extent.width, c.extent.height); }

/// Grey or RGB, perhaps with alpha.
bool is_picture(const Content& c) {
  const std::int64_t colours = c.extent.channels - (has_alpha(c) ? 1 : 0);
  const auto alphas = std::ranges::count(c.bands, Band::alpha) +
                      std::ranges::count(c.bands, Band::premultiplied_alpha);
  return is_plain(c) && c.extent.batch == 1 && c.extent.depth == 1 &&
         (colours == 1 || colours == 3) && alphas <= (has_alpha(c) ? 1 : 0);
}

bool png_holds(const Content& c) {
  return is_picture(c) && (c.format.type == Type::uint8 || c.format.type == Type::uint16);
}

bool holds_bytes(const Content& c) {
  return is_picture(c) && c.format.type == Type::uint8 && c.extent.channels != 2;
}
bool jpeg_holds(const Content& c) {
  return holds_bytes(c) && !has_alpha(c) && longer_side(c) <= 65500;
}
bool webp_holds(const Content& c) { return holds_bytes(c) && longer_side(c) <= 16383; }
bool bmp_holds(const Content& c) {
  return holds_bytes(c) && c.dense_bytes() + 3 * c.extent.height < 4'000'000'000;
}
bool pnm_holds(const Content& c) { return png_holds(c) && !has_alpha(c); }
bool pgm_holds(const Content& c) { return pnm_holds(c) && c.extent.channels == 1; }
bool ppm_holds(const Content& c) { return pnm_holds(c) && c.extent.channels == 3; }
bool pfm_holds(const Content& c) {
  return is_picture(c) && c.format.type == Type::float32 && !has_alpha(c);
}
bool npy_holds(const Content& c) { return c.format.type != Type::bfloat16; }

bool tiff_holds(const Content& c) {
  return is_plain(c) && (c.extent.batch == 1 || c.is_stack) && npy_holds(c) &&
         c.format.type != Type::boolean && c.extent.channels <= 65535;
}

struct Encoder {
  std::array<std::string_view, 2> extensions;
  std::string_view capacity;
  bool (*holds)(const Content&);
  void (*encode)(os::OutputFile&, const TextureView&, const WriteOptions&);
  io::Keeps keeps;
  /// Whether a refusal may propose it.
  bool proposed = false;
};

constexpr auto encoders = std::to_array<Encoder>({
    {{".png"},
     "one grey, RGB or RGBA image of uint8 or uint16",
     png_holds,
     io::encode_png,
     {.exif_bytes = 1 << 30, .profile = true, .gamma = true, .density = io::png_density},
     true},
    {{".jpg", ".jpeg"},
     "one grey or RGB image of uint8, up to 65500 pixels a side",
     jpeg_holds,
     io::encode_jpeg,
     {.exif_bytes = io::max_jpeg_exif_bytes, .profile = true, .density = io::jpeg_density}},
    {{".tif", ".tiff"},
     "one image or volume of numbers, or as .ome.tif a batch",
     tiff_holds,
     io::encode_tiff,
     {.profile = true, .stack = true},
     true},
    {{".webp"},
     "one grey, RGB or RGBA image of uint8, up to 16383 pixels a side",
     webp_holds,
     io::encode_webp,
     {.exif_bytes = 1 << 30, .profile = true, .grey = false}},
    {{".bmp"},
     "one grey, RGB or RGBA image of uint8, under 4 GB",
     bmp_holds,
     io::encode_bmp,
     {.density = io::bmp_density}},
    {{".pgm"}, "one grey image of uint8 or uint16", pgm_holds, io::encode_pnm},
    {{".ppm"}, "one RGB image of uint8 or uint16", ppm_holds, io::encode_pnm},
    {{".pnm"}, "one grey or RGB image of uint8 or uint16", pnm_holds, io::encode_pnm},
    {{".pfm"}, "one grey or RGB image of float32", pfm_holds, io::encode_pfm},
    {{".npy"}, "NumPy's types", npy_holds, io::encode_npy, {}, true},
});

const Encoder* find_encoder(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  for (const Encoder& encoder : encoders) {
    if (!extension.empty() && find_name(encoder.extensions, extension)) return &encoder;
  }
  return nullptr;
}

bool names_ome(const std::filesystem::path& path) {
  return lower_case(path.stem().extension().string()) == ".ome";
}

const Encoder& choose_encoder(const std::filesystem::path& path, const Description& description,
                              const ImageMetadata& metadata) {
  const Encoder* const encoder = find_encoder(path);
  if (encoder == nullptr) refuse(path.string(), "the name must end in {}", image_extensions());
  const Content content{description, io::bands_of(description, metadata),
                        metadata.stack.kind != Stack::Kind::none || names_ome(path)};
  if (encoder->holds(content)) return *encoder;
  std::vector<std::string_view> others;
  for (const Encoder& other : encoders) {
    if (other.proposed && other.holds(content)) others.push_back(other.extensions[0]);
  }
  const bool lacks_alpha = content.extent.channels == 4 && !has_alpha(content);
  refuse(path.string(), "{} holds {}, got {}{}; {}", encoder->extensions[0], encoder->capacity,
         description.to_string(), lacks_alpha ? ", whose fourth channel is not plain alpha" : "",
         others.empty() ? "convert to float32 first" : "write " + alternatives(others));
}

/// The order in which an encoder takes the samples.
Layout stored_layout(const Encoder& encoder, const Description& description, const Stack& stack) {
  if (encoder.encode == io::encode_npy) return description.layout;
  if (!encoder.keeps.stack) return "hwc";
  std::string layout;
  for (const Stack::Axis& axis : stack.axes) {
    if (io::is_in_texture(axis)) layout += io::texture_axis(axis.letter);
  }
  return layout;
}

bool is_dense(const TextureView& texture, const Description& wanted) {
  const Strides dense = wanted.dense_strides();
  if (wanted.layout.is_slices4()) return texture.strides() == dense;
  return std::ranges::all_of(wanted.layout.axes(), [&](char axis) {
    return wanted.extent[axis] == 1 || texture.strides()[axis] == dense[axis];
  });
}

bool is_blue_first(Order order) { return order == Order::bgr || order == Order::bgra; }

Texture to_rgb(const TextureView& texture) {
  const Description& description = texture.description();
  const Program program =
      Pipeline{}.convert(description.extent.channels == 3 ? "rgb" : "rgba").compile(description);
  Texture result = program.make_output();
  program.run(texture, result);
  return result;
}

}  // namespace

std::string image_extensions() {
  std::vector<std::string_view> extensions;
  for (const Encoder& encoder : encoders) extensions.push_back(encoder.extensions[0]);
  return alternatives(extensions);
}

std::vector<std::string> dropped_metadata(const std::filesystem::path& path,
                                          const TextureDescription& description,
                                          const ImageMetadata& metadata) {
  const Encoder& encoder = choose_encoder(path, description, metadata);
  return io::fit_metadata(metadata, encoder.keeps, description, names_ome(path)).dropped;
}

bool has_image_extension(const std::filesystem::path& path) {
  return find_encoder(path) != nullptr;
}

void write_image(const std::filesystem::path& path, const TextureView& texture,
                 const WriteOptions& options) {
  Description stored = texture.description();
  if (stored.format.is_decoded())
    refuse(path.string(), "a {} frame must be converted to rgb first",
           stored.format.yuv ? "YUV" : "raw");
  if (options.quality < 1 || options.quality > 100) {
    refuse(path.string(), "quality must be 1 to 100, got {}", options.quality);
  }
  const Encoder& encoder = choose_encoder(path, stored, options.metadata);
  WriteOptions fitted = options;
  fitted.metadata = io::fit_metadata(options.metadata, encoder.keeps, stored, names_ome(path));
  const bool as_picture = encoder.encode != io::encode_npy;
  stored.layout = stored_layout(encoder, stored, fitted.metadata.stack);

  std::optional<Texture> staged;
  if (texture.device().kind() != Device::Kind::cpu || !is_dense(texture, stored)) {
    copy(texture, staged.emplace(stored));
  }
  if (as_picture && is_blue_first(stored.format.order)) {
    staged = to_rgb(TextureView(staged ? staged->data() : texture.data(), stored));
    stored = staged->description();
  }
  os::OutputFile file(path);
  encoder.encode(file, TextureView(staged ? staged->data() : texture.data(), stored), fitted);
  file.commit(options.overwrite);
}

void write_files(std::span<const FileContents> files, bool overwrite) {
  std::list<os::OutputFile> outputs;
  for (const FileContents& file : files) outputs.emplace_back(file.path).write(file.bytes);
  for (os::OutputFile& output : outputs) output.commit(overwrite);
}

}  // namespace texloom
