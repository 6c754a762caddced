// The reference for callers in other languages; reference.py mirrors these declarations.

#include "reference/reference.h"
#include "texloom/pipeline.h"

extern "C" {

/// A strided array on the host. Strides are in bytes.
struct TexloomArray {
  const void* data;
  const char* format;
  const char* layout;
  const std::int64_t* shape;
  const std::int64_t* strides;
  std::int64_t rank;
  /// The channel count of a `slices4` array.
  std::int64_t channels;
};

struct TexloomCheck {
  const char* pipeline_json;
  /// One array, a list of frames, or the arrays of one YUV frame or batch.
  const TexloomArray* sources;
  std::int64_t source_count;
  /// Null, or the packing, matrix, range and chroma siting.
  const char* const* yuv;
  std::int64_t yuv_height;
  /// May be null.
  const TexloomArray* points;
  /// Its layout may be null, for the one that the pipeline gives.
  const TexloomArray* output;
  std::int64_t pixels;
  bool noise;
};

/// What is wrong with the output, or an empty text. It lasts until this thread's next call.
__attribute__((visibility("default"))) const char* texloom_reference_faults(
    const TexloomCheck* check);
}

namespace texloom::reference {
namespace {

TextureView view_of(const TexloomArray& array, const Layout& layout, std::int64_t channels) {
  const auto rank = static_cast<std::size_t>(array.rank);
  const Format format(array.format);
  const TextureView view = TextureView::array({.data = array.data,
                                               .format = format.sensor ? format.type : format,
                                               .layout = layout,
                                               .shape = {array.shape, rank},
                                               .strides = {array.strides, rank},
                                               .channels = channels});
  return view.as(format);
}

TextureView view_of(const TexloomArray& array) {
  return view_of(array, array.layout, array.channels);
}

std::string faults_of(const TexloomCheck& check) {
  Inputs inputs;
  for (const TexloomArray& array : std::span(check.sources, check.source_count)) {
    inputs.frames.push_back(view_of(array));
  }
  if (check.yuv) {
    const Yuv yuv = Yuv::parse(check.yuv[0], check.yuv[1], check.yuv[2], check.yuv[3]);
    inputs.frames = {TextureView::yuv(yuv, inputs.frames, check.yuv_height)};
  }
  if (check.points) inputs.points = view_of(*check.points);
  const Expectation expectation(Pipeline::from_json(check.pipeline_json).steps(), inputs,
                                {.pixels = check.pixels, .noise = check.noise});
  const TextureDescription& expected = expectation.description();
  if (expected.format.yuv) {
    const TextureView array = view_of(*check.output, expected.array().layout, 0);
    return expectation.faults(TextureView::yuv(*expected.format.yuv, {&array, 1}));
  }
  const Layout layout = check.output->layout ? check.output->layout : expected.layout;
  return expectation.faults(view_of(*check.output, layout, expected.extent.channels));
}

}  // namespace
}  // namespace texloom::reference

const char* texloom_reference_faults(const TexloomCheck* check) {
  thread_local std::string faults;
  try {
    faults = texloom::reference::faults_of(*check);
  } catch (const std::exception& error) {
    faults = std::string("the check failed: ") + error.what();
  }
  return faults.c_str();
}
