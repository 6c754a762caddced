#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>
#include <new>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/exif.h"
#include "io/metadata.h"

namespace texloom::io {
namespace {

using Mux = std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)>;

/// A libwebp struct that starts as zeros, and the function that frees what it comes to own.
template <class Struct, void (*clear)(Struct*)>
struct Cleared : Struct {
  Cleared() : Struct{} {}
  Cleared(const Cleared&) = delete;
  Cleared& operator=(const Cleared&) = delete;
  ~Cleared() { clear(this); }
};

void clear_data(WebPData* data) { WebPDataClear(data); }
void clear_frame(WebPMuxFrameInfo* frame) { WebPDataClear(&frame->bitstream); }

WebPData borrowed(std::string_view bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

std::string get_chunk(const Mux& mux, const char* name) {
  WebPData data{};
  if (WebPMuxGetChunk(mux.get(), name, &data) != WEBP_MUX_OK || data.size == 0) return {};
  return {reinterpret_cast<const char*>(data.bytes), data.size};
}

ImageMetadata read_webp_metadata(const Mux& mux) {
  ImageMetadata metadata{get_chunk(mux, "EXIF"), get_chunk(mux, "ICCP")};
  if (metadata.exif.starts_with(exif_prefix)) metadata.exif.erase(0, exif_prefix.size());
  if (!get_chunk(mux, "XMP ").empty()) note_dropped(metadata, "XMP data");
  return metadata;
}

/// WebP has no grey, so that becomes RGB.
void fill_picture(const TextureView& texture, WebPPicture& picture) {
  const std::int64_t channels = texture.description().extent.channels;
  const std::int64_t step = channels == 1 ? 0 : 1;
  const auto* from = static_cast<const std::uint8_t*>(texture.data());
  for (std::int64_t y = 0; y < picture.height; ++y) {
    std::uint32_t* to = picture.argb + y * picture.argb_stride;
    for (int x = 0; x < picture.width; ++x, from += channels) {
      const std::uint32_t alpha = channels == 4 ? from[3] : 255;
      to[x] = alpha << 24 | from[0] << 16 | from[step] << 8 | from[2 * step];
    }
  }
}

}  // namespace

Decoded decode_webp(const os::InputFile& file, const ReadOptions& options) {
  const std::string bytes = file.contents();
  const auto length = 8 + integer_at(bytes, 4, 4, ByteOrder::little);
  file.require(static_cast<std::int64_t>(length));
  const auto ensure = [&](bool succeeded) {
    if (!succeeded) fail(file.name(), "the WebP file is damaged");
  };
  const WebPData data = borrowed(std::string_view(bytes).substr(0, length));
  const Mux mux(WebPMuxCreate(&data, 0), WebPMuxDelete);
  ensure(mux != nullptr);
  int frames = 0;
  WebPMuxNumChunks(mux.get(), WEBP_CHUNK_ANMF, &frames);
  if (frames > 1) refuse_frames(file, "an animated WebP");

  Cleared<WebPMuxFrameInfo, clear_frame> frame;
  ensure(WebPMuxGetFrame(mux.get(), 1, &frame) == WEBP_MUX_OK);
  const WebPData& coded = frame.bitstream;
  WebPBitstreamFeatures features{};
  ensure(WebPGetFeatures(coded.bytes, coded.size, &features) == VP8_STATUS_OK);
  int width = 0;
  int height = 0;
  ensure(WebPMuxGetCanvasSize(mux.get(), &width, &height) == WEBP_MUX_OK);
  if (width != features.width || height != features.height) {
    fail(file.name(), "the one frame of a WebP file must fill its {}x{} canvas, got {}x{}", width,
         height, features.width, features.height);
  }
  const bool has_alpha = features.has_alpha != 0;
  const Texture texture =
      allocate_picture(file, Type::uint8,
                       {.width = width, .height = height, .channels = has_alpha ? 4 : 3}, options);
  const auto decode = has_alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  ensure(decode(coded.bytes, coded.size, static_cast<std::uint8_t*>(texture.data()),
                static_cast<std::size_t>(texture.description().dense_bytes()),
                static_cast<int>(texture.strides().y)) != nullptr);
  const ImageMetadata metadata = read_webp_metadata(mux);
  return {texture, metadata, exif_orientation(metadata.exif)};
}

void encode_webp(os::OutputFile& file, const TextureView& texture, const WriteOptions& options) {
  const auto ensure = [&](bool succeeded) {
    if (!succeeded) fail(file.name(), "cannot encode WebP");
  };
  WebPConfig config{};
  // As for PNG, compression takes most of a run's time.
  ensure(WebPConfigInit(&config) != 0 && WebPConfigLosslessPreset(&config, 1) != 0);
  // This keeps the colour under an alpha of 0.
  config.exact = 1;
  Cleared<WebPMemoryWriter, WebPMemoryWriterClear> coded;
  Cleared<WebPPicture, WebPPictureFree> picture;
  ensure(WebPPictureInit(&picture) != 0);
  picture.use_argb = 1;
  picture.width = static_cast<int>(texture.description().extent.width);
  picture.height = static_cast<int>(texture.description().extent.height);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = static_cast<WebPMemoryWriter*>(&coded);
  if (WebPPictureAlloc(&picture) == 0) throw std::bad_alloc();
  fill_picture(texture, picture);
  ensure(WebPEncode(&config, &picture) != 0);

  const WebPData pixels{coded.mem, coded.size};
  const Mux mux(WebPMuxCreate(&pixels, 0), WebPMuxDelete);
  ensure(mux != nullptr);
  const auto add_chunk = [&](const char* name, std::string_view bytes) {
    const WebPData data = borrowed(bytes);
    ensure(bytes.empty() || WebPMuxSetChunk(mux.get(), name, &data, 0) == WEBP_MUX_OK);
  };
  add_chunk("EXIF", options.metadata.exif);
  add_chunk("ICCP", options.metadata.profile);
  Cleared<WebPData, clear_data> whole;
  ensure(WebPMuxAssemble(mux.get(), &whole) == WEBP_MUX_OK);
  file.write(whole.bytes, static_cast<std::int64_t>(whole.size));
}

}  // namespace texloom::io
